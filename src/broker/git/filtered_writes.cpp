#include "broker/git/filtered_writes.h"

#include <array>
#include <memory>

#include "base/error.h"
#include "base/file_state.h"
#include "base/files.h"
#include "broker/git/commit_checks.h"
#include "git/format/index.h"

namespace cordon::broker {
namespace {

std::string read_from_start(const Fd& file, const std::string& path) {
  check_syscall(lseek(file.get(), 0, SEEK_SET), "read", path);
  return read_all(file.get(), path, kMaxIndexSize);
}

// A shell closes a redirection without a trapped syscall, so the broker detects the close only after a delay.
// A write lease on the real file blocks a reader's open until then, which requires that the file is updated
// in place.
class FilteredFile {
 public:
  FilteredFile(Fd file, std::string path, ContentFilter filter)
      : file_(std::move(file)), path_(std::move(path)), filter_(std::move(filter)) {}

  void block_readers() { has_lease_ = fcntl(file_.get(), F_SETLEASE, F_WRLCK) == 0; }
  bool has_waiting_reader() const { return has_lease_ && fcntl(file_.get(), F_GETLEASE) != F_WRLCK; }

  void unblock_readers() {
    if (std::exchange(has_lease_, false)) fcntl(file_.get(), F_SETLEASE, F_UNLCK);
  }

  // Before this call the staged file lacks the original content, and must not be installed as the new
  // version.
  void mark_staged_file_populated() { is_staged_file_populated_ = true; }

  void install_content(const Fd& staged_file) try {
    if (is_staged_file_populated_)
      write_if_changed(filter_(read_from_start(staged_file, path_)), staged_file);
    unblock_readers();
  } catch (const Error&) {
    unblock_readers();
    throw;
  }

 private:
  void write_if_changed(const std::string& bytes, const Fd& staged_file) const {
    if (bytes == read_from_start(file_, path_)) return;
    check_syscall(lseek(file_.get(), 0, SEEK_SET), "write", path_);
    if (!write_all(file_.get(), bytes)) fail_errno("write", path_);
    check_syscall(ftruncate(file_.get(), static_cast<off_t>(bytes.size())), "write", path_);
    struct stat status{};
    check_syscall(fstat(staged_file.get(), &status), "stat the staged file for", path_);
    const std::array<timespec, 2> times{status.st_atim, status.st_mtim};
    futimens(file_.get(), times.data());
  }

  Fd file_;
  std::string path_;
  ContentFilter filter_;
  bool has_lease_ = false;
  bool is_staged_file_populated_ = false;
};

}  // namespace

Reply open_filtered(const GitContext& context, const Syscall& call, const ResolvedPath& resolved, int flags,
                    ContentFilter filter) {
  const ErrnoOr<Fd> path_fd = resolved.open_path_fd();
  RETURN_IF_ERROR(path_fd);
  Fd real_file(open(get_proc_fd_path(*path_fd).c_str(), O_RDWR | O_NONBLOCK | O_CLOEXEC));
  if (!real_file) return Errno(errno);
  const std::string content = (flags & O_TRUNC) != 0 ? "" : read_from_start(real_file, resolved.path);
  const auto file = std::make_shared<FilteredFile>(std::move(real_file), resolved.path, std::move(filter));
  const auto install = [file](const Fd& staged_file) { file->install_content(staged_file); };
  std::optional<Reply> reply = context.deferred_writes.open_staged_file(
      call, resolved.path, context.launch.policy.host_paths.temp, flags, S_IRUSR | S_IWUSR, install);
  if (!reply) {
    return context.denials.deny(
        Access::write, resolved.path,
        make_protected_decision(
            RuleId::staged_file_unavailable,
            "writes to it must be validated, and a staged file cannot be created in $TMPDIR"));
  }
  if (!write_all(reply->file.get(), content)) fail_errno("copy", resolved.path);
  check_syscall(lseek(reply->file.get(), 0, SEEK_SET), "copy", resolved.path);
  file->mark_staged_file_populated();
  // If every open is trapped, the broker opens the file for the reader and would block on its own lease.
  // While a rejected update exists, a ref's filter makes the provenance service read that ref, which would
  // block too.
  if (!context.launch.mode.traps_all_opens() && !has_rejected_updates(context)) file->block_readers();
  context.deferred_writes.enable_early_flush(
      {[file] { return file->has_waiting_reader(); }, install, [file] { file->unblock_readers(); }});
  return std::move(*reply);
}

}  // namespace cordon::broker
