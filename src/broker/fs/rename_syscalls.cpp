// Handles rename, which may neither move a file out of a rule's scope nor bring an unchecked file into it.
#include <algorithm>
#include <cstdio>

#include "base/dac_read_search.h"
#include "base/error.h"
#include "base/files.h"
#include "base/paths.h"
#include "broker/fs/file_syscalls.h"

namespace cordon::broker {
namespace {

constexpr long kMaxMovedTreeDepth = 1000;

// Checks one direction of a rename.
class RenameCheck {
 public:
  RenameCheck(const SyscallContext& context, const ResolvedPath& from, const ResolvedPath& to)
      : context_(context),
        checker_(context.checker),
        denials_(context.denials),
        git_(context.git),
        from_(from),
        to_(to) {}

  ErrnoOr<void> check_source() {
    RETURN_IF_ERROR(denials_.deny_if_set(from_.path, checker_.find_deny_reason(from_, FileChange::remove)));
    if (!checker_.rules().contains_writable_root(from_.path)) return {};
    return deny(from_.path, RuleId::move_writable_root,
                "the sandbox's rules depend on the path of this directory");
  }

  std::optional<DenyReason> check_destination() {
    // Renaming over a file removes that file.
    auto deny_reason = to_.get_status() ? checker_.find_deny_reason(to_, FileChange::remove) : std::nullopt;
    if (deny_reason && !git_.can_validate_rename(*deny_reason)) {
      if (auto creation_deny_reason = checker_.find_deny_reason(to_, get_change());
          creation_deny_reason && git_.can_validate_rename(*creation_deny_reason))
        return creation_deny_reason;
      return deny_reason;
    }
    return context_.check_new_entry(to_, get_change());
  }

  ErrnoOr<void> check_contents() {
    if (checker_.rules().is_disabled()) return {};
    RETURN_IF_ERROR(git_.sanitize_moved_content(from_, to_));
    if (!is_directory()) return {};
    const WritableRoot* root = checker_.rules().find_writable_root(to_.path);
    has_same_rules_ = root == checker_.rules().find_writable_root(from_.path) &&
                      !checker_.rules().has_rules_below(from_.path, checker_.filesystem()) &&
                      !checker_.rules().has_rules_below(to_.path, checker_.filesystem());
    if (has_same_rules_ &&
        (checker_.is_private_ephemeral_root(root) || checker_.filesystem().can_skip_move_scan(from_.path)))
      return {};
    const ScopedDacReadSearch read_capability;  // A rename needs no permission on the directory's contents.
    return check_directory(get_or_throw(from_.open_path_fd(), "open", from_.path), "");
  }

  void record_completion(bool was_created_by_command) {
    if (!is_directory()) return;
    checker_.filesystem().on_directory_removed(to_.path);
    if (was_created_by_command) checker_.filesystem().on_directory_created(to_.path);
  }

  bool is_directory() const { return S_ISDIR(from_.get_status()->st_mode); }

 private:
  FileChange get_change() const { return get_creation_change(from_.get_status()->st_mode); }

  ErrnoOr<void> check_entry(const std::string& relative_path, mode_t type) {
    const std::string old_path = join_path(from_.path, relative_path);
    const std::string new_path = join_path(to_.path, relative_path);
    RETURN_IF_ERROR(denials_.deny_if_set(old_path, checker_.find_deny_reason(old_path, FileChange::remove)));
    // An undo's exemption is for a saved version, not for whatever a moved directory contains.
    auto deny_reason =
        checker_.find_deny_reason(new_path, get_creation_change(type), AccessChecker::Exemptions::ignore);
    // An entry that is protected at any location may move with the directory that owns it. Skills may not, if
    // no rule prevented writes to them at `old_path`.
    const bool moves_with_parent = deny_reason && is_within(deny_reason->owner_directory, to_.path) &&
                                   (deny_reason->optional_skills.empty() ||
                                    checker_.find_deny_reason(old_path, get_creation_change(type)));
    if (deny_reason && !moves_with_parent) return denials_.deny(new_path, std::move(*deny_reason));
    return git_.check_moved_entry(from_.path, to_.path, relative_path, type);
  }

  Errno deny(const std::string& path, RuleId id, const char* rule) {
    return denials_.deny(Access::write, path, make_protected_decision(id, rule));
  }

  ErrnoOr<void> check_directory(const Fd& directory, const std::string& relative_path) {
    if (std::ranges::count(relative_path, '/') >= kMaxMovedTreeDepth)
      return deny(from_.path, RuleId::move_too_deep, "it is more than 1,000 directories deep");
    struct stat status{};
    check_syscall(fstat(check_syscall(directory.get(), "open a renamed directory"), &status),
                  "stat a renamed directory");
    if (faccessat(directory.get(), "", R_OK | X_OK, AT_EMPTY_PATH | AT_EACCESS) != 0) {
      // If another user owns the directory, the command cannot have created anything in it.
      if (has_same_rules_ && status.st_uid != geteuid()) return {};
      return deny(join_path(from_.path, relative_path), RuleId::unlistable_directory,
                  "a directory that cannot be listed may contain a protected name");
    }
    for (const DirectoryEntry& entry : list_directory(".", directory.get())) {
      const std::string path = join_path(relative_path, entry.name);
      RETURN_IF_ERROR(check_entry(path, entry.type));
      if (!has_same_rules_) git_.record_moved_entry(directory, entry);
      if (entry.type != S_IFDIR) continue;
      RETURN_IF_ERROR(check_directory(open_no_symlinks(directory.get(), entry.name, O_PATH), path));
    }
    return {};
  }

