#include "proxy/inbound/virtual_endpoints.h"

#include "protocol/sandbox_addresses.h"
#include "proxy/inbound/forward.h"
#include "proxy/proxy_error.h"

namespace cordon::proxy {
namespace {

// A non-blocking connect stalls the caller's event loop until the proxy replies, so the wait for the result
// is limited to these timeouts; a later failure is delivered as a TCP reset. A target that was reachable
// before probably still is.
constexpr std::chrono::milliseconds kNewTargetTimeout{1000};
constexpr std::chrono::milliseconds kKnownTargetTimeout{3};
constexpr std::chrono::seconds kClaimTimeout{10};

}  // namespace

void VirtualEndpoints::handle_dial_request(const proxy_broker::Dial& request) {
  current_command = request.command;
  reply_to_dial(request);
}

Detached VirtualEndpoints::reply_to_dial(proxy_broker::Dial request) {
  proxy_broker::DialResult result{request.request_id};
  try {
    if (request.port == 0 || !acceptor_.try_make_capacity(reserved_count_))
      throw ProxyError("the port is 0, or the connection limit was reached", ECONNREFUSED);
    Target target{find_host_for_address(request.address), request.port};
    result.virtual_endpoint = co_await prepare_endpoint(target, request.is_blocking);
  } catch (const Error& failure) {
    result.error = proxy_broker::to_connect_errno(failure.error_number());
  }
  broker_.send(result);
}

Task<uint32_t> VirtualEndpoints::prepare_endpoint(Target target, bool is_blocking) {
  const auto pending_dial = std::make_shared<PendingDial>();
  pending_dial->command = current_command;
  ++reserved_count_;
  dial(target, pending_dial);
  co_await pending_dial->authorized.wait();
  if (is_blocking) {
    co_await pending_dial->ended.wait();
  } else {
    const Endpoint* existing = find_endpoint(target);
    const auto timeout =
        existing != nullptr && existing->was_reachable ? kKnownTargetTimeout : kNewTargetTimeout;
    co_await pending_dial->ended.wait_for(timeout);
  }
  if (pending_dial->error != 0) {
    --reserved_count_;
    throw ProxyError("cannot connect", pending_dial->error);
  }
  const uint32_t endpoint_address = assign_endpoint(target);
  endpoints_.at(endpoint_address).was_reachable |= pending_dial->upstream.has_value();
  auto& pending_dials = endpoints_.at(endpoint_address).pending_dials;
  // The caller may exit before it claims the connection.
  pending_dial->claim_timer.start(
      kClaimTimeout,
      [this, &pending_dials, position = pending_dials.insert(pending_dials.end(), pending_dial)] {
        (*position)->claim_timer.stop();
        pending_dials.erase(position);
        --reserved_count_;
      });
  co_return endpoint_address;
}

// NOLINTNEXTLINE(performance-*): the coroutine frame must own its arguments.
Detached VirtualEndpoints::dial(Target target, std::shared_ptr<PendingDial> pending_dial) {
  try {
    pending_dial->upstream.emplace(
        co_await dialer_.dial(target, TrafficType::raw, &pending_dial->authorized));
  } catch (const Error& failure) {
    pending_dial->error = proxy_broker::to_connect_errno(failure.error_number());
  } catch (const std::exception&) {
    pending_dial->error = ENOBUFS;
  }
  if (Endpoint* endpoint = find_endpoint(target)) endpoint->was_reachable = pending_dial->error == 0;
  pending_dial->authorized.set();
  pending_dial->ended.set();
}

VirtualEndpoints::Endpoint* VirtualEndpoints::find_endpoint(const Target& target) {
  const auto found = addresses_.find(target.to_string());
  return found == addresses_.end() ? nullptr : &endpoints_.at(found->second);
}

// Once all addresses are allocated, reuses the oldest endpoint that has no pending dial.
uint32_t VirtualEndpoints::assign_endpoint(const Target& target) {
  const auto [position, is_new] = addresses_.try_emplace(target.to_string());
  while (is_new) {
    position->second = network::kFirstEndpointAddress + allocation_count_++ % network::kAddressPoolSize;
    Endpoint& endpoint = endpoints_[position->second];
    if (!endpoint.pending_dials.empty()) continue;
    if (endpoint.target != target) addresses_.erase(endpoint.target.to_string());
    endpoint = {target};
    break;
  }
  return position->second;
}

Task<> VirtualEndpoints::serve_client(Stream& client) {
  SocketAddress local_address;
  getsockname(client.fd(), local_address.get(), &local_address.size);
  return serve_client(client, local_address.address().v4());
}

Task<> VirtualEndpoints::serve_client(Stream& client, uint32_t address) {
  const auto endpoint = endpoints_.find(address);
  if (endpoint == endpoints_.end() || endpoint->second.pending_dials.empty())
    throw ProxyError("no dial is pending for this virtual endpoint", ECONNREFUSED);
  const std::shared_ptr<PendingDial> pending_dial = std::move(endpoint->second.pending_dials.front());
  endpoint->second.pending_dials.pop_front();
  current_command = pending_dial->command;
  pending_dial->claim_timer.stop();
  --reserved_count_;
  co_await pending_dial->ended.wait();
  if (!pending_dial->upstream) throw ProxyError("cannot connect", pending_dial->error);
  co_await forward_connection(client, *pending_dial->upstream, dialer_);
}

Host VirtualEndpoints::find_host_for_address(const Address& address) const {
  if (!SyntheticNames::is_synthetic(address)) return Host::from_address(address);
  if (const Host* host = names_.find_host(address)) return *host;
  // FTP clients open their data connection to the address that getpeername returned.
  if (const auto endpoint = endpoints_.find(address.v4()); endpoint != endpoints_.end())
    return endpoint->second.target.host;
  throw ProxyError("the synthetic address is not assigned to any host name", ENETUNREACH);
}

}  // namespace cordon::proxy
