#include "proxy/upstream/socks.h"

#include <algorithm>
#include <array>

#include "base/byte_reader.h"
#include "base/format.h"
#include "proxy/proxy_error.h"

namespace cordon::proxy {
namespace {

constexpr char kNoAuthMethod = 0;
constexpr char kPasswordAuthMethod = 2;
constexpr char kNoAcceptableAuthMethod = '\xff';
constexpr char kAuthVersion = 1;
constexpr char kSocksConnectCommand = 1;
constexpr char kSocksIpv4Type = 1;
constexpr char kSocksDomainType = 3;
constexpr char kSocksIpv6Type = 4;

// Maps each SOCKS reply code to an errno.
constexpr std::array kReplyErrors{0,         EIO,        EACCES,      ENETUNREACH, EHOSTUNREACH, ECONNREFUSED,
                                  ETIMEDOUT, EOPNOTSUPP, EAFNOSUPPORT};

std::string make_byte_pair(char first, char second) {
  return {first, second};
}

std::string add_length_prefix(std::string_view text) {
  return to_big_endian(text.size(), 1).append(text);
}

Task<std::string> read_length_prefixed(Stream& stream) {
  const std::string length = co_await stream.read(1);
  co_return co_await stream.read(static_cast<uint8_t>(length[0]));
}

// Returns the unvalidated host and the port.
Task<std::pair<std::string, uint16_t>> read_endpoint(Stream& stream, char type) {
  std::string host;
  if (type == kSocksDomainType) {
    host = co_await read_length_prefixed(stream);
  } else if (type == kSocksIpv4Type || type == kSocksIpv6Type) {
    const std::string bytes = co_await stream.read(type == kSocksIpv4Type ? 4 : 16);
    Address address = Address::from_v4(0);
    std::copy_backward(bytes.begin(), bytes.end(), address.bytes.end());
    host = address.to_string();
  } else {
    throw ProxyError("unknown SOCKS address type", EAFNOSUPPORT);
  }
  const std::string port = co_await stream.read(2);
  co_return std::make_pair(host, static_cast<uint16_t>(ByteReader(port, "SOCKS port").read_uint(2)));
}

std::string encode_endpoint(const Target& target) {
  const std::optional<Address>& address = target.host.address;
  std::string bytes(1, !address ? kSocksDomainType : address->is_v4() ? kSocksIpv4Type : kSocksIpv6Type);
  if (address) {
    bytes.append(address->bytes.end() - (address->is_v4() ? 4 : 16), address->bytes.end());
  } else {
    bytes += add_length_prefix(target.host.name);
  }
  return bytes + to_big_endian(target.port, 2);
}

Task<> negotiate_auth_method(Stream& client) {
  co_await client.read(1);
  const std::string auth_methods = co_await read_length_prefixed(client);
  const char auth_method = auth_methods.contains(kNoAuthMethod)         ? kNoAuthMethod
                           : auth_methods.contains(kPasswordAuthMethod) ? kPasswordAuthMethod
                                                                        : kNoAcceptableAuthMethod;
  if (auth_method == kNoAcceptableAuthMethod)
    throw ProxyError("the SOCKS client offers no supported authentication method", EPROTONOSUPPORT);
  co_await client.write(make_byte_pair(kSocksVersion, auth_method));
  if (auth_method == kNoAuthMethod) co_return;
  // Only the sandbox can reach this listener, so any credentials are accepted.
  co_await client.read(1);
  co_await read_length_prefixed(client);
  co_await read_length_prefixed(client);
  co_await client.write(make_byte_pair(kAuthVersion, 0));
}

}  // namespace

Task<Target> read_socks_request(Stream& client) {
  co_await negotiate_auth_method(client);
  const std::string head = co_await client.read(4);
  if (head[0] != kSocksVersion) reject_malformed("malformed SOCKS request");
  const auto endpoint = co_await read_endpoint(client, head[3]);
  if (head[1] != kSocksConnectCommand) throw ProxyError("only SOCKS CONNECT is supported", EOPNOTSUPP);
  const auto host = Host::parse(endpoint.first);
  if (!host || endpoint.second == 0) reject_malformed("the SOCKS request has no valid host and port");
  Target target{*host, endpoint.second};
  co_return target;
}

std::string format_socks_reply(int error) {
  if (error == EPROTONOSUPPORT) return make_byte_pair(kSocksVersion, kNoAcceptableAuthMethod);
  const auto* position = std::find(kReplyErrors.begin(), kReplyErrors.end(), error);
  const auto code = static_cast<char>(position == kReplyErrors.end() ? 1 : position - kReplyErrors.begin());
  return {kSocksVersion, code, 0, kSocksIpv4Type, 0, 0, 0, 0, 0, 0};
}

Task<> request_socks_tunnel(Stream& server, const ParentProxy& parent, const Target& target) {
  const std::string auth_methods = parent.user.empty() ? std::string(1, kNoAuthMethod)
                                                       : make_byte_pair(kNoAuthMethod, kPasswordAuthMethod);
  co_await server.write(kSocksVersion + add_length_prefix(auth_methods));
  const std::string method_reply = co_await server.read(2);
  if (method_reply[0] != kSocksVersion) throw ProxyError("the proxy does not support SOCKS5", EIO);
  if (!auth_methods.contains(method_reply[1]))
    throw ProxyError("the proxy requires a user name and a password", EIO);
  if (method_reply[1] == kPasswordAuthMethod) {
    co_await server.write(kAuthVersion + add_length_prefix(parent.user) + add_length_prefix(parent.password));
    const std::string auth_reply = co_await server.read(2);
    if (auth_reply[1] != 0) throw ProxyError("the proxy rejected the user name and password", EIO);
  }
  co_await server.write(make_byte_pair(kSocksVersion, kSocksConnectCommand) + '\0' + encode_endpoint(target));
  const std::string reply = co_await server.read(4);
  if (const auto code = static_cast<uint8_t>(reply[1]); code != 0) {
    throw ProxyError(format_text("the proxy returned SOCKS error {}", code),
                     code < kReplyErrors.size() ? kReplyErrors[code] : EIO);
  }
  co_await read_endpoint(server, reply[3]);
}

}  // namespace cordon::proxy
