#include "broker/git/checkouts.h"

#include <algorithm>
#include <thread>

#include "base/error.h"
#include "base/file_state.h"
#include "base/files.h"
#include "base/paths.h"
#include "broker/git/change_tracking.h"
#include "broker/git/checkout_transaction.h"
#include "git/format/layout.h"
#include "git/format/repository.h"
#include "protocol/provenance.h"

namespace cordon::broker {
namespace {

using provenance::UpdateCondition;

// The file's content at a time when the policy protected it. At any other time, a command may have written
// it.
struct FileSnapshot {
  std::string fingerprint;
  Fd copy;  // Empty if the file did not exist.

  std::optional<provenance::OldVersion> to_message() const {
    if (!copy) return std::nullopt;
    return provenance::OldVersion{fingerprint, attach_fd(copy)};
  }
};

FileSnapshot take_file_snapshot(const std::string& path) {
  const Fd file = open_no_symlinks(AT_FDCWD, path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
  if (!file && is_missing_path_errno()) return {};
  struct stat status{};
  check_syscall(fstat(check_syscall(file.get(), "read", path), &status), "stat", path);
  if (!S_ISREG(status.st_mode)) fail("{} is not a regular file", path);
  FileSnapshot snapshot{get_file_fingerprint(path),
                        create_memory_file(read_all(file.get(), path, provenance::kMaxVersionSize))};
  if (snapshot.fingerprint.empty()) fail("{} was removed while it was being read", path);
  check_syscall(fchmod(snapshot.copy.get(), status.st_mode & 0777), "copy", path);
  return snapshot;
}

// A path in the worktree of a repository whose refs are monitored.
class WorktreeFile {
 public:
  // If `old_version` is not null, stores a snapshot in it under the same lock, and throws unless `path` may
  // be updated to a trusted version.
  WorktreeFile(const GitContext& context, std::string path, FileSnapshot* old_version = nullptr)
      : context_(context), path_(std::move(path)) {
    const BrokerLock lock = context.acquire_lock(BrokerLock::Mode::exclusive);
    AccessChecker& checker = context.checker;
    const std::string owning_directory = checker.can_install_trusted_version(path_, FileChange::write)
                                             ? checker.find_owning_directory(path_)
                                             : "";
    open_repository(owning_directory.empty() ? get_parent_directory(path_)
                                             : std::string_view(owning_directory));
    if (old_version == nullptr) return;
    if (owning_directory.empty()) fail("the rules that protect it have changed");
    *old_version = take_file_snapshot(path_);
  }

  explicit operator bool() const { return common_directory_fd_ && git_directory_fd_; }

  bool is_in_index() const {
    return *this &&
           context_.index_rewriter.is_in_index(repository_.git_directory,
                                               std::string(get_relative_path(path_, repository_.worktree)));
  }

  void record_rejected_update(UpdateCondition condition = UpdateCondition::none) const {
    context_.provenance_client.send_request(
        provenance::RecordDeniedCheckout{to_message(), context_.current_caller.get_command(), condition});
    context_.flags.has_rejected_updates = true;
  }

  void record_removal(const FileSnapshot& old_version) const {
    provenance::RecordRemoval request{to_message(), old_version.to_message()};
    ensure_registered();
    context_.provenance_client.send_request(std::move(request));
  }

  bool is_trusted_version(const FileSnapshot& old_version, const Fd& staged_file,
                          UpdateCondition condition) const {
    provenance::CheckVersion request{to_message(), old_version.to_message(), std::nullopt,
                                     context_.current_caller.get_command(), condition};
    if (staged_file) request.new_content = attach_fd(staged_file);
    ensure_registered();
    const bool is_trusted = context_.provenance_client.send_request(std::move(request)).is_trusted;
    if (!is_trusted) context_.flags.has_rejected_updates = true;
    return is_trusted;
  }

 private:
  void open_repository(std::string_view directory) {
    if (is_dot_git(get_basename(path_))) return;
    std::optional<Repository> repository = find_repository(directory);
    if (!repository) return;
    const std::string& common_directory = repository->common_directory;
    if (is_within(path_, common_directory) || !context_.ref_monitor.is_monitored(common_directory) ||
        !has_ref_store(common_directory))
      return;
    common_directory_fd_ = open_no_symlinks(AT_FDCWD, common_directory, O_PATH | O_DIRECTORY);
    git_directory_fd_ = open_no_symlinks(AT_FDCWD, repository->git_directory, O_PATH | O_DIRECTORY);
    repository_ = std::move(*repository);
  }

  provenance::WorktreePath to_message() const {
    if (!*this) fail("it is not in a repository");
    return {path_, repository_, attach_fd(common_directory_fd_), attach_fd(git_directory_fd_)};
  }

  void ensure_registered() const { register_repository(context_, {common_directory_fd_.duplicate(), false}); }

  const GitContext& context_;
  std::string path_;
  Repository repository_;
  Fd common_directory_fd_;
  Fd git_directory_fd_;
};

// Git has recorded the inode and timestamps of `staged_file`, and would treat a copy as a local change, so
// the staged file itself is linked at `path` unless `is_copy` is set. If `staged_file` is empty, unlinks
// `path`.
void install_staged_file(const GitContext& context, const std::string& path, const Fd& staged_file,
                         bool is_copy = false) {
  const BrokerLock lock = context.acquire_lock(BrokerLock::Mode::exclusive);
  const Fd directory =
      open_no_symlinks(AT_FDCWD, std::string(get_parent_directory(path)), O_PATH | O_DIRECTORY);
  check_syscall(directory.get(), "open the directory of", path);
  if (!context.checker.can_install_trusted_version(path, FileChange::write))
    fail("another rule now protects it");
  context.journal.record_write(path);
  const std::string name(get_basename(path));
  if (!staged_file) {
    if (unlinkat(directory.get(), name.c_str(), 0) != 0 && errno != ENOENT) fail_errno("remove", path);
    return;
  }
  struct stat status{};
  check_syscall(fstat(staged_file.get(), &status), "stat", path);
  if (is_copy) {
    lseek(staged_file.get(), 0, SEEK_SET);
    return replace_file(name, read_all(staged_file.get(), path, provenance::kMaxVersionSize),
                        status.st_mode & 0777, directory.get());
  }
  context.checker.distrust_unlinked_paths();
  const std::string temporary_name = std::string(kTempFilePrefix) + std::to_string(staged_file.get());
  check_syscall(linkat(AT_FDCWD, get_proc_fd_path(staged_file).c_str(), directory.get(),
                       temporary_name.c_str(), AT_SYMLINK_FOLLOW),
                "write", path);
  if (renameat(directory.get(), temporary_name.c_str(), directory.get(), name.c_str()) == 0) return;
  const int error = errno;
  unlinkat(directory.get(), temporary_name.c_str(), 0);
  errno = error;
  fail_errno("write", path);
}

// Git checks every write(2) for errors, but the broker does not see those errors, so it checks whether the
// filesystem is nearly full.
bool may_be_truncated(const std::string& path, const Fd& staged_file, const CallingThread& writer) {
  constexpr off_t kProbeSize = 1 << 20;
  struct stat status{};
  check_syscall(fstat(staged_file.get(), &status), "stat", path);
  if (!writer.is_alive() || std::cmp_greater_equal(status.st_size, writer.get_limit(RLIMIT_FSIZE)))
    return true;
  const Fd probe =
      open_no_symlinks(AT_FDCWD, std::string(get_parent_directory(path)), O_TMPFILE | O_WRONLY, 0600);
  return (!probe || fallocate(probe.get(), 0, 0, kProbeSize) != 0) && (errno == ENOSPC || errno == EDQUOT);
}

// Installs `staged_file` and returns true if the provenance service trusts it. Stores the previous version in
// `old_version`.
bool install_if_trusted(const GitContext& context, const std::string& path, const Fd& staged_file,
                        FileSnapshot& old_version, UpdateCondition condition = UpdateCondition::none,
                        bool is_copy = false) try {
  if (!WorktreeFile(context, path, &old_version).is_trusted_version(old_version, staged_file, condition))
    return false;
  install_staged_file(context, path, staged_file, is_copy);
  return true;
} catch (const Error& error) {
  context.denials.deny(Access::write, path,
                       make_protected_decision(RuleId::git_install_failed, error.what()));
  WorktreeFile(context, path).record_rejected_update();
  return false;
}

// In a subdirectory a protected file may be removed without a check, but its version is recorded because git
// may restore it from a stash.
Fd remove_without_check(const GitContext& context, const std::string& path) {
  FileSnapshot old_version;
  try {
    WorktreeFile(context, path, &old_version).record_removal(old_version);
  } catch (const Error&) {
    old_version = {};  // Without the record, restoring the file requires a trusted version.
  }
  install_staged_file(context, path, {});
  return std::move(old_version.copy);
}

// Linking the staged file updates its ctime, which git compares with one-second resolution. The write and the
// link must therefore happen in the same second.
void avoid_second_boundary() {
  constexpr long kMaxNanoseconds = 850'000'000;
  timespec now{};
  while (clock_gettime(CLOCK_REALTIME_COARSE, &now) == 0 && now.tv_nsec > kMaxNanoseconds)
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
}

}  // namespace

bool is_in_new_worktree(AccessChecker& checker, std::string_view path) {
  for (; path.size() > 1; path = get_parent_directory(path)) {
    if (const std::string dot_git = join_path(path, ".git"); might_exist(dot_git))
      return checker.filesystem().is_created_by_command(dot_git);
  }
  return true;
}

void record_denied_checkout(const GitContext& context, const Syscall& call, const ResolvedPath& resolved,
                            DenyReason& deny_reason) {
  if (context.checkout.try_abort(call, resolved, deny_reason)) return;
  if (const WorktreeFile file(context, resolved.path); file) file.record_rejected_update();
}

void record_omitted_checkout(const GitContext& context, const std::string& path) {
  if (const WorktreeFile file(context, path); file) file.record_rejected_update(UpdateCondition::optional);
}

bool can_check_out(const GitContext& context, const std::string& path) {
  return context.checker.can_install_trusted_version(path, FileChange::write) && WorktreeFile(context, path);
}

Reply check_out_file(const GitContext& context, const Syscall& call, const ResolvedPath& resolved,
                     DenyReason deny_reason, int flags, mode_t mode) {
  const auto deny_checkout = [&] {
    record_denied_checkout(context, call, resolved, deny_reason);
    return context.denials.deny(resolved.path, std::move(deny_reason));
  };
  if (!can_check_out(context, resolved.path)) return deny_checkout();
  avoid_second_boundary();

  const auto on_finish = [&context, path = resolved.path, allowed = mode & 0777, caller = call.caller,
                          skills = std::string(deny_reason.optional_skills)](const Fd& staged_file) {
    struct stat status{};
    check_syscall(fstat(staged_file.get(), &status), "stat", path);
    if (status.st_nlink > 0 || (status.st_mode & (07000 | S_IWOTH) & ~allowed) != 0)
      fail("its new version has another hard link, or a mode that git does not set");
    FileSnapshot old_version;
    if (const Fd removed = context.removed_files.take_copy(path, caller->thread());
        removed && !get_file_status(path))
      install_if_trusted(context, path, removed, old_version, UpdateCondition::none, true);
    const bool is_optional =
        !skills.empty() && !get_file_status(path) && is_in_new_worktree(context.checker, skills);
    const bool is_truncated = !is_optional && may_be_truncated(path, staged_file, *caller);
    const UpdateCondition condition = is_optional    ? UpdateCondition::optional
                                      : is_truncated ? UpdateCondition::truncated
                                                     : UpdateCondition::none;
    if (install_if_trusted(context, path, staged_file, old_version, condition)) return;
    if (is_optional) context.omitted_skills.report_omission(skills, *caller);
    if (is_truncated) {
      context.denials.deny(
          Access::write, path,
          make_built_in_denial(RuleId::git_truncated_checkout,
                               "git's version of it may be incomplete, as after \"No space left on device\"",
                               "free some space, and check it out again"));
    }
  };
  std::optional<Reply> reply = context.deferred_writes.open_staged_file(
      call, resolved.path, std::string(get_parent_directory(resolved.path)), flags, mode, on_finish);
  return reply ? std::move(*reply) : deny_checkout();
}

Reply remove_tracked_file(const GitContext& context, const Syscall& call, const ResolvedPath& resolved,
                          std::optional<DenyReason> deny_reason) {
  if (deny_reason) {
    const WorktreeFile file(context, resolved.path);
    if (!file || !S_ISREG(resolved.get_status()->st_mode) ||
        !context.checker.can_install_trusted_version(resolved.path, FileChange::write)) {
      if (!context.checkout.try_abort(call, resolved, *deny_reason) && file.is_in_index())
        file.record_rejected_update();
      return context.denials.deny(resolved.path, std::move(*deny_reason));
    }
  }
  context.deferred_writes.defer_removal(
      resolved.path, call,
      [&context, path = resolved.path, thread = call.caller->thread()](const Fd& empty_fd) {
        FileSnapshot old_version;
        if (!context.checker.find_deny_reason(path, FileChange::remove)) {
          old_version.copy = remove_without_check(context, path);
        } else if (!install_if_trusted(context, path, empty_fd, old_version)) {
          return;
        }
        if (old_version.copy) context.removed_files.save_copy(path, thread, std::move(old_version.copy));
      });
  return Reply::success();
}

}  // namespace cordon::broker
