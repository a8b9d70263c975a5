#include "broker/emulation/port_map.h"

#include <netinet/in.h>
#include <sys/epoll.h>

#include <algorithm>
#include <climits>

#include "base/error.h"
#include "base/files.h"
#include "base/format.h"
#include "protocol/sandbox_addresses.h"

namespace cordon::broker {

SocketAddress get_local_address(const Fd& socket) {
  SocketAddress address;
  getsockname(socket.get(), address.get(), &address.size);
  return address;
}

bool PortMap::Entry::accepts_address(const Address& address) const {
  const Address bound_address = requested_address.address();
  if (!bound_address.is_unspecified()) return bound_address == address;
  return address.is_v4() ? accepts_ipv4 : !bound_address.is_v4();
}

bool PortMap::Entry::is_open() const {
  return read_file(format_text("/proc/self/fdinfo/{}", epoll_fd.get())).value_or("").contains("\ntfd:");
}

// A socket that was shut down reports EPOLLHUP, and has released its port to the host.
bool PortMap::Entry::is_listening() const {
  epoll_event event{};
  return real_port != 0 && epoll_wait(epoll_fd.get(), &event, 1, 0) == 0 && is_open();
}

PortMap::Entry PortMap::make_entry(const Fd& socket, const SocketAddress& requested_address) {
  Entry entry{requested_address,
              Fd(check_syscall(epoll_create1(EPOLL_CLOEXEC), "create an epoll instance for a socket"))};
  epoll_event hangup_only_event{};
  check_syscall(epoll_ctl(entry.epoll_fd.get(), EPOLL_CTL_ADD, socket.get(), &hangup_only_event),
                "add a socket to an epoll instance");
  entry.accepts_ipv4 =
      requested_address.family() == AF_INET || get_socket_option(socket, IPV6_V6ONLY, IPPROTO_IPV6) == 0;
  entry.shares_port = get_socket_option(socket, SO_REUSEPORT) == 1;
  return entry;
}

bool PortMap::is_address_in_use(const Entry& candidate, ino_t socket_inode) const {
  const uint16_t port = candidate.requested_address.port();
  return port == network::kProxyPort || std::ranges::any_of(entries_, [&](const auto& item) {
           const Entry& other = item.second;
           return item.first != socket_inode && other.real_port != 0 &&
                  other.requested_address.port() == port &&
                  (other.accepts_address(candidate.requested_address.address()) ||
                   candidate.accepts_address(other.requested_address.address())) &&
                  !(other.shares_port && candidate.shares_port) && other.is_listening();
         });
}

void PortMap::add_entry(const Fd& socket, Entry entry) {
  if (entries_.size() >= prune_threshold_) {
    std::erase_if(entries_, [](const auto& item) { return !item.second.is_open(); });
    prune_threshold_ = 2 * entries_.size() + 1;
  }
  entries_[get_socket_inode(socket)] = std::move(entry);
}

ErrnoOr<void> PortMap::bind_socket(const Fd& socket, const SocketAddress& requested_address) {
  const Address address = requested_address.address();
  if (!address.is_loopback() && !address.is_unspecified()) return Errno(EADDRNOTAVAIL);
  const SocketAddress real_address = SocketAddress::from_address(address, 0, requested_address.family());
  if (requested_address.port() == 0)
    return to_errno_or(::bind(socket.get(), real_address.get(), real_address.size));
  Entry entry = make_entry(
      socket, SocketAddress::from_address(address, requested_address.port(), requested_address.family()));
  const std::lock_guard lock(mutex_);
  if (get_socket_option(socket, SO_TYPE) == SOCK_STREAM && is_address_in_use(entry, get_socket_inode(socket)))
    return Errno(EADDRINUSE);
  if (::bind(socket.get(), real_address.get(), real_address.size) != 0) return Errno(errno);
  add_entry(socket, std::move(entry));
  return {};
}

ErrnoOr<void> PortMap::listen_on_socket(const Fd& socket) {
  const std::optional<SocketAddress> requested_address = find_requested_address(get_socket_inode(socket));
  const std::lock_guard lock(mutex_);
  if (requested_address &&
      is_address_in_use(make_entry(socket, *requested_address), get_socket_inode(socket)))
    return Errno(EADDRINUSE);
  if (::listen(socket.get(), INT_MAX) != 0) return Errno(errno);
  // The bound address must come from the kernel: other addresses on the same real port may belong to host
  // processes.
  const SocketAddress real_address = get_local_address(socket);
  Entry entry =
      make_entry(socket, SocketAddress::from_address(real_address.address(),
                                                     requested_address.value_or(real_address).port(),
                                                     real_address.family()));
  entry.real_port = real_address.port();
  add_entry(socket, std::move(entry));
  return {};
}

void PortMap::record_requested_address(const Fd& socket, const SocketAddress& requested_address) {
  const std::lock_guard lock(mutex_);
  add_entry(socket, make_entry(socket, requested_address));
}

std::optional<SocketAddress> PortMap::find_requested_address(ino_t socket_inode) {
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(socket_inode);
  return found == entries_.end() ? std::nullopt : std::optional(found->second.requested_address);
}

void PortMap::remove_socket(const Fd& socket) {
  remove_and_connect(socket, [] {});
}

std::optional<uint16_t> PortMap::find_real_port(const Address& address, uint16_t port) {
  const std::lock_guard lock(mutex_);
  for (const auto& [socket_inode, entry] : entries_) {
    if (entry.real_port != 0 && entry.requested_address.port() == port && entry.accepts_address(address) &&
        entry.is_listening())
      return entry.real_port;
  }
  return std::nullopt;
}

}  // namespace cordon::broker
