#include "proxy/dns/synthetic_addresses.h"

#include <algorithm>

#include "base/error.h"
#include "protocol/sandbox_addresses.h"

namespace cordon::proxy {
namespace {

// A unique local prefix (RFC 4193), followed in each address by the name's four-byte synthetic IPv4 address.
constexpr std::array<uint8_t, 12> kIpv6Prefix{0xfd, 'c', 'o', 'r', 'd', 'o', 'n'};

}  // namespace

SyntheticNames::SyntheticNames(const Strings& earlier_names, AssignmentHandler on_assigned)
    : on_assigned_(std::move(on_assigned)) {
  for (const std::string& name : earlier_names) {
    std::optional<Host> host = Host::parse(name);
    if (!host) fail("an earlier proxy assigned an address to an invalid host name");
    host_indexes_.emplace(host->name, hosts_.size());
    hosts_.push_back(std::move(*host));
  }
}

std::optional<Address> SyntheticNames::assign_address(const Host& host, bool as_ipv6) {
  if (!host_indexes_.contains(host.name)) {
    if (hosts_.size() == network::kAddressPoolSize) return std::nullopt;
    host_indexes_.emplace(host.name, hosts_.size());
    hosts_.push_back(host);
    if (on_assigned_) on_assigned_(host);
  }
  Address address = Address::from_v4(network::kFirstNameAddress + host_indexes_.at(host.name));
  if (as_ipv6) std::copy(kIpv6Prefix.begin(), kIpv6Prefix.end(), address.bytes.begin());
  return address;
}

const Host* SyntheticNames::find_host(const Address& address) const {
  const uint32_t index = address.v4() - network::kFirstNameAddress;
  return is_synthetic(address) && index < hosts_.size() ? &hosts_[index] : nullptr;
}

bool SyntheticNames::is_synthetic(const Address& address) {
  const bool has_prefix = std::equal(kIpv6Prefix.begin(), kIpv6Prefix.end(), address.bytes.begin());
  return (address.is_v4() || has_prefix) &&
         (address.v4() & network::kSyntheticMask) == network::kSyntheticNetwork;
}

}  // namespace cordon::proxy
