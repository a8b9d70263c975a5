// A session listens on a socket file in a directory that only its user can access, and that is denied to
// every sandbox.
#include "session/session_socket.h"

#include <sys/file.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <functional>

#include "base/error.h"
#include "base/format.h"
#include "base/macos/user_temp.h"
#include "base/paths.h"
#include "base/system.h"
#include "protocol/session.h"

namespace cordon::session {
namespace {

struct FileAddress {
  explicit FileAddress(const std::string& path) {
    if (path.size() >= sizeof storage.sun_path)
      fail("the path of the session's socket is too long: {}", path);
    storage.sun_family = AF_UNIX;
    path.copy(storage.sun_path, path.size());
  }
  const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&storage); }
  sockaddr_un storage{};
};

std::string get_socket_name_prefix() {
  return format_text("v{}-", kProtocolVersion);
}

Fd create_channel_socket() {
  Fd socket = create_cloexec_socket(AF_UNIX, SOCK_STREAM, Blocking::yes);
  check_syscall(socket.get(), "create a socket");
  return socket;
}

}  // namespace

std::string get_session_address(std::string_view name, std::string_view working_directory) {
  const std::string identity = format_text("{}{}{}", name, '\0', working_directory);
  return format_text("{}/{}{:016x}", get_private_directory(), get_socket_name_prefix(),
                     std::hash<std::string>()(identity));
}

Fd connect_to_address(const std::string& address) {
  const FileAddress socket_address(address);
  Fd socket = create_channel_socket();
  if (TEMP_FAILURE_RETRY(connect(socket.get(), socket_address.get(), sizeof socket_address.storage)) == 0)
    return socket;
  if (errno != ECONNREFUSED && errno != ENOENT) fail_errno("connect to the session socket");
  return {};
}

Fd listen_on_address(const std::string& address) {
  // While the lock is held, a socket that refuses connections belongs to a dead server, not to one between
  // bind and listen.
  const std::string lock_file = get_private_directory() + "/lock";
  const Fd lock(
      check_syscall(open(lock_file.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600), "create", lock_file));
  check_syscall(TEMP_FAILURE_RETRY(flock(lock.get(), LOCK_EX)), "lock", lock_file);
  for (const std::string& known_address : list_session_addresses()) {
    if (!connect_to_address(known_address)) unlink(known_address.c_str());
  }
  const FileAddress socket_address(address);
  Fd listener = create_channel_socket();
  const int bind_result = bind(listener.get(), socket_address.get(), sizeof socket_address.storage);
  if (bind_result != 0 && errno == EADDRINUSE) return {};
  check_syscall(bind_result, "open the session's socket");
  check_syscall(listen(listener.get(), SOMAXCONN), "open the session's socket");
  return listener;
}

// macOS does not report whether a socket is listening, so this checks the bound path instead.
bool is_listener(int fd) {
  sockaddr_un local_address{};
  socklen_t size = sizeof local_address - 1;
  return getsockname(fd, reinterpret_cast<sockaddr*>(&local_address), &size) == 0 &&
         local_address.sun_family == AF_UNIX &&
         get_parent_directory(local_address.sun_path) == get_private_directory();
}

Strings list_session_addresses() {
  const std::string directory = get_private_directory();
  Strings addresses;
  for (const DirectoryEntry& entry : list_directory(directory)) {
    if (entry.type == S_IFSOCK && entry.name.starts_with(get_socket_name_prefix()))
      addresses.push_back(join_path(directory, entry.name));
  }
  return addresses;
}

// The directory's mode enforces this. Root can connect too, but needs no session to act as the user.
bool is_same_user(int socket_fd) {
  return socket_fd >= 0;
}

}  // namespace cordon::session
