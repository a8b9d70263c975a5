#include "net/host_name.h"

#include <arpa/inet.h>
#include <idn2.h>

#include <algorithm>

#include "base/text.h"

namespace cordon {
namespace {

constexpr size_t kMaxNameLength = 253;
constexpr size_t kMaxLabelLength = 63;
constexpr size_t kMaxInputLength = 1024;

std::optional<std::string> to_ascii(std::string_view text) {
  if (std::all_of(text.begin(), text.end(), [](char c) { return (c & 0x80) == 0; }))
    return to_ascii_lower(text);
  uint8_t* converted = nullptr;
  const std::string terminated(text);
  if (idn2_lookup_u8(reinterpret_cast<const uint8_t*>(terminated.c_str()), &converted,
                     IDN2_NFC_INPUT | IDN2_NONTRANSITIONAL) != IDN2_OK) {
    return std::nullopt;
  }
  std::string result = to_ascii_lower(reinterpret_cast<const char*>(converted));
  idn2_free(converted);
  return result;
}

bool is_dns_name(std::string_view name) {
  size_t label_length = 0;
  for (const char c : name) {
    if (c == '.' && label_length == 0) return false;
    label_length = c == '.' ? 0 : label_length + 1;
    const bool is_valid_character =
        (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c == '-' || c == '_' || c == '.';
    if (!is_valid_character || label_length > kMaxLabelLength) return false;
  }
  return label_length > 0 && name.size() <= kMaxNameLength;
}

// The URL standard's test for whether `name` is meant as an IPv4 address.
bool ends_in_number(std::string_view name) {
  const std::string_view last_label = name.substr(name.rfind('.') + 1);
  return last_label.starts_with("0x")
             ? last_label.find_first_not_of("0123456789abcdef", 2) == std::string_view::npos
             : last_label.find_first_not_of("0123456789") == std::string_view::npos;
}

}  // namespace

std::optional<Host> Host::parse(std::string_view text) {
  if (text.size() > kMaxInputLength || text.contains('\0')) return std::nullopt;
  if (text.contains(':')) {
    if (text.starts_with('[') && text.ends_with(']')) text = text.substr(1, text.size() - 2);
    const auto parsed = Address::parse(text);
    return parsed ? std::optional(from_address(*parsed)) : std::nullopt;
  }
  auto ascii = to_ascii(text);
  if (!ascii) return std::nullopt;
  if (ascii->ends_with('.')) ascii->pop_back();
  if (!is_dns_name(*ascii)) return std::nullopt;
  if (!ends_in_number(*ascii)) return Host{std::move(*ascii), std::nullopt};
  in_addr number{};
  if (inet_aton(ascii->c_str(), &number) == 0) return std::nullopt;
  return from_address(Address::from_v4(ntohl(number.s_addr)));
}

Host Host::from_address(const Address& address) {
  return {address.is_v4() ? address.to_string() : "[" + address.to_string() + "]", address};
}

bool Host::is_local() const {
  return address ? address->is_loopback() : name == "localhost" || name.ends_with(".localhost");
}

std::optional<uint16_t> parse_port(std::string_view text) {
  const auto number = parse_number(text);
  if (!number || *number == 0 || *number > UINT16_MAX) return std::nullopt;
  return static_cast<uint16_t>(*number);
}

std::optional<HostAndPort> split_port(std::string_view text) {
  const size_t colon = text.find(':', text.starts_with('[') ? text.find(']') : 0);
  if (colon == std::string_view::npos) return HostAndPort{text};
  const auto port = parse_port(text.substr(colon + 1));
  if (!port) return std::nullopt;
  return HostAndPort{text.substr(0, colon), *port};
}

std::optional<Target> Target::parse(std::string_view text, uint16_t default_port) {
  const auto parts = split_port(text);
  if (!parts || (parts->port == 0 && default_port == 0)) return std::nullopt;
  auto parsed = Host::parse(parts->host);
  if (!parsed) return std::nullopt;
  return Target{std::move(*parsed), parts->port != 0 ? parts->port : default_port};
}

std::string Target::to_string() const {
  return host.name + ":" + std::to_string(port);
}

}  // namespace cordon
