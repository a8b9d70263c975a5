// Smart pointers and error handling for OpenSSL.
#pragma once

#include <openssl/err.h>
#include <openssl/ssl.h>

#include <memory>
#include <string>

#include "base/error.h"

namespace cordon::tls {

struct OpenSslDeleter {
  void operator()(BIO* object) const { BIO_free(object); }
  void operator()(EVP_PKEY* object) const { EVP_PKEY_free(object); }
  void operator()(SSL* object) const { SSL_free(object); }
  void operator()(SSL_CTX* object) const { SSL_CTX_free(object); }
  void operator()(SSL_SESSION* object) const { SSL_SESSION_free(object); }
  void operator()(X509* object) const { X509_free(object); }
  void operator()(X509_EXTENSION* object) const { X509_EXTENSION_free(object); }
  void operator()(X509_NAME* object) const { X509_NAME_free(object); }
};

template <typename T>
using OpenSslPtr = std::unique_ptr<T, OpenSslDeleter>;

// Returns the oldest error in this thread's OpenSSL error queue, and clears the queue.
inline std::string take_openssl_error() {
  const char* reason = ERR_reason_error_string(ERR_peek_error());
  ERR_clear_error();
  return reason != nullptr ? reason : "an unknown error";
}

inline void check_openssl(bool has_succeeded, std::string_view action) {
  if (!has_succeeded) fail("cannot {}: {}", action, take_openssl_error());
}

template <typename T>
OpenSslPtr<T> take_ownership(T* object, std::string_view action) {
  check_openssl(object != nullptr, action);
  return OpenSslPtr<T>(object);
}

// `text` must outlive the returned BIO.
inline OpenSslPtr<BIO> make_memory_bio(std::string_view text) {
  return take_ownership(BIO_new_mem_buf(text.data(), static_cast<int>(text.size())), "read from memory");
}

inline const unsigned char* to_unsigned_bytes(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}

}  // namespace cordon::tls
