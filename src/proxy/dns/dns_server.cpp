#include "proxy/dns/dns_server.h"

#include "proxy/attribution.h"
#include "proxy/dns/dns_message.h"

namespace cordon::proxy {
namespace {

constexpr size_t kMaxQuerySize = 512;
// Above this count, queries are answered without checking that the name exists.
constexpr size_t kMaxPendingDnsLookups = 1024;

class DnsServer {
 public:
  DnsServer(SyntheticNames& names, Dialer& dialer) : names_(names), dialer_(dialer) {}

  // Each message has a two-byte length prefix (RFC 1035, 4.2.2).
  Task<> serve_stream(Stream& client) {
    while (true) {
      if (client.read_buffer.empty()) {
        const bool has_more = co_await client.read_more();
        if (!has_more) co_return;
      }
      const std::string length = co_await client.read(2);
      const size_t size = static_cast<uint8_t>(length[0]) << 8 | static_cast<uint8_t>(length[1]);
      if (size > kMaxQuerySize) co_return;
      const std::string packet = co_await client.read(size);
      const auto query = DnsQuery::parse(packet);
      if (!query) co_return;
      std::string reply = co_await build_reply(*query);
      const size_t reply_size = reply.size();
      reply.insert(0, 1, static_cast<char>(reply_size & 0xff));
      reply.insert(0, 1, static_cast<char>(reply_size >> 8));
      co_await client.write(reply);
    }
  }

  Task<> serve_datagrams(AsyncFd& socket) {
    std::array<char, kMaxQuerySize> packet{};
    while (true) {
      co_await socket.wait_readable();
      SocketAddress client;
      const ssize_t size = recvfrom(socket.fd(), packet.data(), packet.size(), 0, client.get(), &client.size);
      if (size < 0) continue;
      current_command = get_client_command_id(client);
      if (auto query = DnsQuery::parse(std::string_view(packet.data(), size)))
        send_reply(socket.fd(), std::move(*query), client);
    }
  }

 private:
  Detached send_reply(int socket, DnsQuery query, SocketAddress client) {
    const std::string reply = co_await build_reply(query);
    sendto(socket, reply.data(), reply.size(), 0, client.get(), client.size);
  }

  Task<std::string> build_reply(const DnsQuery& query) {
    if (query.question.empty()) co_return query.format_reply(DnsResponseCode::malformed);
    const std::optional<Host> host = Host::parse(query.name);
    const auto is_reverse = [&] {
      return host->name.ends_with(".in-addr.arpa") || host->name.ends_with(".ip6.arpa");
    };
    if (!host || host->address || is_reverse()) co_return query.format_reply(DnsResponseCode::no_such_name);
    const bool is_ipv6 = query.type == DnsQuery::kTypeAaaa;
    if (!is_ipv6 && query.type != DnsQuery::kTypeA) co_return query.format_reply(DnsResponseCode::ok);
    if (host->is_local()) {
      co_return query.format_reply(DnsResponseCode::ok,
                                   is_ipv6 ? Address::loopback_v6() : Address::loopback_v4());
    }
    if (!dialer_.authorizer().authorize_dns_name(*host))
      co_return query.format_reply(DnsResponseCode::no_such_name);
    if (pending_lookup_count_ < kMaxPendingDnsLookups) {
      ++pending_lookup_count_;
      const bool is_nonexistent = co_await dialer_.is_nonexistent_host(*host);
      --pending_lookup_count_;
      if (is_nonexistent) co_return query.format_reply(DnsResponseCode::no_such_name);
    }
    const std::optional<Address> address = names_.assign_address(*host, is_ipv6);
    if (!address)
      dialer_.authorizer().send_notice(
          "the command has resolved more host names than the sandbox has synthetic addresses");
    co_return query.format_reply(address ? DnsResponseCode::ok : DnsResponseCode::server_failure, address);
  }

  SyntheticNames& names_;
  Dialer& dialer_;
  size_t pending_lookup_count_ = 0;
};

}  // namespace

Detached serve_dns(Fd socket, SyntheticNames& names, Dialer& dialer) {
  AsyncFd async_socket(std::move(socket));
  DnsServer server(names, dialer);
  co_await server.serve_datagrams(async_socket);
}

Task<> serve_dns_client(Stream& client, SyntheticNames& names, Dialer& dialer) {
  DnsServer server(names, dialer);
  co_await server.serve_stream(client);
}

}  // namespace cordon::proxy
