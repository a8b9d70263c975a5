#include "proxy/inbound/proxy_port.h"

#include "proxy/inbound/forward.h"
#include "proxy/limits.h"
#include "proxy/proxy_error.h"
#include "proxy/relay/relay.h"
#include "proxy/upstream/socks.h"

namespace cordon::proxy {
namespace {

// A client's first message: a tunnel target or an HTTP request.
struct InitialRequest {
  bool is_socks = false;
  std::optional<Target> target;
  std::optional<HttpHead> request;
};

Task<> read_initial_request(Stream& client, HttpScanner& scanner, InitialRequest& initial) {
  const bool has_data = co_await client.read_more();
  if (!has_data) co_return;
  const char first_byte = client.read_buffer[0];
  initial.is_socks = first_byte == kSocksVersion;
  if (initial.is_socks) {
    client.set_deadline(kHeadTimeout);
    initial.target = co_await read_socks_request(client);
    client.clear_deadline();
    co_return;
  }
  if (first_byte < 'A' || first_byte > 'z') reject_malformed("this port accepts only HTTP and SOCKS5");
  initial.request = co_await read_head(client, scanner);
  if (initial.request && initial.request->method == "CONNECT") {
    initial.target = Target::parse(initial.request->target);
    if (!initial.target) reject_malformed("the CONNECT request has no valid host and port");
  }
}

}  // namespace

Task<> serve_proxy_client(Stream& client, ConnectionAcceptor& acceptor, Dialer& dialer,
                          const VirtualEndpoints& endpoints) {
  HttpScanner scanner(HttpSide::request);
  InitialRequest initial;
  std::optional<Upstream> upstream;
  std::string error_reply;
  try {
    {
      const ConnectionAcceptor::PendingClient pending_client(acceptor, client);
      co_await read_initial_request(client, scanner, initial);
    }
    if (initial.target) {
      // A SOCKS client may have resolved the name itself, and so send a synthetic address.
      if (const auto address = initial.target->host.address)
        initial.target->host = endpoints.find_host_for_address(*address);
      const TrafficType traffic = initial.is_socks ? TrafficType::raw : TrafficType::http_tunnel;
      upstream.emplace(co_await dialer.dial(*initial.target, traffic));
    }
  } catch (const ProxyError& proxy_error) {
    error_reply = initial.is_socks ? format_socks_reply(proxy_error.error_number())
                                   : format_error_response(proxy_error.error_number(), proxy_error.what());
  }

  if (!error_reply.empty()) {
    co_await client.send_and_close(error_reply);
  } else if (upstream) {
    initial.request.reset();
    const std::string reply =
        initial.is_socks ? format_socks_reply(0) : "HTTP/1.1 200 Connection established\r\n\r\n";
    co_await client.write(reply);
    co_await forward_connection(client, *upstream, dialer);
  } else if (initial.request) {
    co_await forward_requests(client, scanner, std::move(*initial.request), dialer);
  }
}

}  // namespace cordon::proxy
