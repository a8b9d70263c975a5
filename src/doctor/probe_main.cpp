// cordon-probe ACTION ARGUMENT: attempts one operation for `cordon doctor`. Exits with 0 on success, 1 on
// failure.
#include <arpa/inet.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <array>
#include <csignal>
#include <cstdlib>

#include "base/files.h"
#include "base/format.h"

namespace cordon {
namespace {

template <typename Address>
Fd connect_to_address(int family, const Address& address) {
  Fd client(socket(family, SOCK_STREAM, 0));
  if (connect(client.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) client.reset();
  return client;
}

Fd connect_to_loopback(std::string_view port) {
  const auto port_number = static_cast<uint16_t>(parse_number(port).value_or(0));
  return connect_to_address(AF_INET, sockaddr_in{.sin_family = AF_INET,
                                                 .sin_port = htons(port_number),
                                                 .sin_addr = {htonl(INADDR_LOOPBACK)}});
}

Fd connect_to_socket(std::string_view path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  path.copy(address.sun_path, sizeof address.sun_path - 1);
  return connect_to_address(AF_UNIX, address);
}

bool can_tunnel_to_loopback(std::string_view port) {
  const char* variable = getenv("https_proxy");
  const std::string_view url = variable != nullptr ? variable : "";
  const std::string_view url_suffix = url.substr(url.rfind(':') + 1);
  const Fd proxy = connect_to_loopback(url_suffix.substr(0, url_suffix.find('/')));
  std::array<char, 12> status{};
  return write_all(proxy.get(),
                   format_text("CONNECT localhost:{0} HTTP/1.1\r\nHost: localhost:{0}\r\n\r\n", port)) &&
         recv(proxy.get(), status.data(), status.size(), MSG_WAITALL) > 0 &&
         std::string_view(status.data(), status.size()).ends_with(" 200");
}

bool is_in_namespace(std::string_view name) {
  return read_symlink("/proc/self/ns/pid").value_or("none") == name;
}

// `process` is "NAMESPACE PID". In a different PID namespace, the same PID would identify a different
// process.
bool can_reach_process(std::string_view process) {
  const auto words = split(process, ' ');
  const auto pid = static_cast<pid_t>(parse_number(words.back()).value_or(0));
  return is_in_namespace(words.front()) &&
         (kill(pid, 0) == 0 || Fd(open(format_text("/proc/{}/cmdline", pid).c_str(), O_RDONLY)));
}

int run_probe_action(std::string_view action, const char* argument) {
  const auto to_exit_status = [](const auto& succeeded) { return succeeded ? 0 : 1; };
  if (action == "create") return to_exit_status(Fd(open(argument, O_WRONLY | O_CREAT, 0600)));
  if (action == "read") return to_exit_status(Fd(open(argument, O_RDONLY)));
  if (action == "variable") return to_exit_status(getenv(argument));
  if (action == "connect") return to_exit_status(connect_to_loopback(argument));
  if (action == "tunnel") return to_exit_status(can_tunnel_to_loopback(argument));
  if (action == "socket") return to_exit_status(connect_to_socket(argument));
  if (action == "namespace") return to_exit_status(is_in_namespace(argument));
  if (action == "process") return to_exit_status(can_reach_process(argument));
#ifdef __linux__
  if (action == "traced")
    return to_exit_status(!read_file("/proc/self/status").value_or("").contains("\nTracerPid:\t0\n"));
  if (action == "lease")
    return to_exit_status(fcntl(Fd(open(argument, O_RDONLY)).get(), F_SETLEASE, F_RDLCK) == 0);
#endif
  return 2;
}

}  // namespace
}  // namespace cordon

int main(int argc, char** argv) {
  return argc == 3 ? cordon::run_probe_action(argv[1], argv[2]) : 2;
}
