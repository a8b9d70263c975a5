// The canonical form of a host. Every host is canonicalized here before it is matched, displayed, saved or
// resolved.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "net/address.h"

namespace cordon {

struct Host {
  // Lowercase ASCII without a trailing dot, or an address in standard notation, with IPv6 in brackets.
  std::string name;
  std::optional<Address> address;

  // Returns nullopt if `text` is neither a DNS name nor an address. Internationalized names become Punycode,
  // and every notation that a resolver would treat as numeric becomes that address.
  static std::optional<Host> parse(std::string_view text);
  static Host from_address(const Address& address);

  // Returns whether this is localhost, a subdomain of localhost, or a loopback address.
  bool is_local() const;
  bool operator==(const Host& other) const { return name == other.name; }
};

struct HostAndPort {
  std::string_view host;
  uint16_t port = 0;  // 0 if absent.
};

// Splits HOST or HOST:PORT without validating the host. Returns nullopt for an invalid port.
std::optional<HostAndPort> split_port(std::string_view text);

// Accepts 1 to 65535.
std::optional<uint16_t> parse_port(std::string_view text);

// The destination of a connection.
struct Target {
  Host host;
  uint16_t port = 0;

  // If `default_port` is 0, `text` must include a port.
  static std::optional<Target> parse(std::string_view text, uint16_t default_port = 0);
  std::string to_string() const;
  bool operator==(const Target&) const = default;
};

}  // namespace cordon
