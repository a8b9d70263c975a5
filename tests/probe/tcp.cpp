// A minimal TCP client. ENDPOINT is ADDRESS:PORT, with an IPv6 address in brackets.
// tcp exchange ENDPOINT  sends stdin, half-closes, and prints the reply
// tcp epoll ENDPOINT     like exchange, with a non-blocking connect on a socket already added to epoll
// tcp hold ENDPOINT COUNT [HOST:PORT]
// opens COUNT connections, as tunnels if HOST:PORT is present, and prints "open";
// at EOF on stdin, sends a GET on each and prints the number of 200 responses
// tcp without-ipv6 PROGRAM...   runs PROGRAM as on a kernel built without IPv6
#include <arpa/inet.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <netinet/in.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include <array>
#include <csignal>
#include <print>

#include "base/error.h"
#include "base/files.h"

namespace cordon {
namespace {

struct Endpoint {
  explicit Endpoint(const std::string& text) {
    const size_t colon = text.rfind(':');
    v6.sin6_port = v4.sin_port = htons(std::stoi(text.substr(colon + 1)));
    is_v6 = text.starts_with('[');
    const int parsed = is_v6 ? inet_pton(AF_INET6, text.substr(1, colon - 2).c_str(), &v6.sin6_addr)
                             : inet_pton(AF_INET, text.substr(0, colon).c_str(), &v4.sin_addr);
    if (parsed != 1) fail("{} is not an IP address", text);
  }

  Fd create_socket(int flags = 0) const {
    return Fd(check_syscall(socket(is_v6 ? AF_INET6 : AF_INET, SOCK_STREAM | flags, 0), "create a socket"));
  }
  int connect(const Fd& socket) const {
    return is_v6 ? ::connect(socket.get(), reinterpret_cast<const sockaddr*>(&v6), sizeof v6)
                 : ::connect(socket.get(), reinterpret_cast<const sockaddr*>(&v4), sizeof v4);
  }
  Fd open_connection() const {
    Fd socket = create_socket();
    check_syscall(connect(socket), "connect");
    return socket;
  }

  bool is_v6;
  sockaddr_in v4{.sin_family = AF_INET};
  sockaddr_in6 v6{.sin6_family = AF_INET6};
};

Fd connect_with_epoll(const Endpoint& endpoint) {
  Fd socket = endpoint.create_socket(SOCK_NONBLOCK);
  const Fd poller(epoll_create1(0));
  epoll_event event{.events = EPOLLOUT};
  check_syscall(epoll_ctl(poller.get(), EPOLL_CTL_ADD, socket.get(), &event), "watch");
  if (endpoint.connect(socket) < 0 && errno != EINPROGRESS) fail_errno("connect");
  check_syscall(epoll_wait(poller.get(), &event, 1, -1), "wait");
  if (endpoint.connect(socket) < 0 && errno != EISCONN) fail_errno("connect");
  if (endpoint.connect(socket) == 0 || errno != EISCONN) fail("a connected socket connected again");
  fcntl(socket.get(), F_SETFL, 0);
  return socket;
}

void exchange_data(const Fd& socket) {
  write_all(socket.get(), read_all(STDIN_FILENO, "the input"));
  shutdown(socket.get(), SHUT_WR);
  write_all(STDOUT_FILENO, read_all(socket.get(), "the reply"));
}

bool request_succeeds(const Fd& socket, const std::string& request) {
  std::array<char, 1024> reply{};
  return write_all(socket.get(), request) && read(socket.get(), reply.data(), reply.size() - 1) > 0 &&
         std::string_view(reply.data()).starts_with("HTTP/1.1 200");
}

void hold_connections(const Endpoint& endpoint, int count, const std::string& target) {
  rlimit fd_limit{};
  getrlimit(RLIMIT_NOFILE, &fd_limit);
  fd_limit.rlim_cur = fd_limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &fd_limit);
  std::vector<Fd> sockets;
  while (std::ssize(sockets) < count) {
    sockets.push_back(endpoint.open_connection());
    if (!target.empty()) request_succeeds(sockets.back(), "CONNECT " + target + " HTTP/1.1\r\n\r\n");
  }
  write_all(STDOUT_FILENO, "open\n");
  read_all(STDIN_FILENO, "the input");
  int success_count = 0;
  for (const Fd& socket : sockets)
    success_count += request_succeeds(socket, "GET / HTTP/1.1\r\nHost: svc.test\r\n\r\n");
  std::print("{}\n", success_count);
}

void run_without_ipv6(char** argv) {
  std::array<sock_filter, 6> instructions{{
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_socket, 0, 3),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, args)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, AF_INET6, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EAFNOSUPPORT),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  }};
  const sock_fprog program{instructions.size(), instructions.data()};
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  check_syscall(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program), "install the filter");
  check_syscall(execvp(argv[0], argv), "run", argv[0]);
}

}  // namespace
}  // namespace cordon

int main(int argc, char** argv) try {
  using namespace cordon;
  const Strings arguments(argv + 1, argv + argc);
  if (arguments.at(0) == "without-ipv6") run_without_ipv6(argv + 2);
  signal(SIGPIPE, SIG_IGN);
  const Endpoint endpoint(arguments.at(1));
  if (arguments[0] == "hold") {
    hold_connections(endpoint, std::stoi(arguments.at(2)), arguments.size() > 3 ? arguments[3] : "");
  } else {
    exchange_data(arguments[0] == "epoll" ? connect_with_epoll(endpoint) : endpoint.open_connection());
  }
  return 0;
} catch (const std::exception& error) {
  fprintf(stderr, "tcp: %s\n", error.what());
  return 1;
}
