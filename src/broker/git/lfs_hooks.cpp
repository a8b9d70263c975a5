#include "broker/git/lfs_hooks.h"

#include "base/error.h"
#include "base/files.h"
#include "base/paths.h"
#include "git/format/lfs.h"

namespace cordon::broker {
namespace {

bool is_git_lfs(const Syscall& call) {
  return call.caller->get_name() == "git-lfs";
}

void install_hook(const GitContext& context, const std::string& path, const Fd& staged_file, mode_t mode) {
  const std::string name(get_basename(path));
  const std::string text = read_all(staged_file.get(), path);
  if (!is_standard_lfs_hook(name, text))
    fail("git runs its hooks on the host, and this is not git-lfs's standard one");
  const BrokerLock lock = context.acquire_lock(BrokerLock::Mode::exclusive);
  const Fd directory =
      open_no_symlinks(AT_FDCWD, std::string(get_parent_directory(path)), O_PATH | O_DIRECTORY);
  const auto deny_reason = context.checker.find_deny_reason(path, FileChange::write);
  if (deny_reason && deny_reason->decision.rule_id != RuleId::git_hooks)
    throw Error(deny_reason->decision.rule);
  if (get_file_status(name, check_syscall(directory.get(), "open the directory of", path))) return;
  context.journal.record_write(path);
  replace_file(name, text, mode, directory.get());
}

}  // namespace

bool LfsHooks::is_writable_hook_path(const ResolvedPath& resolved, const DenyReason& deny_reason) const {
  return deny_reason.decision.rule_id == RuleId::git_hooks &&
         context_.checker.rules().find_writable_root(resolved.path) != nullptr;
}

std::optional<Reply> LfsHooks::open_hook(const Syscall& call, const ResolvedPath& resolved,
                                         const DenyReason& deny_reason, int flags, mode_t mode) {
  if (!is_lfs_hook_name(resolved.component) || resolved.get_status() || !is_git_lfs(call))
    return std::nullopt;
  std::optional<Reply> reply;
  if (is_writable_hook_path(resolved, deny_reason)) {
    reply = context_.deferred_writes.open_staged_file(
        call, resolved.path, context_.launch.policy.host_paths.temp, flags, 0600,
        [&context = context_, path = resolved.path, mode](const Fd& staged_file) {
          install_hook(context, path, staged_file, mode);
        });
  }
  if (!reply && resolved.component == "pre-push") process_without_hook_ = call.caller->process();
  return reply;
}

bool LfsHooks::can_create_directory(const Syscall& call, const ResolvedPath& resolved,
                                    const DenyReason& deny_reason) {
  if (!is_git_lfs(call)) return false;
  if (is_writable_hook_path(resolved, deny_reason)) return true;
  process_without_hook_ = call.caller->process();
  return false;
}

ErrnoOr<void> LfsHooks::check_new_object(const Syscall& call, const ResolvedPath& resolved) {
  if (call.caller->process() != process_without_hook_ || !resolved.path.contains("/lfs/objects/")) return {};
  return context_.denials.deny(
      Access::write, resolved.path,
      make_built_in_denial(RuleId::git_lfs_hook,
                           "git-lfs cannot install its pre-push hook, so a push would upload no objects",
                           "run `git lfs install` in the repository, outside the sandbox"));
}

}  // namespace cordon::broker
