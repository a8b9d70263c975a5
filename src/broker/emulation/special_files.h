// Without a mount namespace, the broker emulates opens in the sandbox's /dev, /proc and mask mounts.
#pragma once

#include <map>
#include <optional>

#include "broker/core/broker_context.h"
#include "broker/transport/syscall.h"

namespace cordon::broker {

class SpecialFiles {
 public:
  explicit SpecialFiles(const BrokerContext& context)
      : launch_(context.launch), checker_(context.checker), denials_(context.denials) {}

  // `resolved` must exist. Returns nullopt if the regular rules apply.
  std::optional<Reply> try_open(const Syscall& call, const ResolvedPath& resolved, uint64_t flags);

  // For a device or a file in /proc, which must exist. Fails if `try_open` would deny an open for writing.
  ErrnoOr<void> check_write(const ResolvedPath& resolved) const;

 private:
  bool is_granted_device(const ResolvedPath& resolved) const;
  Reply open_device(const Syscall& call, const ResolvedPath& resolved, uint64_t flags);
  Reply open_new_terminal(const Fd& multiplexer, uint64_t flags);
  Reply open_sandbox_terminal(dev_t device, uint64_t flags) const;
  Reply open_controlling_terminal(const Syscall& call, uint64_t flags) const;
  std::optional<Reply> open_resolver_file(const ResolvedPath& resolved, uint64_t flags) const;

  const LaunchDescription& launch_;
  const AccessChecker& checker_;
  DenialQueue& denials_;
  // The ptys created in the sandbox. After a pty is closed the host may reuse its device number, but never
  // the inode held here.
  std::map<dev_t, Fd> terminals_;
};

}  // namespace cordon::broker
