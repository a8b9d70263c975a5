#include "broker/git/checkout_transaction.h"

#include <sys/sendfile.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/file_state.h"
#include "base/files.h"
#include "base/format.h"
#include "base/linux/broker_lock.h"
#include "base/paths.h"
#include "broker/git/new_repository.h"
#include "broker/git/state_files.h"
#include "policy/remedies.h"

namespace cordon::broker {
namespace {

// Appends `size` bytes from `offset` in `from` to `to`.
void copy_range(const Fd& from, off_t offset, off_t size, const Fd& to, const std::string& path) {
  for (const off_t end = offset + size; offset < end;) {
    if (check_syscall(sendfile(to.get(), from.get(), &offset, end - offset), "copy", path) == 0)
      fail("{} was truncated while it was being copied", path);
  }
}

}  // namespace

CheckoutTransaction::CheckoutTransaction(const GitContext& context)
    : context_(context), checker_(context.checker) {
  const Policy& policy = checker_.policy();
  if (!policy.host_paths.repository ||
      policy.files.find_writable_root(policy.settings.directories.project) != nullptr)
    return;
  index_lock_path_ = policy.host_paths.repository->git_directory + "/index.lock";
}

void CheckoutTransaction::roll_back_if_abandoned(const CommandIds& running_commands) {
  if (!has_failed_ || std::ranges::contains(running_commands, owner_->get_command())) return;
  const BrokerLock lock = context_.acquire_lock(BrokerLock::Mode::exclusive);
  roll_back();
}

void CheckoutTransaction::record_change(const Syscall& call, const ResolvedPath& resolved) {
  if (resolved.path == index_lock_path_ && call.operation != Operation::remove && !resolved.get_status()) {
    owner_ = call.caller->is_git() ? call.caller : nullptr;
    has_failed_ = false;
    undo_log_.clear();
    spill_file_.reset();
    return;
  }
  const WritableRoot* root = is_owner(call) ? checker_.rules().find_writable_root(resolved.path) : nullptr;
  if (root == nullptr || root->kind != WritableRoot::Kind::workspace ||
      checker_.rules().read_rules().is_hidden(resolved.path))
    return;
  OldState old_state{.path = resolved.path,
                     .was_protected = checker_.find_deny_reason(resolved, FileChange::write).has_value()};
  if (resolved.get_status()) old_state.status = *resolved.get_status();
  if (old_state.status && S_ISLNK(old_state.status->st_mode))
    old_state.symlink_target = read_symlink(resolved.component, resolved.dir_fd.get()).value_or("");
  if (old_state.status && S_ISREG(old_state.status->st_mode)) {
    if (!spill_file_)
      spill_file_ = open_no_symlinks(AT_FDCWD, checker_.policy().host_paths.temp, O_TMPFILE | O_RDWR, 0600);
    const Fd file = open_no_symlinks(resolved.dir_fd.get(), resolved.component, O_RDONLY | O_NONBLOCK);
    check_syscall(file.get(), "read", resolved.path);
    old_state.spill_offset = check_syscall(lseek(spill_file_.get(), 0, SEEK_END), "back up", resolved.path);
    copy_range(file, 0, old_state.status->st_size, spill_file_, resolved.path);
  }
  undo_log_.push_back(std::move(old_state));
}

bool CheckoutTransaction::try_abort(const Syscall& call, const ResolvedPath& resolved,
                                    DenyReason& deny_reason) {
  const std::string& project = checker_.policy().settings.directories.project;
  if (!is_owner(call) || !is_below(resolved.path, project) ||
      checker_.rules().find_writable_root(resolved.path) != nullptr)
    return false;
  has_failed_ = true;
  owner_->get_command();
  context_.flush_thread.start();
  deny_reason.decision = make_built_in_denial(
      RuleId::git_checkout_outside_root,
      "it is outside the working directory, so git's whole update was undone",
      "start in the repository's root, or " +
          format_allow_remedy(Access::write, project, checker_.policy().settings.directories.home));
  deny_reason.decision.suggestion.kind = Suggestion::Kind::allow_write;
  return true;
}

bool CheckoutTransaction::try_commit(const ResolvedPath& resolved) {
  if (!owner_ || resolved.path != index_lock_path_) return true;
  const bool has_failed = has_failed_;
  if (has_failed) roll_back();
  owner_.reset();
  undo_log_.clear();
  spill_file_.reset();
  return !has_failed;
}

void CheckoutTransaction::roll_back() {
  has_failed_ = false;
  for (; !undo_log_.empty(); undo_log_.pop_back()) {
    try {
      restore_entry(undo_log_.back());
    } catch (const std::exception& error) {
      context_.denials.add_notice(
          format_text("cannot undo git's change to {}: {}", undo_log_.back().path, error.what()));
    }
  }
}

// The command has run since `old_state` was recorded, so the policy is checked again.
void CheckoutTransaction::restore_entry(const OldState& old_state) {
  const ResolvedPath resolved = resolve_canonical_path(old_state.path);
  if (!resolved.dir_fd && !old_state.status) return;
  const int directory = check_syscall(resolved.dir_fd.get(), "open the directory of", old_state.path);
  const std::optional<struct stat> current_status = get_file_status(resolved.component, directory);
  // A new file may reuse the inode number of the file that it replaced.
  const bool is_unchanged = current_status && old_state.status
                                ? (S_ISDIR(current_status->st_mode) && S_ISDIR(old_state.status->st_mode)) ||
                                      (is_same_file(*current_status, *old_state.status) &&
                                       current_status->st_mtim.tv_sec == old_state.status->st_mtim.tv_sec &&
                                       current_status->st_mtim.tv_nsec == old_state.status->st_mtim.tv_nsec)
                                : !current_status && !old_state.status;
  if (is_unchanged) return;
  const FileChange change =
      old_state.status ? get_creation_change(old_state.status->st_mode) : FileChange::remove;
  const bool is_restoring_protected =
      old_state.was_protected && checker_.can_install_trusted_version(old_state.path, change);
  if (!is_restoring_protected &&
      (checker_.find_deny_reason(resolved, change) || check_new_repository(context_, resolved) ||
       is_git_state_file(checker_, old_state.path)))
    fail("a rule now protects it");

  const char* name = resolved.component.c_str();
  if (current_status)
    check_syscall(unlinkat(directory, name, S_ISDIR(current_status->st_mode) ? AT_REMOVEDIR : 0), "remove",
                  old_state.path);
  if (!old_state.status) return;
  const mode_t mode = old_state.status->st_mode;
  if (S_ISDIR(mode)) check_syscall(mkdirat(directory, name, 0700), "create", old_state.path);
  if (S_ISLNK(mode))
    check_syscall(symlinkat(old_state.symlink_target.c_str(), directory, name), "create", old_state.path);
  if (S_ISREG(mode)) {
    const Fd file = open_no_symlinks(directory, resolved.component, O_WRONLY | O_CREAT | O_EXCL, 0600);
    check_syscall(file.get(), "create", old_state.path);
    copy_range(spill_file_, old_state.spill_offset, old_state.status->st_size, file, old_state.path);
  }
  if (!S_ISLNK(mode))
    check_syscall(fchmodat(directory, name, mode & 07777, 0), "set the mode of", old_state.path);
  const std::array<timespec, 2> times{old_state.status->st_atim, old_state.status->st_mtim};
  utimensat(directory, name, times.data(), AT_SYMLINK_NOFOLLOW);
}

}  // namespace cordon::broker
