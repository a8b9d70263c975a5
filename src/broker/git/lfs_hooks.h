// git-lfs installs its hooks whenever it runs, and ignores a failure. Without its pre-push hook, a push
// succeeds but uploads only pointer files. Its standard hooks may therefore be created, and if they cannot
// be, git-lfs may not store objects.
#pragma once

#include "broker/git/git_context.h"

namespace cordon::broker {

class LfsHooks {
 public:
  explicit LfsHooks(const GitContext& context) : context_(context) {}

  // For the creation of `resolved`, which `deny_reason` denies. Replies with a staged file if git-lfs may
  // install a hook there.
  std::optional<Reply> open_hook(const Syscall& call, const ResolvedPath& resolved,
                                 const DenyReason& deny_reason, int flags, mode_t mode);
  // Like open_hook, for a directory. Returns true if git-lfs may create it.
  bool can_create_directory(const Syscall& call, const ResolvedPath& resolved, const DenyReason& deny_reason);

  // Call before the calling thread creates or renames a file at `resolved`.
  ErrnoOr<void> check_new_object(const Syscall& call, const ResolvedPath& resolved);

 private:
  bool is_writable_hook_path(const ResolvedPath& resolved, const DenyReason& deny_reason) const;

  const GitContext& context_;
  pid_t process_without_hook_ = 0;
};

}  // namespace cordon::broker
