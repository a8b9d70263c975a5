#include "net/address.h"

#include <arpa/inet.h>
#include <netinet/in.h>

#include <algorithm>
#include <cstring>
#include <vector>

#include "base/text.h"

namespace cordon {
namespace {

constexpr unsigned kV4Offset = 96;

uint32_t read_v4_at(const Address& address, size_t offset) {
  uint32_t network_order = 0;
  std::memcpy(&network_order, &address.bytes[offset], sizeof network_order);
  return ntohl(network_order);
}

bool has_prefix(const Address& address, const std::array<uint8_t, 16>& prefix, unsigned prefix_length) {
  const size_t whole_byte_count = prefix_length / 8;
  if (!std::equal(prefix.begin(), prefix.begin() + whole_byte_count, address.bytes.begin())) return false;
  return prefix_length % 8 == 0 ||
         (address.bytes[whole_byte_count] ^ prefix[whole_byte_count]) >> (8 - prefix_length % 8) == 0;
}

struct SpecialRange {
  std::optional<AddressRange> range;
  std::string_view kind;
};

std::vector<SpecialRange> build_special_ranges() {
  std::vector<SpecialRange> ranges;
  const auto add_ranges = [&](std::string_view kind, std::string_view list) {
    for (const std::string_view text : split(list, ' ')) ranges.push_back({AddressRange::parse(text), kind});
  };
  add_ranges("a cloud metadata address",
             "169.254.169.254 100.100.100.200 168.63.129.16 192.0.0.192 "
             "fd00:ec2::/32 fd20:ce::254 fd00:c1::a9fe:a9fe fd00:42::42");
  add_ranges("a loopback address", "127.0.0.0/8 ::1");
  add_ranges("an unspecified address", "0.0.0.0/8 ::");
  add_ranges("a link-local address", "169.254.0.0/16 fe80::/10");
  add_ranges("a multicast address", "224.0.0.0/4 ff00::/8");
  add_ranges("the broadcast address", "255.255.255.255");
  return ranges;
}

}  // namespace

Address Address::from_v4(uint32_t host_order) {
  Address address;
  address.bytes[10] = address.bytes[11] = 0xff;
  const uint32_t network_order = htonl(host_order);
  std::memcpy(&address.bytes[12], &network_order, sizeof network_order);
  return address;
}

std::optional<Address> Address::parse(std::string_view text) {
  if (text.contains('\0')) return std::nullopt;
  const std::string terminated(text);
  Address address = from_v4(0);
  if (inet_pton(AF_INET, terminated.c_str(), &address.bytes[12]) == 1) return address;
  if (inet_pton(AF_INET6, terminated.c_str(), address.bytes.data()) == 1) return address;
  return std::nullopt;
}

bool Address::is_v4() const {
  return has_prefix(*this, from_v4(0).bytes, kV4Offset);
}

uint32_t Address::v4() const {
  return read_v4_at(*this, 12);
}

Address Address::unwrap_v4() const {
  const bool is_compatible = has_prefix(*this, {}, kV4Offset) && v4() > 1;
  const bool is_translated = has_prefix(*this, {0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff}, kV4Offset);
  const bool is_nat64 = has_prefix(*this, {0, 0x64, 0xff, 0x9b}, kV4Offset);
  if (is_compatible || is_translated || is_nat64) return from_v4(v4());
  if (has_prefix(*this, {0x20, 0x02}, 16)) return from_v4(read_v4_at(*this, 2));  // 6to4
  if (has_prefix(*this, {0x20, 0x01, 0, 0}, 32)) return from_v4(~v4());           // Teredo
  return *this;
}

bool Address::is_loopback() const {
  return is_v4() ? bytes[12] == 127 : *this == loopback_v6();
}

bool Address::is_unspecified() const {
  return *this == Address{} || *this == from_v4(0);
}

std::string Address::to_string() const {
  std::array<char, INET6_ADDRSTRLEN> text{};
  return is_v4() ? inet_ntop(AF_INET, &bytes[12], text.data(), text.size())
                 : inet_ntop(AF_INET6, bytes.data(), text.data(), text.size());
}

std::optional<AddressRange> AddressRange::parse(std::string_view text) {
  const size_t slash = text.find('/');
  const auto start = Address::parse(text.substr(0, slash));
  if (!start) return std::nullopt;
  if (slash == std::string_view::npos) return AddressRange{*start, 128};
  const unsigned offset = !text.contains(':') ? kV4Offset : 0;
  const auto prefix_length = parse_number(text.substr(slash + 1));
  if (!prefix_length || *prefix_length > 128 - offset) return std::nullopt;
  return AddressRange{*start, static_cast<unsigned>(*prefix_length) + offset};
}

bool AddressRange::contains(const Address& address) const {
  return (prefix_length >= kV4Offset || !address.is_v4()) && has_prefix(address, start.bytes, prefix_length);
}

std::string_view describe_special_address(const Address& address) {
  static const std::vector<SpecialRange> ranges = build_special_ranges();
  const Address unwrapped_address = address.unwrap_v4();
  for (const auto& [range, kind] : ranges) {
    if (range && range->contains(unwrapped_address)) return kind;
  }
  return {};
}

SocketAddress SocketAddress::from_address(const Address& address, uint16_t port, int family) {
  SocketAddress result;
  if (address.is_v4() && family != AF_INET6) {
    sockaddr_in v4{};
    v4.sin_family = AF_INET;
    v4.sin_port = htons(port);
    v4.sin_addr.s_addr = htonl(address.v4());
    std::memcpy(&result.storage, &v4, result.size = sizeof v4);
  } else {
    sockaddr_in6 v6{};
    v6.sin6_family = AF_INET6;
    v6.sin6_port = htons(port);
    std::memcpy(&v6.sin6_addr, address.bytes.data(), address.bytes.size());
    std::memcpy(&result.storage, &v6, result.size = sizeof v6);
  }
  return result;
}

Address SocketAddress::address() const {
  if (family() == AF_INET) {
    sockaddr_in v4{};
    std::memcpy(&v4, &storage, sizeof v4);
    return Address::from_v4(ntohl(v4.sin_addr.s_addr));
  }
  sockaddr_in6 v6{};
  std::memcpy(&v6, &storage, sizeof v6);
  Address result;
  std::memcpy(result.bytes.data(), &v6.sin6_addr, result.bytes.size());
  return result;
}

uint16_t SocketAddress::port() const {
  sockaddr_in inet_address{};  // The port has the same offset in sockaddr_in and sockaddr_in6.
  std::memcpy(&inet_address, &storage, sizeof inet_address);
  return ntohs(inet_address.sin_port);
}

}  // namespace cordon
