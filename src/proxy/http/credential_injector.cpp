#include "proxy/http/credential_injector.h"

#include <algorithm>
#include <cstring>

#include "base/base64.h"
#include "base/text.h"
#include "base/word_list.h"
#include "proxy/proxy_error.h"

namespace cordon::proxy {
namespace {

constexpr size_t kMaxEncodings = 64;
constexpr std::string_view kBasicAuthPrefix = "Basic ";

// Header fields that carry no credential and that servers echo, store or log.
constexpr std::string_view kPublicFields =
    "host origin referer user-agent from via forwarded range connection upgrade expect te trailer "
    "transfer-encoding cache-control link location x-request-id x-correlation-id traceparent tracestate "
    "baggage";
constexpr std::string_view kPublicPrefixes =
    "accept content- if- access-control- sec-websocket-key x-forwarded- x-amz-meta- x-goog-meta- x-ms-meta-";

bool is_public_field(std::string_view field) {
  const std::string name = to_ascii_lower(field);
  return has_word(kPublicFields, name) ||
         std::ranges::any_of(split(kPublicPrefixes, ' '),
                             [&](std::string_view prefix) { return name.starts_with(prefix); });
}

}  // namespace

bool is_same_recipient(const Host& left, const Host& right) {
  const auto is_loopback = [](const Host& host) {
    return host.name == "localhost" || (host.address && host.is_local());
  };
  return left == right || (is_loopback(left) && is_loopback(right));
}

bool replace_all(std::string& text, std::string_view pattern, std::string_view replacement) {
  std::string result;
  const char* rest = text.data();
  const char* const end = rest + text.size();
  // memmem runs in linear time for any input from the server.
  while (const auto* found =
             static_cast<const char*>(memmem(rest, end - rest, pattern.data(), pattern.size()))) {
    result.append(rest, found).append(replacement);
    rest = found + pattern.size();
  }
  if (rest == text.data()) return false;
  text = std::move(result.append(rest, end));
  return true;
}

CredentialInjector::CredentialInjector(Secrets secrets) : secrets_(std::move(secrets)) {
  for (const Secret& secret : secrets_) add_scrub_pattern(secret);
}

void CredentialInjector::add_scrub_pattern(Secret encoding) {
  if (!encoding.is_scrubbed || std::ranges::contains(encodings_, encoding.real, &Secret::real)) return;
  if (encodings_.size() == secrets_.size() + kMaxEncodings)
    reject_malformed("too many distinct Basic credentials on one connection");
  max_secret_length_ = std::max(max_secret_length_, encoding.real.size());
  const auto position = std::ranges::find_if(
      encodings_, [&](const Secret& other) { return other.real.size() < encoding.real.size(); });
  encodings_.insert(position, std::move(encoding));
}

bool CredentialInjector::replace_placeholders(std::string& text) const {
  bool has_changed = false;
  for (const Secret& secret : secrets_) has_changed |= replace_all(text, secret.placeholder, secret.real);
  return has_changed;
}

void CredentialInjector::inject_secrets(HttpHead& request) {
  if (has_word("trace track", to_ascii_lower(request.method)))
    throw ProxyError(request.method + " would echo a masked credential", EACCES);
  for (auto& [name, value] : request.fields) {
    if (is_public_field(name) || replace_placeholders(value) ||
        !equals_ignoring_case(value.substr(0, kBasicAuthPrefix.size()), kBasicAuthPrefix))
      continue;
    const std::string masked_login =
        from_base64(trim(std::string_view(value).substr(kBasicAuthPrefix.size())));
    std::string login = masked_login;
    if (!replace_placeholders(login)) continue;
    value = std::string(kBasicAuthPrefix) + to_base64(login);
    const auto to_unpadded_base64 = [](std::string_view text) {
      const std::string encoded = to_base64(text);
      return encoded.substr(0, encoded.find('='));
    };
    add_scrub_pattern({to_unpadded_base64(login), to_unpadded_base64(masked_login)});
  }
}

void CredentialInjector::scrub_header_lines(std::string& lines) const {
  for (const Secret& encoding : encodings_) {
    const std::string lower_secret = to_ascii_lower(encoding.real);
    const std::string lower_lines = to_ascii_lower(lines);
    std::string result;
    size_t start_index = 0;
    for (size_t match_index = 0;
         (match_index = lower_lines.find(lower_secret, start_index)) != std::string::npos;
         start_index = match_index + lower_secret.size())
      result.append(lines, start_index, match_index - start_index).append(encoding.placeholder);
    lines = result + lines.substr(start_index);
  }
}

void CredentialInjector::scrub_body(std::string& bytes) const {
  for (const Secret& encoding : encodings_) {
    if (encoding.real.size() == encoding.placeholder.size())
      replace_all(bytes, encoding.real, encoding.placeholder);
  }
}

}  // namespace cordon::proxy
