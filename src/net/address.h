// IP addresses and ranges, and the special addresses to which a sandbox must not be redirected.
#pragma once

#include <sys/socket.h>

#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace cordon {

// An IPv4 address is stored in IPv4-mapped form, so that both notations compare equal.
struct Address {
  std::array<uint8_t, 16> bytes{};

  static Address from_v4(uint32_t host_order);
  static Address loopback_v4() { return from_v4(0x7f000001); }
  static Address loopback_v6() { return {{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1}}; }
  // Accepts dotted decimal, or IPv6 without brackets or a zone.
  static std::optional<Address> parse(std::string_view text);

  bool is_v4() const;
  uint32_t v4() const;  // The last four bytes, in host byte order.
  // Returns the IPv4 address embedded in an IPv4-compatible, IPv4-translated, NAT64, 6to4 or Teredo address;
  // otherwise this address.
  Address unwrap_v4() const;
  bool is_loopback() const;
  bool is_unspecified() const;
  std::string to_string() const;

  auto operator<=>(const Address&) const = default;
};

struct AddressRange {
  Address start;
  unsigned prefix_length = 0;  // Out of 128 bits, for IPv4 too.

  // Accepts ADDRESS or ADDRESS/PREFIX_LENGTH.
  static std::optional<AddressRange> parse(std::string_view text);
  // An IPv4 address matches only IPv4 ranges.
  bool contains(const Address& address) const;
};

// Returns a phrase such as "a loopback address" if no allowed name may resolve to `address`, else "".
std::string_view describe_special_address(const Address& address);

// An address and port in the form that the socket syscalls take.
struct SocketAddress {
  sockaddr_storage storage{};
  socklen_t size = sizeof storage;

  // Uses the family of `address`, unless `family` is AF_INET6.
  static SocketAddress from_address(const Address& address, uint16_t port, int family = AF_UNSPEC);

  sockaddr* get() { return reinterpret_cast<sockaddr*>(&storage); }
  const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&storage); }
  int family() const { return storage.ss_family; }
  Address address() const;
  uint16_t port() const;
};

}  // namespace cordon
