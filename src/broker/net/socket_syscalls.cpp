#include "broker/net/socket_syscalls.h"

#include <linux/net.h>
#include <sys/un.h>

#include <algorithm>
#include <cstring>

#include "base/error.h"
#include "base/files.h"
#include "base/paths.h"
#include "policy/net/ssh_key_use.h"
#include "protocol/sandbox.h"
#include "seccomp/continue_rules.h"

namespace cordon::broker {
namespace {

// Returns true if the kernel may perform a connect, because Landlock enforces the policy whichever address
// the kernel reads.
bool can_kernel_connect(const LaunchDescription& launch) {
  // Landlock cannot express exceptions within a socket grant.
  static const bool kMustBlockWslInterop =
      !launch.policy.unix_sockets.allows().empty() && might_exist(kWslInteropDirectory);
  return can_continue_connect(launch.mode) && !kMustBlockWslInterop;
}

// Returns an empty string unless `address` is a filesystem path.
std::string get_socket_path(const SocketAddress& address) {
  if (address.family() != AF_UNIX || address.size <= kPathOffset || address.size > sizeof(sockaddr_un))
    return "";
  const char* path = reinterpret_cast<const char*>(address.get()) + kPathOffset;
  return {path, strnlen(path, address.size - kPathOffset)};
}

// Runs `operation` on a worker thread, with the broker's duplicate of the calling thread's socket.
Reply run_on_socket_async(const Syscall& call, std::function<ErrnoOr<void>(int)> operation) {
  ErrnoOr<Fd> duplicate = call.caller->duplicate_fd(call.get_int_argument(0));
  RETURN_IF_ERROR(duplicate);
  auto socket = std::make_shared<Fd>(std::move(*duplicate));
  return call.run_async([socket, work = std::move(operation)] {
    const Fd owned_socket = std::move(*socket);  // The caller's close must drop the last reference.
    return Reply(work(owned_socket.get()));
  });
}

// Replaces the calling thread's socket with one end of a socket pair, so that no launch has the cost of
// creating a listener.
Reply connect_to_ssh_filter(const Syscall& call, const ChannelToSupervisor& supervisor) {
  const ErrnoOr<RemoteFd> unconnected = call.caller->get_remote_fd(call.get_int_argument(0));
  if (has_errno(unconnected, EBADF)) return Errno(EBADF);
  std::array<int, 2> ends{};
  check_syscall(socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()), "connect to the SSH agent");
  const Fd client_end(ends[0]);
  const Fd filter_end(ends[1]);
  if (unconnected) fcntl(client_end.get(), F_SETFL, unconnected->flags);
  if (call.get_int_argument(0) < 0 || !call.inject_fd(client_end, call.get_int_argument(0), true))
    return Errno(EBADF);
  if (!supervisor.send(message::SshClient{call.caller->get_command(), attach_fd(filter_end)}))
    return Errno(ECONNREFUSED);
  return Reply::success();
}

// A datagram socket could address a host socket. SOCK_SEQPACKET also preserves message boundaries, and
// reaches only its peer.
Reply emulate_datagram_socketpair(const Syscall& call) {
  std::array<int, 2> fds{-1, -1};
  RETURN_IF_ERROR(call.caller->write_memory(call.arguments[1], fds.data(), sizeof fds));
  check_syscall(
      socketpair(AF_UNIX, SOCK_SEQPACKET | (call.get_int_argument(0) & SOCK_NONBLOCK), 0, fds.data()),
      "create a socket pair");
  const std::array ends{Fd(fds[0]), Fd(fds[1])};
  for (size_t index = 0; index < ends.size(); ++index) {
    const ErrnoOr<int> fd_number =
        call.inject_fd(ends.at(index), -1, (call.get_int_argument(0) & SOCK_CLOEXEC) != 0);
    RETURN_IF_ERROR(fd_number);
    fds.at(index) = *fd_number;
  }
  return call.caller->write_memory(call.arguments[1], fds.data(), sizeof fds);
}

}  // namespace

SocketSyscallHandler::SocketSyscallHandler(const SyscallContext& context,
                                           const ChannelToSupervisor& supervisor, Fd proxy_channel)
    : context_(context),
      supervisor_(supervisor),
      network_(context.launch.mode.has_namespaces() ? nullptr : std::make_unique<NetworkEmulation>()),
      inet_handler_(context.launch.policy, std::move(proxy_channel), network_.get()) {
  if (network_)
    host_network_handler_.emplace(*network_, inet_handler_,
                                  std::string(get_basename(context.launch.policy.host_paths.temp)));
}

