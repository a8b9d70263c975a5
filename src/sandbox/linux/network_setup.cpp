#include "sandbox/linux/network_setup.h"

#include <linux/rtnetlink.h>
#include <net/if.h>
#include <netinet/in.h>

#include <bit>

#include "base/error.h"
#include "net/listening_socket.h"
#include "policy/net/resolver_overrides.h"
#include "protocol/sandbox_addresses.h"
#include "sandbox/proxy_variables.h"

namespace cordon {
namespace {

constexpr int kLoopbackIndex = 1;

// With AI_ADDRCONFIG, getaddrinfo resolves no name unless an address other than 127.0.0.1 is configured. An
// address on the loopback interface makes its whole subnet local.
bool bring_up_loopback() {
  struct SetLinkUp {
    nlmsghdr header{sizeof(SetLinkUp), RTM_SETLINK, NLM_F_REQUEST};
    ifinfomsg link{.ifi_index = kLoopbackIndex, .ifi_flags = IFF_UP, .ifi_change = IFF_UP};
  };
  struct AddAddress {
    nlmsghdr header{sizeof(AddAddress), RTM_NEWADDR, NLM_F_REQUEST | NLM_F_CREATE | NLM_F_ACK};
    ifaddrmsg network{AF_INET, std::popcount(network::kSyntheticMask), 0, RT_SCOPE_UNIVERSE, kLoopbackIndex};
    rtattr attribute{RTA_LENGTH(sizeof(uint32_t)), IFA_LOCAL};
    uint32_t address = htonl(network::kSandboxAddress);
  };
  const struct {
    SetLinkUp set_link_up;
    AddAddress add_address;
  } requests{};
  // The first reply is an error, or the acknowledgement of the last request.
  struct {
    nlmsghdr header;
    nlmsgerr result;
  } reply{};
  const Fd netlink_socket(socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_ROUTE));
  if (!netlink_socket || send(netlink_socket.get(), &requests, sizeof requests, 0) < 0 ||
      recv(netlink_socket.get(), &reply, sizeof reply, 0) < 0)
    return false;
  if (reply.result.error != 0) errno = -reply.result.error;
  return reply.result.error == 0;
}

}  // namespace

bool set_up_network(std::array<Fd, 3>& sockets) {
  return bring_up_loopback() &&
         (sockets[0] = open_listening_socket(SOCK_STREAM, Address::loopback_v4(), network::kProxyPort)) &&
         (sockets[1] =
              open_listening_socket(SOCK_STREAM, Address::from_v4(INADDR_ANY), network::kTransparentPort)) &&
         (sockets[2] = open_listening_socket(SOCK_DGRAM, Address::loopback_v4(), network::kDnsPort));
}

std::vector<std::pair<std::string, std::string>> get_network_variables(const Policy& policy) {
  const Strings names = list_sandbox_loopback_names(policy, Address::from_v4(network::kSandboxAddress));
  const std::string no_proxy = join(names, ",") + ",::1";
  return make_proxy_variables(network::kProxyPort, no_proxy);
}

}  // namespace cordon
