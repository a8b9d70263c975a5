// A session listens on an abstract Unix socket. The socket leaves no file after a crash, and belongs to the
// host's network namespace, which no sandbox can access.
#include "session/session_socket.h"

#include <sys/socket.h>
#include <sys/un.h>

#include <functional>

#include "base/error.h"
#include "base/files.h"
#include "base/format.h"
#include "base/system.h"
#include "protocol/session.h"

namespace cordon::session {
namespace {

constexpr size_t kMaxSocketTableSize = 256 << 20;

struct AbstractAddress {
  explicit AbstractAddress(const std::string& name)
      : size(offsetof(sockaddr_un, sun_path) + 1 +
             name.copy(storage.sun_path + 1, sizeof storage.sun_path - 1)) {}
  const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&storage); }
  sockaddr_un storage{AF_UNIX};
  socklen_t size;
};

std::string get_address_prefix() {
  return format_text("cordon/v{}/{}/", kProtocolVersion, geteuid());
}

Fd create_channel_socket() {
  Fd socket = create_cloexec_socket(AF_UNIX, SOCK_SEQPACKET, Blocking::yes);
  check_syscall(socket.get(), "create a socket");
  return socket;
}

}  // namespace

std::string get_session_address(std::string_view name, std::string_view working_directory) {
  // Containers may share a network namespace and a UID while the same path names different files, so the hash
  // includes the mount namespace.
  const std::string mount_namespace = read_symlink("/proc/self/ns/mnt").value_or("");
  const std::string identity = format_text("{1}{0}{2}{0}{3}", '\0', name, working_directory, mount_namespace);
  return format_text("{}{:016x}", get_address_prefix(), std::hash<std::string>()(identity));
}

Fd connect_to_address(const std::string& address) {
  const AbstractAddress socket_address(address);
  Fd socket = create_channel_socket();
  if (TEMP_FAILURE_RETRY(connect(socket.get(), socket_address.get(), socket_address.size)) == 0)
    return socket;
  if (errno != ECONNREFUSED) fail_errno("connect to the session socket");
  return {};
}

Fd listen_on_address(const std::string& address) {
  const AbstractAddress socket_address(address);
  Fd listener = create_channel_socket();
  if (bind(listener.get(), socket_address.get(), socket_address.size) != 0 && errno == EADDRINUSE) return {};
  check_syscall(listen(listener.get(), SOMAXCONN), "open the session's socket");
  return listener;
}

bool is_listener(int fd) {
  int is_listening = 0;
  socklen_t size = sizeof is_listening;
  getsockopt(fd, SOL_SOCKET, SO_ACCEPTCONN, &is_listening, &size);
  return is_listening != 0;
}

Strings list_session_addresses() {
  const Fd table(check_syscall(open("/proc/net/unix", O_RDONLY | O_CLOEXEC), "list the sessions"));
  const std::string text = read_all(table.get(), "/proc/net/unix", kMaxSocketTableSize);
  const std::string prefix = "@" + get_address_prefix();
  constexpr std::string_view kListeningFlags = "00010000";
  Strings addresses;
  for (const std::string_view row : split(text, '\n')) {
    const auto columns = split(row, ' ');
    if (columns.size() == 8 && columns[3] == kListeningFlags && columns[7].starts_with(prefix))
      addresses.emplace_back(columns[7].substr(1));
  }
  return addresses;
}

bool is_same_user(int socket_fd) {
  ucred credentials{};
  socklen_t size = sizeof credentials;
  return getsockopt(socket_fd, SOL_SOCKET, SO_PEERCRED, &credentials, &size) == 0 &&
         credentials.uid == geteuid();
}

}  // namespace cordon::session