Reply SocketSyscallHandler::handle_syscall(const Syscall& call) {
  if (call.operation == Operation::make_pair) return emulate_datagram_socketpair(call);
  if (call.operation == Operation::make_socket) return network_->sockets.create_socket(call);
  if (call.operation == Operation::listen) return host_network_handler_->handle_listen(call);
  if (call.operation == Operation::get_socket_name) return host_network_handler_->handle_getsockname(call);
  if (call.operation == Operation::socket_call) {
    std::array<uint32_t, 3> words{};
    RETURN_IF_ERROR(call.caller->read_memory(call.arguments[1], words.data(), sizeof words));
    Syscall unpacked_call = call;
    unpacked_call.operation = call.get_int_argument(0) == SYS_BIND ? Operation::bind : Operation::connect;
    std::ranges::copy(words, unpacked_call.arguments.begin());
    if (call.get_int_argument(0) < SYS_SOCKET) return Errno(EINVAL);
    return call.get_int_argument(0) == SYS_SOCKET ? create_socket(unpacked_call)
                                                  : handle_syscall(unpacked_call);
  }
  SocketAddress address;
  address.size = call.get_int_argument(2);
  if (address.size > sizeof(sockaddr_storage)) return Errno(EINVAL);
  RETURN_IF_ERROR(call.caller->read_memory(call.arguments[1], address.get(), address.size));
  if (call.operation == Operation::connect) return handle_connect(call, address);
  const bool has_path = !get_socket_path(address).empty();
  if (!has_path && host_network_handler_) return host_network_handler_->handle_bind(call, address);
  // All other addresses are in the sandbox's network namespace.
  if (!has_path && can_continue_bind(context_.launch.mode)) return Reply::proceed();
  const ErrnoOr<Fd> socket =
      network_ ? network_->sockets.find_socket(call) : call.caller->duplicate_fd(call.get_int_argument(0));
  RETURN_IF_ERROR(socket);
  if (has_path) return bind_to_path(call, *socket, address);
  return to_errno_or(::bind(socket->get(), address.get(), address.size));
}

// socketcall passes the address family in memory, where the seccomp filter cannot check it.
Reply SocketSyscallHandler::create_socket(const Syscall& call) const {
  const int family = call.get_int_argument(0);
  const int type = call.get_int_argument(1) & ~(SOCK_CLOEXEC | SOCK_NONBLOCK);
  if (family > AF_NETLINK) return Errno(EAFNOSUPPORT);
  // Landlock treats a socket that the broker created as a host socket, and could not restrict its datagrams.
  if (family == AF_UNIX && type != SOCK_STREAM && type != SOCK_SEQPACKET) return Errno(EACCES);
  Fd new_socket(socket(family, call.get_int_argument(1), call.get_int_argument(2)));
  if (!new_socket) return Errno(errno);
  return Reply::from_file(std::move(new_socket), call.arguments[1]);
}

void SocketSyscallHandler::record_sandbox_socket(const ResolvedPath& resolved) {
  if (sandbox_sockets_.size() >= prune_threshold_) {
    std::erase_if(sandbox_sockets_, [](const auto& entry) {
      struct stat status{};
      return fstat(entry.second.get(), &status) != 0 || status.st_nlink == 0;
    });
    prune_threshold_ = 2 * sandbox_sockets_.size() + 1;
  }
  ErrnoOr<Fd> file = resolved.open_path_fd();
  struct stat status{};
  if (file && fstat(file->get(), &status) == 0)
    sandbox_sockets_[{status.st_dev, status.st_ino}] = std::move(*file);
}

