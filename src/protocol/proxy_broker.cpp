#include "protocol/proxy_broker.h"

#include <algorithm>
#include <array>
#include <cerrno>

#include "ipc/codec.h"
#include "protocol/sandbox_addresses.h"

namespace cordon {

template struct Codec<proxy_broker::ToProxy>;
template struct Codec<proxy_broker::ToBroker>;

int proxy_broker::to_connect_errno(int error) {
  constexpr std::array kConnectErrnos{EACCES, ECONNREFUSED, ENETUNREACH, ETIMEDOUT};
  return std::ranges::contains(kConnectErrnos, error) ? error : EHOSTUNREACH;
}

bool proxy_broker::DialResult::is_valid() const {
  if (error != 0) return error == to_connect_errno(error);
  return virtual_endpoint >= network::kFirstEndpointAddress &&
         virtual_endpoint < network::kFirstEndpointAddress + network::kAddressPoolSize;
}

}  // namespace cordon
