#include "proxy/http/request_validation.h"

#include <algorithm>

#include "base/text.h"
#include "base/word_list.h"
#include "net/url_path.h"
#include "proxy/proxy_error.h"

namespace cordon::proxy {
namespace {

constexpr std::string_view kFramingFields = "content-length transfer-encoding host";
constexpr std::string_view kMethodOverrides = "x-http-method-override x-http-method x-method-override";
// Frameworks and reverse proxies route by these fields instead of the request's path or host.
constexpr std::string_view kRouteOverrides =
    "x-original-url x-original-uri x-rewrite-url x-forwarded-uri x-forwarded-host x-http-host-override "
    "x-host";

// CGI and derived interfaces map '-', '_' and '.' in a field name to the same variable name.
std::string normalize_field_name(std::string_view name) {
  std::string text = to_ascii_lower(name);
  std::ranges::replace_if(text, [](char c) { return c == '_' || c == '.'; }, '-');
  return text;
}

void check_framing(const HttpHead& request) {
  Strings seen_fields;
  for (const auto& [name, value] : request.fields) {
    const std::string field = normalize_field_name(name);
    if (field == "connection") {
      // A reverse proxy removes the fields that Connection lists.
      for (const std::string_view option : split(value, ',')) {
        if (has_word(kFramingFields, normalize_field_name(trim(option))))
          reject_malformed("ambiguous HTTP: Connection names a field that frames the request");
      }
    }
    if (!has_word(kFramingFields, field)) continue;
    const bool is_canonical =
        field == "host" || (field == "content-length" ? parse_number(value).has_value()
                                                      : equals_ignoring_case(value, "chunked"));
    if (!is_canonical || !equals_ignoring_case(name, field) || std::ranges::contains(seen_fields, field))
      reject_malformed("ambiguous HTTP: a non-canonical or repeated " + field);
    seen_fields.push_back(field);
  }
}

// Returns whether `query` has a `_method` parameter as Rack, Symfony and Laravel parse it. PHP converts a dot
// or space in a parameter name to an underscore.
bool has_method_override(std::string_view query) {
  std::string text = to_ascii_lower(percent_decode(query));
  std::ranges::replace(text, ';', '&');
  return std::ranges::any_of(split(text, '&'), [](std::string_view pair) {
    const size_t start = std::min(pair.find_first_not_of("_. +"), pair.size());
    return start > 0 && pair.substr(start, pair.find_first_of("=[") - start) == "method";
  });
}

}  // namespace

void validate_request(HttpHead& request, bool has_request_rules) {
  check_framing(request);
  std::erase_if(request.fields, [&](const auto& field) {
    if (!equals_ignoring_case(field.first, "Upgrade")) return false;
    const std::string protocols = to_ascii_lower(field.second);
    return has_request_rules ? protocols != "websocket" : protocols.contains("h2");
  });
  if (!has_request_rules) return;
  if (!std::ranges::all_of(request.target, [](char c) { return c > ' ' && c <= '~'; }))
    reject_malformed("ambiguous HTTP: the target has a byte that should be escaped");
  for (const auto& [name, value] : request.fields) {
    if (has_word(kRouteOverrides, normalize_field_name(name)))
      reject_malformed("ambiguous HTTP: " + name + " could reroute the request");
  }
}

bool is_write_request(const HttpHead& request) {
  const size_t query_index = request.target.find('?');
  return (request.method != "GET" && request.method != "HEAD") || request.is_chunked ||
         request.content_length.value_or(0) > 0 || request.has_field("Upgrade") ||
         (query_index != std::string::npos &&
          has_method_override(std::string_view(request.target).substr(query_index + 1))) ||
         std::ranges::any_of(request.fields, [](const auto& field) {
           return has_word(kMethodOverrides, normalize_field_name(field.first));
         });
}

}  // namespace cordon::proxy