Reply SocketSyscallHandler::bind_to_path(const Syscall& call, const Fd& socket,
                                         const SocketAddress& address) {
  const BrokerLock lock = context_.acquire_lock(BrokerLock::Mode::exclusive);
  // An absolute path needs no working directory.
  const Fd working_directory = call.caller->open_directory(AT_FDCWD).value_or(Fd());
  const auto resolved = context_.resolver.resolve_path(*call.caller, AT_FDCWD, get_socket_path(address), {});
  RETURN_IF_ERROR(resolved);
  RETURN_IF_ERROR(resolved->check_absent(EADDRINUSE));
  if (resolved->has_trailing_slash) return Errno(ENOENT);
  RETURN_IF_ERROR(
      context_.denials.deny_if_set(resolved->path, context_.check_new_entry(*resolved, FileChange::write)));
  context_.journal.record_creation(*resolved);

  // A socket stores its path exactly as passed to bind, and servers give that path to their clients. The
  // kernel therefore gets the original path if it resolves to the same entry for the broker; under the broker
  // lock, nothing can redirect it.
  umask(call.caller->get_state().umask);
  const auto resolved_by_broker =
      context_.resolver.resolve_as_broker(*call.caller, working_directory, get_socket_path(address));
  const bool uses_original_path = resolved_by_broker && !resolved_by_broker->has_proc_symlink &&
                                  resolved_by_broker->path == resolved->path;
  const SocketAddress bind_address =
      make_unix_address(uses_original_path ? get_socket_path(address) : resolved->component);
  if (fchdir((uses_original_path ? working_directory : resolved->dir_fd).get()) != 0 ||
      ::bind(socket.get(), bind_address.get(), bind_address.size) != 0) {
    return Errno(errno);
  }
  record_sandbox_socket(*resolved);
  return Reply::success();
}

bool SocketSyscallHandler::can_connect(const ResolvedPath& resolved) const {
  return sandbox_sockets_.contains({resolved.get_status()->st_dev, resolved.get_status()->st_ino}) ||
         context_.launch.policy.unix_sockets.check_connect(resolved.path).allowed;
}

Reply SocketSyscallHandler::connect_by_path(const Syscall& call, const std::string& path) {
  if (path == kSshFilterPath) return connect_to_ssh_filter(call, supervisor_);
  auto resolved =
      context_.resolver.resolve_path(*call.caller, AT_FDCWD, path, {LookupOptions::LastComponent::follow});
  if (!resolved || !resolved->get_status() ||
      !sandbox_sockets_.contains({resolved->get_status()->st_dev, resolved->get_status()->st_ino})) {
    if (auto host_socket = context_.private_entries.find_host_socket(resolved ? resolved->path : path))
      resolved = std::move(*host_socket);
  }
  RETURN_IF_ERROR(resolved);
  ErrnoOr<Fd> path_fd = resolved->open_path_fd();
  RETURN_IF_ERROR(path_fd);
  auto file = std::make_shared<Fd>(std::move(*path_fd));
  struct stat status{};
  if (fstat(file->get(), &status) != 0) return Errno(errno);
  if (!S_ISSOCK(status.st_mode)) return Errno(ECONNREFUSED);

  const bool is_sandbox_socket = sandbox_sockets_.contains({status.st_dev, status.st_ino});
  const Policy& policy = context_.launch.policy;
  if (AccessDecision decision = policy.unix_sockets.check_connect(resolved->path);
      !is_sandbox_socket && !decision.allowed) {
    return context_.denials.deny(Access::connect, resolved->path, std::move(decision));
  }
  const SocketAddress proc_fd_address = make_unix_address(get_proc_fd_path(*file));
  if (host_network_handler_) {
    ErrnoOr<Fd> socket = network_->sockets.find_socket(call);
    RETURN_IF_ERROR(socket);
    return host_network_handler_->connect_unchecked(call, std::move(*socket), proc_fd_address,
                                                    std::move(*file));
  }
  // If the kernel performs the connect, the server sees the caller's PID instead of the broker's.
  if (can_kernel_connect(context_.launch) && is_sandbox_socket && !call.is_32_bit) return Reply::proceed();
  return run_on_socket_async(call, [file, proc_fd_address](int socket) {
    return to_errno_or(::connect(socket, proc_fd_address.get(), proc_fd_address.size));
  });
}

Reply SocketSyscallHandler::handle_connect(const Syscall& call, const SocketAddress& address) {
  if (const std::string path = get_socket_path(address); !path.empty()) return connect_by_path(call, path);
  if (host_network_handler_) return host_network_handler_->handle_connect(call, address);
  if (auto reply = inet_handler_.handle_connect(call, address)) return std::move(*reply);
  if (can_kernel_connect(context_.launch)) return Reply::proceed();
  return run_on_socket_async(
      call, [address](int socket) { return to_errno_or(::connect(socket, address.get(), address.size)); });
}

}  // namespace cordon::broker
