// Parses and rewrites HTTP/1 message heads, and formats the proxy's error responses.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "proxy/filter.h"

namespace cordon::proxy {

enum class HttpSide { request, response };

struct HttpHead {
  std::string raw;
  std::string method;
  std::string target;
  int version = 11;
  int status = 0;
  std::vector<std::pair<std::string, std::string>> fields;
  std::optional<uint64_t> content_length;
  bool is_chunked = false;

  // Throws ProxyError if `raw` is malformed or if two servers could interpret it differently.
  static HttpHead parse(std::string raw, HttpSide side);
  bool has_field(std::string_view field) const;
};

struct UrlParts {
  std::string scheme;  // Lower case.
  std::string_view authority;
  std::string_view rest;
};

// Returns nullopt unless `url` starts with SCHEME://.
std::optional<UrlParts> split_url(std::string_view url);

// Calls `check` on the host in `authority`, which is HOST or HOST:PORT.
void check_authority(std::string_view authority, std::string_view where, const NameCheck& check);

// Calls `check` on every host name in `request`.
void check_request(const HttpHead& request, const NameCheck& check);

// Serializes `request` for the next hop, with the new `target`, and with `authorization` replacing the
// Proxy-Authorization and Proxy-Connection fields.
std::string rewrite_request(const HttpHead& request, std::string_view target, std::string_view authorization);

// Returns a complete HTTP response for a ProxyError with errno `error`.
std::string format_error_response(int error, std::string_view message);

std::string format_basic_credentials(std::string_view user, std::string_view password);

}  // namespace cordon::proxy
