// Owns the broker's handlers and their state, and routes each trapped syscall to its handler.
#pragma once

#include <mutex>
#include <optional>

#include "broker/broker.h"
#include "broker/emulation/ipc_syscalls.h"
#include "broker/emulation/mount_emulation.h"
#include "broker/fs/case_folding_check.h"
#include "broker/fs/lazy_mount_trigger.h"
#include "broker/git/git_protection.h"
#include "broker/net/socket_syscalls.h"

namespace cordon::broker {

// A handler may start a thread that uses this object, which must then live until the process exits.
class SyscallDispatcher {
 public:
  // Takes `handles.proxy`. `mutex` must be held during every call of a method.
  SyscallDispatcher(const LaunchDescription& launch, BrokerHandles& handles, std::mutex& mutex);

  // Performs or denies `call`, and sends the resulting denials to the supervisor. If it throws, `call` must
  // fail.
  Reply handle_syscall(const Syscall& call);

  // Call before a syscall that begins a session's next command.
  void on_command_started() { checker_.filesystem().on_command_started(); }

  // Call before the broker exits.
  void flush_deferred_work() { git_.flush_ended_commands({}); }

 private:
  Reply dispatch_syscall(const Syscall& call);

  const ChannelToSupervisor& supervisor_;
  AccessChecker checker_;
  CurrentCaller current_caller_;
  DenialQueue denials_;
  CleanupRequests cleanup_;
  FlushThread flush_thread_;
  ChangeJournal journal_;
  BrokerContext shared_context_;
  LazyMountTrigger mount_trigger_;
  PrivateEntries private_entries_;
  PathResolver resolver_;
  CaseFoldingCheck case_folding_check_;
  OmittedSkills omitted_skills_;
  GitProtection git_;
  HardLinks hard_links_;
  SyscallContext context_;
  SocketSyscallHandler socket_handler_;
  IpcSyscallHandler ipc_handler_;
  std::optional<MountEmulation> mount_emulation_;
  std::optional<SpecialFiles> special_files_;
};

}  // namespace cordon::broker
