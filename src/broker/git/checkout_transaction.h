// When started from a subdirectory, git can write its index and part of the worktree, and it continues after
// a file that it cannot write. Its changes are therefore logged from the moment it locks the index, and
// rolled back if a change above the working directory is denied. Git then cannot commit the index either, and
// stops before it moves HEAD.
#pragma once

#include "broker/git/git_context.h"

namespace cordon::broker {

class CheckoutTransaction {
 public:
  explicit CheckoutTransaction(const GitContext& context);

  // Call before the calling thread creates or removes `resolved`.
  void record_change(const Syscall& call, const ResolvedPath& resolved);

  // For a change that `deny_reason` denies. If that aborts a transaction, sets the remedy in `deny_reason`
  // and returns true.
  bool try_abort(const Syscall& call, const ResolvedPath& resolved, DenyReason& deny_reason);

  // Call under the broker lock before `resolved` is renamed or removed. If that would commit a failed
  // transaction, rolls it back and returns false.
  bool try_commit(const ResolvedPath& resolved);

  // Git may be killed between a denial and its release of the index lock. Acquires the broker lock.
  void roll_back_if_abandoned(const CommandIds& running_commands);

 private:
  struct OldState {
    std::string path;
    std::optional<struct stat> status;
    std::string symlink_target;
    off_t spill_offset = 0;
    bool was_protected = false;
  };

  bool is_owner(const Syscall& call) const { return owner_ && owner_->process() == call.caller->process(); }
  void roll_back();
  void restore_entry(const OldState& old_state);

  const GitContext& context_;
  AccessChecker& checker_;
  std::string index_lock_path_;  // Empty if the whole worktree is writable.
  std::shared_ptr<const CallingThread> owner_;
  bool has_failed_ = false;
  std::vector<OldState> undo_log_;
  Fd spill_file_;  // The concatenated contents of the old files.
};

}  // namespace cordon::broker
