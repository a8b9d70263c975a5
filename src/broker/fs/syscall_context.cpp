#include "broker/fs/syscall_context.h"

#include "base/dac_read_search.h"

namespace cordon::broker {

ErrnoOr<ResolvedPath> SyscallContext::resolve_for_creation(const Syscall& call, const std::string& path,
                                                           LookupOptions lookup,
                                                           std::optional<BrokerLock>& held_lock) const {
  held_lock.emplace(lock_file, BrokerLock::Mode::shared);
  ErrnoOr<ResolvedPath> resolved =
      resolver.resolve_path(*call.caller, call.get_int_argument(0), path, lookup);
  if (!resolved || !git.could_create_repository(resolved->component)) return resolved;
  // While a directory is validated as a new repository, no other sandbox may add entries to it.
  held_lock.emplace(lock_file, BrokerLock::Mode::exclusive);
  return resolver.resolve_path(*call.caller, call.get_int_argument(0), path, lookup);
}

ErrnoOr<void> SyscallContext::check_followed_symlinks(const ResolvedPath& resolved) const {
  for (const std::string& symlink_path : resolved.symlinks) {
    if (checker.rules().read_rules().is_symlink_to_allowed(symlink_path)) continue;
    RETURN_IF_ERROR(denials.deny_if_set(checker.find_read_denial(symlink_path)));
  }
  return {};
}

std::optional<DenyReason> SyscallContext::check_new_entry(const ResolvedPath& resolved,
                                                          FileChange change) const {
  if (auto deny_reason = checker.find_deny_reason(resolved, change)) return deny_reason;
  return git.check_new_entry(resolved);
}

void SyscallContext::record_inode_change(const ResolvedPath& resolved, InodeChange change) const {
  if (!journal.can_link_to_project(resolved.path) || !resolved.get_status()) return;
  const struct stat& status = *resolved.get_status();
  const bool is_content = change == InodeChange::content;
  if (is_content && !S_ISREG(status.st_mode)) return;
  const auto record_change = [&](const ResolvedPath& link) {
    is_content ? journal.record_write(link) : journal.record_attribute_change(link);
  };
  if (change != InodeChange::link_count) record_change(resolved);
  if (S_ISDIR(status.st_mode) || (status.st_nlink <= 1 && !has_other_hard_links(resolved))) return;
  // A write searches anyway. Package managers link and unlink too many files to search for each.
  const bool can_search = is_content || journal.tracks_hard_links(resolved.path);
  if (!can_search && change == InodeChange::link_count) return;
  const ScopedDacReadSearch search_capability;
  for (const std::string& path :
       can_search ? hard_links.find_link_paths(resolved.path, status) : hard_links.list_known_links(status))
    record_change(resolve_canonical_path(path));
}

bool SyscallContext::try_omit_skill(const Syscall& call, const ResolvedPath& resolved,
                                    const DenyReason& deny_reason) const {
  if (!omitted_skills.can_omit(call, resolved, deny_reason) ||
      !git.can_omit_skills(call, deny_reason.optional_skills))
    return false;
  omitted_skills.report_omission(std::string(deny_reason.optional_skills), *call.caller);
  return true;
}

}  // namespace cordon::broker
