#include "settings/host_pattern_parser.h"

#include <algorithm>

#include "base/error.h"
#include "base/format.h"

namespace cordon {
namespace {

[[noreturn]] void reject_host_pattern(std::string_view text, const Setting& source) {
  std::string_view advice = "write a name such as example.com, *.example.com or example.com:443";
  if (text.contains('/')) {
    advice = AddressRange::parse(text) ? "list single addresses here; deniedResolvedAddresses takes ranges"
                                       : "write the host alone, with no scheme or path";
  } else if (Address::parse(text)) {
    advice = "put an IPv6 address in brackets";
  }
  const std::string part = text == source.text() ? "" : format_text("\"{}\" in ", text);
  fail("{}: {}{} is not a host pattern; {}", source.origin().describe(), part, source.describe(), advice);
}

// Returns the canonical form of `text`, a pattern without a port, or nullopt if it is invalid.
std::optional<std::string> canonicalize_host_pattern(std::string_view text) {
  if (text == "*") return "*";
  const bool matches_any_depth = text.starts_with("*.");
  const std::string_view rest = text.substr(matches_any_depth ? 2 : 0);
  if (!rest.contains('*')) {
    const auto host = Host::parse(rest);
    if (!host || (host->address && matches_any_depth)) return std::nullopt;
    return matches_any_depth ? "*." + host->name : host->name;
  }
  // Inner wildcards match the text of a name, so they are invalid in an address or with characters that
  // Punycode would reorder.
  std::string sample = to_ascii_lower(rest);
  std::replace(sample.begin(), sample.end(), '*', 'w');
  const bool is_numeric = rest.find_first_not_of("0123456789.*") == std::string_view::npos;
  if (is_numeric || Host::parse(sample) != Host{sample}) return std::nullopt;
  return to_ascii_lower(text);
}

}  // namespace

HostPattern parse_host_pattern(std::string_view text, const Setting& source) {
  const auto parts = split_port(text);
  if (!parts) reject_host_pattern(text, source);
  auto name = canonicalize_host_pattern(parts->host);
  if (!name) reject_host_pattern(text, source);
  return {std::move(*name), parts->port};
}

HostPattern parse_host_restriction(std::string_view text, const Setting& source) {
  if (text.ends_with(":*")) text.remove_suffix(2);
  if (const auto address = Address::parse(text)) return {Host::from_address(*address).name};
  if (const auto parts = split_port(text)) {
    HostPattern pattern{std::string(parts->host), parts->port};
    if (pattern.is_address_wildcard()) return pattern;
  }
  return parse_host_pattern(text, source);
}

HostPattern parse_request_host(std::string_view pattern, const Setting& source, bool is_grant) {
  pattern = trim(pattern);
  if (pattern.contains("://"))
    fail("{}: {} has a scheme; write HOST or HOST/PATH", source.origin().describe(), source.describe());
  const std::string_view host = pattern.substr(0, pattern.find('/'));
  return is_grant ? parse_host_pattern(host, source) : parse_host_restriction(host, source);
}

}  // namespace cordon
