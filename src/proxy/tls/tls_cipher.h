// Implements Cipher with one OpenSSL TLS connection.
#pragma once

#include "proxy/io/stream.h"
#include "proxy/tls/openssl.h"

namespace cordon::tls {

class TlsCipher : public proxy::Cipher {
 public:
  // Acts as a server if `context` uses TLS_server_method, and as a client if it uses TLS_client_method.
  explicit TlsCipher(SSL_CTX* context);
  TlsCipher(const TlsCipher&) = delete;
  ~TlsCipher() override;

  SSL* ssl() const { return ssl_.get(); }

  // Advances the handshake, consuming bytes from `received`. Returns whether the handshake is complete. On
  // error throws `Error`, leaving an alert for the peer in `pending_output`.
  bool continue_handshake(std::string& received);

  void decrypt(std::string_view received, std::string& plaintext) override;
  void encrypt(std::string_view plaintext) override;
  void close() override;

 private:
  static BIO_METHOD* create_bio_method();

  OpenSslPtr<SSL> ssl_;
  std::string_view incoming_;
  size_t unsent_reply_bytes_ = 0;  // Output that `decrypt` has generated and that is not yet sent.
};

// Performs the handshake over `stream`, which must not have a cipher yet. Throws `Error`.
proxy::Task<> perform_handshake(proxy::Stream& stream, TlsCipher& cipher);

// Installs `cipher` on `stream` after the handshake.
void install_cipher(proxy::Stream& stream, std::unique_ptr<TlsCipher> cipher);

}  // namespace cordon::tls