  const SyscallContext& context_;
  AccessChecker& checker_;
  DenialQueue& denials_;
  GitDelegate& git_;
  const ResolvedPath& from_;
  const ResolvedPath& to_;
  bool has_same_rules_ = false;  // No rule is specific to the source or the destination.
};

// Fails as the kernel would before any permission check.
ErrnoOr<void> predict_rename_failure(const ResolvedPath& from, const ResolvedPath& to, unsigned flags) {
  const bool can_replace = (flags & RENAME_NOREPLACE) == 0;
  if (!is_on_same_mount(from, to)) return Errno(EXDEV);
  if (from.is_dot_or_dot_dot()) return Errno(EBUSY);
  if (to.is_dot_or_dot_dot()) return Errno(can_replace ? EBUSY : EEXIST);
  RETURN_IF_ERROR(from.get_status());
  const auto& status = to.get_status();
  if (status && !can_replace) return Errno(EEXIST);
  if (!status && (status.error() != ENOENT || (flags & RENAME_EXCHANGE) != 0)) return Errno(status.error());
  return {};
}

ErrnoOr<void> check_exchange(const SyscallContext& context, const Syscall& call, const ResolvedPath& first,
                             const ResolvedPath& second) {
  for (const auto& [from, to] : {std::pair(&first, &second), std::pair(&second, &first)}) {
    RenameCheck rename_check(context, *from, *to);
    RETURN_IF_ERROR(rename_check.check_source());
    RETURN_IF_ERROR(context.denials.deny_if_set(to->path, rename_check.check_destination()));
    RETURN_IF_ERROR(context.git.check_exchange(call, *from, *to));
    RETURN_IF_ERROR(rename_check.check_contents());
  }
  return {};
}

// Installers write a file under a temporary name in its final directory.
bool try_omit_renamed_skill(const SyscallContext& context, const Syscall& call, const ResolvedPath& from,
                            const ResolvedPath& to, const DenyReason& deny_reason) {
  return is_placeholder(from) && get_parent_directory(from.path) == get_parent_directory(to.path) &&
         is_below(from.path, deny_reason.optional_skills) && context.try_omit_skill(call, to, deny_reason);
}

Reply check_and_rename(const SyscallContext& context, const Syscall& call, const ResolvedPath& from,
                       const ResolvedPath& to, unsigned flags) {
  AccessChecker& checker = context.checker;
  RenameCheck rename_check(context, from, to);
  RETURN_IF_ERROR(context.git.begin_rename(from));
  if (flags == RENAME_EXCHANGE) {
    RETURN_IF_ERROR(check_exchange(context, call, from, to));
  } else if (from.path != to.path) {
    RETURN_IF_ERROR(rename_check.check_source());
    if (auto deny_reason = rename_check.check_destination();
        deny_reason && !try_omit_renamed_skill(context, call, from, to, *deny_reason)) {
      if (context.git.can_validate_rename(*deny_reason)) return context.git.rename_validated(from, to);
      return context.denials.deny(to.path, std::move(*deny_reason));
    }
    RETURN_IF_ERROR(context.git.check_rename(call, from, to));
    RETURN_IF_ERROR(rename_check.check_contents());
    context.git.prepare_rename(call, from, to);
  }

  const bool was_created_by_command = checker.filesystem().is_created_by_command(from.path);
  const bool target_was_created_by_command = checker.filesystem().is_created_by_command(to.path);
  if (flags != RENAME_EXCHANGE) context.record_inode_change(to, SyscallContext::InodeChange::link_count);
  RETURN_IF_ERROR(context.journal.rename_entry(from, to, flags == RENAME_EXCHANGE, [&] {
    return to_errno_or(renameat2(from.dir_fd.get(), from.get_original_component().c_str(), to.dir_fd.get(),
                                 to.get_original_component().c_str(), flags));
  }));
  if (rename_check.is_directory()) checker.filesystem().on_directory_removed(from.path);
  rename_check.record_completion(was_created_by_command);
  if (flags == RENAME_EXCHANGE)
    RenameCheck(context, to, from).record_completion(target_was_created_by_command);
  return Reply::success();
}

}  // namespace

Reply handle_rename(const SyscallContext& context, const Syscall& call) {
  const auto flags = static_cast<unsigned>(call.arguments[4]);
  // RENAME_WHITEOUT would create a device node at the old path.
  if (flags != 0 && flags != RENAME_NOREPLACE && flags != RENAME_EXCHANGE) return Errno(EINVAL);
  const BrokerLock lock = context.acquire_lock(BrokerLock::Mode::exclusive);
  ErrnoOr<ResolvedPath> from = context.resolver.resolve_path(call, 0, {});
  RETURN_IF_ERROR(from);
  const ErrnoOr<ResolvedPath> to = context.resolver.resolve_path(call, 2, {});
  if (to && flags != RENAME_EXCHANGE) context.private_entries.prepare_rename(*from, *to);
  if (const ErrnoOr<void> prediction = to ? predict_rename_failure(*from, *to, flags) : Errno(to.error());
      !prediction) {
    // The kernel looks up both directories first.
    RETURN_IF_ERROR(from->check_directory_lookup());
    if (to) RETURN_IF_ERROR(to->check_directory_lookup());
    return prediction;
  }
  return check_and_rename(context, call, *from, *to, flags);
}

}  // namespace cordon::broker
