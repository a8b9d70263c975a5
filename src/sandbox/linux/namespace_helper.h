// Creating namespaces and mounts takes much of a launch. A short-lived helper process therefore does so on
// another CPU: first what needs no policy, while the supervisor computes the plan, and then the `HomeTree`,
// while the supervisor forks init. The helper shares no memory with the supervisor, and returns its results
// as fds.
#pragma once

#include <sys/types.h>

#include <functional>
#include <vector>

#include "base/fd.h"
#include "protocol/namespace_helper.h"
#include "sandbox/linux/inherited_handles.h"

namespace cordon {

// The supervisor must be single-threaded.
class NamespaceHelper {
 public:
  NamespaceHelper();
  ~NamespaceHelper();
  NamespaceHelper(const NamespaceHelper&) = delete;
  NamespaceHelper& operator=(const NamespaceHelper&) = delete;

  // Throws as `start_init` would, if the helper has already failed.
  void throw_if_failed();

  // Blocks until the namespaces exist, and passes on `request`. Throws like `start_init`. Call only once.
  HelperMounts take_mounts(std::optional<namespace_helper::HomeTreeRequest> request);

  // Blocks until init has closed the result of `take_mounts`, and the helper has exited.
  void wait_for_exit();

  // Forks a child of the supervisor that runs `body` in the helper's namespaces and in a new PID namespace,
  // with all signals blocked. `body` must not return.
  pid_t start_init(const std::function<void()>& body);

  // The proxy's sockets in the new network namespace. Valid once init has started.
  std::vector<Fd> listeners;

 private:
  void receive_namespaces();

  namespace_helper::ChannelToHelper channel_;
  pid_t helper_pid_ = 0;
  pid_t intermediate_pid_ = 0;  // The process that forks init.
  std::vector<Fd> namespaces_;
  GenericMounts mounts_;
};

}  // namespace cordon
