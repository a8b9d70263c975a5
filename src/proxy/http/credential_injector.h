// For one connection to a verified host, replaces placeholders with real credentials in requests, and real
// credentials with placeholders in responses.
#pragma once

#include <string>
#include <vector>

#include "net/host_name.h"
#include "proxy/http/http_message.h"

namespace cordon::proxy {

struct Secret {
  std::string real;
  // Same length as `real`, unless `real` is shorter than the minimum placeholder length.
  std::string placeholder;
  bool is_scrubbed = true;  // Whether `real` is replaced in responses.
};
using Secrets = std::vector<Secret>;

// Returns whether a secret for one host may go to the other. A direct connection to localhost arrives as one
// to a loopback address.
bool is_same_recipient(const Host& left, const Host& right);

// Replaces each `pattern` in `text` with `replacement`. Returns whether any was found.
bool replace_all(std::string& text, std::string_view pattern, std::string_view replacement);

class CredentialInjector {
 public:
  explicit CredentialInjector(Secrets secrets);

  // Throws ProxyError.
  void inject_secrets(HttpHead& request);

  // Scrubs complete lines of a response head. Ignores case, which a server may have changed.
  void scrub_header_lines(std::string& lines) const;
  // Scrubs body bytes without changing their length.
  void scrub_body(std::string& bytes) const;
  size_t max_secret_length() const { return max_secret_length_; }

 private:
  bool replace_placeholders(std::string& text) const;
  void add_scrub_pattern(Secret encoding);

  Secrets secrets_;
  // `secrets_` plus each encoding that was sent. Sorted longest first, because one entry may contain another.
  Secrets encodings_;
  size_t max_secret_length_ = 1;
};

}  // namespace cordon::proxy
