// Git's rules in the broker: owns their state, and applies them at each point that `GitDelegate` defines. The
// methods for open are in protection_on_open.cpp, and those for rename and link in protection_on_rename.cpp.
#pragma once

#include "broker/fs/syscall_context.h"
#include "broker/git/checkout_transaction.h"
#include "broker/git/history_protection.h"
#include "broker/git/lfs_hooks.h"

namespace cordon::broker {

struct GitHandles {
  const ChannelToSupervisor& supervisor;
  SharedFlags& flags;
  FlushThread& flush_thread;
};

// Must live until the broker process exits.
class GitProtection final : public GitDelegate {
 public:
  GitProtection(const BrokerContext& context, OmittedSkills& omitted_skills, const GitHandles& handles);

  // For the broker's event loop.

  // Runs `handler` for `call` after any deferred change that is ready, and again if a repository must first
  // be registered with the provenance service.
  template <typename Handler>
  Reply run_with_registration_retry(const Syscall& call, const Handler& handler) {
    deferred_writes_.finish_before_syscall(call);
    for (;;) {
      try {
        return handler();
      } catch (const RepositoryNotRegistered&) {
        register_pending_repository();
      }
    }
  }
  // Calls handle_rename, between checks that cannot run under the broker lock.
  Reply handle_rename_with_commit_checks(const SyscallContext& syscall_context, const Syscall& call);
  Reply handle_staged_file_close(const Syscall& call) { return deferred_writes_.handle_close(call); }
  void finish_due_changes() { deferred_writes_.finish_due_changes(); }
  int get_poll_timeout_ms() const { return deferred_writes_.get_poll_timeout_ms(); }
  // Completes the deferred work of all commands except `running_commands`. Must also be called before the
  // broker exits.
  void flush_ended_commands(const CommandIds& running_commands);

  // GitDelegate.

  bool could_create_repository(std::string_view name) const override;
  std::optional<DenyReason> check_new_entry(const ResolvedPath& resolved) override;
  bool can_omit_skills(const Syscall& call, std::string_view skills_directory) override;
  bool is_logically_removed(const std::string& path) const override;
  bool is_routine_read(const Syscall& call, const ResolvedPath& resolved) const override;
  ErrnoOr<ContentFilter> check_write(const OpenRequest& request, const ResolvedPath& resolved) override;
  bool has_write_checks(const std::string& path) override;
  Reply open_through_filter(OpenRequest& request, const ResolvedPath& resolved,
                            ContentFilter filter) override;
  Fd open_substitute(const Syscall& call, const ResolvedPath& resolved) override;
  std::optional<Reply> try_create_file(OpenRequest& request, const ResolvedPath& resolved,
                                       const std::optional<DenyReason>& deny_reason) override;
  std::optional<Reply> try_check_out(const OpenRequest& request, const ResolvedPath& resolved,
                                     const DenyReason& deny_reason, std::optional<BrokerLock>& lock) override;
  std::optional<Reply> try_open_validated(const OpenRequest& request, const ResolvedPath& resolved,
                                          const DenyReason& deny_reason) override;
  bool is_symlink_probe(const ResolvedPath& resolved, std::string_view target) const override;
  void record_creation_attempt(const Syscall& call, const ResolvedPath& resolved) override;
  bool can_create_checkout_directory(const Syscall& call, const ResolvedPath& resolved) override;
  bool can_create_hooks_directory(const Syscall& call, const ResolvedPath& resolved,
                                  const DenyReason& deny_reason) override;
  void record_omitted_entry(const Syscall& call, const ResolvedPath& resolved,
                            std::optional<BrokerLock>& lock) override;
  void record_denied_entry(const Syscall& call, const ResolvedPath& resolved, DenyReason& deny_reason,
                           std::optional<BrokerLock>& lock) override;
  bool can_remove_protected(const Syscall& call, const ResolvedPath& resolved, int flags) override;
  std::optional<Reply> try_remove(const Syscall& call, const ResolvedPath& resolved, int flags,
                                  std::optional<DenyReason> deny_reason,
                                  std::optional<BrokerLock>& lock) override;
  bool try_defer_directory_removal(const Syscall& call, const ResolvedPath& resolved) override;
  ErrnoOr<void> begin_rename(const ResolvedPath& from) override;
  bool can_validate_rename(const DenyReason& deny_reason) const override;
  ErrnoOr<void> rename_validated(const ResolvedPath& from, const ResolvedPath& to) override;
  ErrnoOr<void> check_rename(const Syscall& call, const ResolvedPath& from, const ResolvedPath& to) override;
  ErrnoOr<void> check_exchange(const Syscall& call, const ResolvedPath& from,
                               const ResolvedPath& to) override;
  ErrnoOr<void> sanitize_moved_content(const ResolvedPath& from, const ResolvedPath& to) override;
  ErrnoOr<void> check_moved_entry(const std::string& from, const std::string& to,
                                  const std::string& relative_path, mode_t type) override;
  void record_moved_entry(const Fd& directory, const DirectoryEntry& entry) override;
  void prepare_rename(const Syscall& call, const ResolvedPath& from, const ResolvedPath& to) override;
  ErrnoOr<void> check_link(const Syscall& call, const ResolvedPath& from, const ResolvedPath& to) override;
  bool can_replace_protected(const Syscall& call, const std::string& path,
                             const DenyReason& deny_reason) override;
  bool can_change_attributes(const Syscall& call, const DenyReason& deny_reason,
                             const struct stat& status) const override;
  ErrnoOr<void> check_truncation(const Syscall& call, const ResolvedPath& resolved) override;

 private:
  void register_pending_repository();
  std::optional<Reply> create_allowed_file(OpenRequest& request, const ResolvedPath& resolved);
  Reply create_git_config(OpenRequest& request, const ResolvedPath& resolved);

  GitContext context_;  // Refers to the members below.
  ProvenanceClient provenance_client_;
  RefMonitor ref_monitor_;
  RemovedFiles removed_files_;
  DeferredWrites deferred_writes_;
  IndexRewriter index_rewriter_;
  CheckoutTransaction checkout_;
  HistoryProtection history_protection_;
  LfsHooks lfs_hooks_;
};

}  // namespace cordon::broker
