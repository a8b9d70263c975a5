#include "supervisor/published_ports.h"

#include <cstring>
#include <set>

#include "base/error.h"
#include "net/host_name.h"
#include "net/listening_socket.h"

namespace cordon {

std::vector<PublishedPort> open_published_ports(const Config& config) {
  std::vector<PublishedPort> sockets;
  std::set<uint16_t> ports;
  for (const PortSetting& setting : config.network.list_published_ports()) ports.insert(setting.get_port());
  for (const uint16_t port : ports) {
    for (const Address& address : {Address::loopback_v4(), Address::loopback_v6()}) {
      Fd listener = open_listening_socket(SOCK_STREAM, address, port);
      if (listener) {
        sockets.emplace_back(port, std::move(listener));
      } else if (address.is_v4() || (errno != EAFNOSUPPORT && errno != EADDRNOTAVAIL)) {
        const char* cause = strerror(errno);
        fail("--publish {}: cannot listen on {}: {}; choose another port", port,
             Target{Host::from_address(address), port}.to_string(), cause);
      }
    }
  }
  // Even without a relay, the ports are now known to be free, so none leads to a host server.
  if (!should_relay_published_ports()) sockets.clear();
  return sockets;
}

}  // namespace cordon
