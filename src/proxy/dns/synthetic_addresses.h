// Assigns synthetic IP addresses to host names, so that a connection's destination address identifies the
// name to the proxy.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/text.h"
#include "net/host_name.h"

namespace cordon::proxy {

// A name keeps its address for the whole run, so a client's DNS cache can never direct it to a different
// host.
class SyntheticNames {
 public:
  using AssignmentHandler = std::function<void(const Host&)>;

  // `earlier_names` get the first addresses, in order. `on_assigned` is called for each further name.
  explicit SyntheticNames(const Strings& earlier_names = {}, AssignmentHandler on_assigned = nullptr);

  // Returns nullopt if the address pool is exhausted.
  std::optional<Address> assign_address(const Host& host, bool as_ipv6);

  // Returns the host to which `address` was assigned, or null.
  const Host* find_host(const Address& address) const;

  // Returns whether `address` is in the range reserved for synthetic names and virtual endpoints.
  static bool is_synthetic(const Address& address);

 private:
  AssignmentHandler on_assigned_;
  std::vector<Host> hosts_;
  std::unordered_map<std::string, uint32_t> host_indexes_;
};

}  // namespace cordon::proxy
