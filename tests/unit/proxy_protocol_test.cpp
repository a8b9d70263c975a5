// The proxy's messages survive encoding, and the broker accepts only a `DialResult` that connect(2) can
// return.
#include <gtest/gtest.h>

#include "protocol/proxy_broker.h"
#include "protocol/proxy_control.h"
#include "protocol/sandbox_addresses.h"

namespace cordon {
namespace {

TEST(ProxyProtocol, ADialResultNeedsAConnectErrnoOrAVirtualEndpoint) {
  const auto is_valid = [](int error, uint32_t address) {
    return proxy_broker::DialResult{1, error, address}.is_valid();
  };
  constexpr uint32_t kLastEndpointAddress = network::kFirstEndpointAddress + network::kAddressPoolSize - 1;
  EXPECT_TRUE(is_valid(0, network::kFirstEndpointAddress));
  EXPECT_TRUE(is_valid(0, kLastEndpointAddress));
  for (const uint32_t address :
       {0U, Address::loopback_v4().v4(), network::kFirstEndpointAddress - 1, kLastEndpointAddress + 1})
    EXPECT_FALSE(is_valid(0, address)) << address;
  for (const int error : {EACCES, ECONNREFUSED, ENOBUFS, EPROTO})
    EXPECT_TRUE(is_valid(proxy_broker::to_connect_errno(error), 0)) << error;
  for (const int error : {-1, EINTR, EINPROGRESS, 4096})
    EXPECT_FALSE(is_valid(error, network::kFirstEndpointAddress)) << error;
}

TEST(ProxyProtocol, APromptKeepsItsAddressAndRequest) {
  const HttpRequestAccess access{Target::parse("[2001:db8::1]:8443").value(),
                                 "POST https://[2001:db8::1]:8443/a b"};
  const auto [supervisor, proxy] = proxy_control::SupervisorEnd::make_pair();
  ASSERT_TRUE(proxy.send(proxy_control::PromptForHttpRequest{access}));
  const auto received = std::get<proxy_control::PromptForHttpRequest>(supervisor.receive().value()).access;
  EXPECT_TRUE(received == access);
  EXPECT_TRUE(received.target.host.address == access.target.host.address);
}

}  // namespace
}  // namespace cordon
