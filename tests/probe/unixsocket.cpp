// usage: unixsocket listen|receive|connect|sendto|sendmsg|sendmmsg PATH
// A server prints "ready", then the one message that it receives. A client sends "hello". A PATH of the form
// @NAME is an abstract address.
#include <sys/socket.h>
#include <sys/un.h>

#include <array>

#include "base/error.h"
#include "base/files.h"

namespace {

using cordon::check_syscall;
using cordon::Fd;

void receive_one_message(const Fd& endpoint, bool is_stream, const sockaddr* address, socklen_t length) {
  check_syscall(bind(endpoint.get(), address, length), "bind");
  if (is_stream) check_syscall(listen(endpoint.get(), 1), "listen");
  cordon::write_all(1, "ready\n");
  const Fd source(is_stream ? accept(endpoint.get(), nullptr, nullptr) : dup(endpoint.get()));
  std::array<char, 64> message{};
  check_syscall(read(source.get(), message.data(), message.size() - 1), "read");
  puts(message.data());
}

void send_hello(const Fd& endpoint, std::string_view method, sockaddr* address, socklen_t length) {
  std::string hello = "hello";
  iovec bytes{hello.data(), hello.size()};
  mmsghdr message{{.msg_name = address, .msg_namelen = length, .msg_iov = &bytes, .msg_iovlen = 1}, 0};
  if (method == "sendto") {
    check_syscall(sendto(endpoint.get(), hello.data(), hello.size(), 0, address, length), "send");
  } else if (method == "sendmsg") {
    check_syscall(sendmsg(endpoint.get(), &message.msg_hdr, 0), "send");
  } else if (method == "sendmmsg") {
    check_syscall(sendmmsg(endpoint.get(), &message, 1, 0), "send");
  } else {
    check_syscall(connect(endpoint.get(), address, length), "connect");
    cordon::write_all(endpoint.get(), hello);
  }
}

}  // namespace

int main(int, char** argv) try {
  const std::string_view role = argv[1], path = argv[2];
  sockaddr_un address{.sun_family = AF_UNIX};
  const socklen_t length = sizeof address.sun_family + path.copy(address.sun_path, sizeof address.sun_path);
  if (path.starts_with('@')) address.sun_path[0] = '\0';
  const bool is_stream = role == "listen" || role == "connect";
  const Fd endpoint(
      check_syscall(socket(AF_UNIX, is_stream ? SOCK_STREAM : SOCK_DGRAM, 0), "create a socket"));
  if (role == "listen" || role == "receive") {
    receive_one_message(endpoint, is_stream, reinterpret_cast<sockaddr*>(&address), length);
  } else {
    send_hello(endpoint, role, reinterpret_cast<sockaddr*>(&address), length);
  }
} catch (const std::exception& error) {
  fprintf(stderr, "%s\n", error.what());
  return 1;
}
