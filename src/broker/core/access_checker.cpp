#include "broker/core/access_checker.h"

#include "base/error.h"
#include "base/files.h"
#include "base/linux/procfs.h"
#include "base/paths.h"
#include "journal/restorable.h"

namespace cordon::broker {
namespace {

// Returns a zeroed struct if statx fails.
struct statx stat_identity(int dir_fd, const std::string& path) {
  struct statx status{};
  statx(dir_fd, path.c_str(), AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW,
        STATX_TYPE | STATX_INO | STATX_NLINK | STATX_MNT_ID, &status);
  return status;
}

bool is_same_inode(const struct statx& first, const struct statx& second) {
  return first.stx_ino == second.stx_ino && first.stx_dev_major == second.stx_dev_major &&
         first.stx_dev_minor == second.stx_dev_minor;
}

}  // namespace

bool AccessChecker::was_checked_at_open(const Fd& file) const {
  const struct statx status = stat_identity(file.get(), "");
  return S_ISREG(status.stx_mode) && writable_mounts_.contains(status.stx_mnt_id);
}

std::optional<DenyReason> AccessChecker::find_deny_reason(std::string_view path, FileChange change,
                                                          Exemptions exemptions) {
  // cordon renames such a file to a protected name without reading it again.
  if (undo_exemptions_ == nullptr && change != FileChange::remove && !rules().is_disabled() &&
      equals_ignoring_case(get_basename(path).substr(0, kTempFilePrefix.size()), kTempFilePrefix))
    return DenyReason{DenyReason::Kind::rule,
                      make_protected_decision(RuleId::cordon_file, "cordon's files are protected")};
  try {
    std::optional<DenyReason> reason = rules().find_deny_reason(path, change, filesystem_);
    // An undo restores the modes of directories last, when a restored git config may have protected them.
    const bool is_undo_of_mode =
        undo_exemptions_ != nullptr && change == FileChange::set_directory_attributes;
    if (reason && exemptions == Exemptions::apply && (is_exempt(path) || is_undo_of_mode) &&
        journal::is_restorable(*reason, rules(), path, change, filesystem_))
      return std::nullopt;
    return reason;
  } catch (const Error& error) {
    return DenyReason{DenyReason::Kind::rule, make_protected_decision(RuleId::check_failed, error.what())};
  }
}

std::optional<DenyReason> AccessChecker::find_deny_reason(const ResolvedPath& resolved, FileChange change) {
  return resolved.component.empty() ? find_deny_reason_for_fd(resolved, change)
                                    : find_deny_reason(resolved.path, change);
}

bool AccessChecker::is_protected(std::string_view path, FileChange change) try {
  return rules().find_deny_reason(path, change, filesystem_).has_value();
} catch (const Error&) {
  return false;
}

bool AccessChecker::can_install_trusted_version(std::string_view path, FileChange change) {
  try {
    return rules().accepts_trusted_version(path, change, filesystem_);
  } catch (const Error&) {
    return false;
  }
}

std::optional<DenyReason> AccessChecker::find_deny_reason_for_fd(const ResolvedPath& resolved,
                                                                 FileChange change) {
  const struct statx fd_status = stat_identity(resolved.dir_fd.get(), "");
  if (fd_status.stx_mask == 0) fail_errno("stat", resolved.path);
  // A pipe, or a fully unlinked file, has no path to protect.
  if (!resolved.path.starts_with('/') || fd_status.stx_nlink == 0) return std::nullopt;
  if (const struct statx path_status = stat_identity(AT_FDCWD, resolved.path);
      is_same_inode(fd_status, path_status)) {
    auto deny_reason = find_deny_reason(resolved.path, change);
    if (!deny_reason && path_status.stx_mnt_id == fd_status.stx_mnt_id)
      writable_mounts_.insert(fd_status.stx_mnt_id);
    return deny_reason;
  }
  const std::string_view path = resolved.path;
  const std::string_view original_path = remove_deleted_suffix(path);
  if (!trusts_unlinked_paths_ && path != original_path &&
      !grants_write_access(fcntl(resolved.dir_fd.get(), F_GETFL)))
    return DenyReason{
        DenyReason::Kind::rule,
        make_protected_decision(RuleId::relinked_file,
                                "the file is now linked at another path, which may be protected")};
  // Either `path` was unlinked while another hard link remains, or an ancestor directory is not searchable.
  for (auto ancestor = get_parent_directory(path); ancestor != "/";
       ancestor = get_parent_directory(ancestor)) {
    if (stat_identity(AT_FDCWD, std::string(ancestor)).stx_mnt_id != fd_status.stx_mnt_id) continue;
    auto deny_reason = find_deny_reason(path, change);
    if (deny_reason || path == original_path) return deny_reason;
    return find_deny_reason(original_path, change);
  }
  // The path of an inherited standard stream belongs to the host's mount namespace, and refers to a different
  // file in the sandbox.
  AccessDecision decision =
      make_protected_decision(RuleId::inherited_file, "the file was inherited from outside the sandbox");
  decision.is_routine = true;
  return DenyReason{DenyReason::Kind::outside_roots, std::move(decision)};
}

std::optional<Denial> AccessChecker::find_read_denial(const std::string& path, bool is_routine) const {
  if (rules().read_rules().is_hidden(path)) {
    AccessDecision decision = rules().check_read(path);
    decision.is_routine |= is_routine;
    return Denial{Access::read, path, std::move(decision)};
  }
  // An fd still refers to the old file after the host replaces it, so also check the path without the suffix.
  const std::string_view original_path = remove_deleted_suffix(path);
  return path == original_path ? std::nullopt : find_read_denial(std::string(original_path));
}

}  // namespace cordon::broker
