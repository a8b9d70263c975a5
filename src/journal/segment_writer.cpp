#include "journal/segment_writer.h"

#include <sys/file.h>

#include <csignal>

#include "base/dac_read_search.h"
#include "base/error.h"
#include "base/file_state.h"
#include "base/files.h"
#include "base/linux/file_copy.h"
#include "base/paths.h"
#include "base/quantity.h"
#include "journal/file_states.h"
#include "journal/layout.h"
#include "policy/fs/private_paths.h"

namespace cordon::journal {
namespace {

using namespace std::chrono_literals;

constexpr const char* kIncompleteCopy = "incomplete";
constexpr off_t kSmallFileSize = 1 << 20;
constexpr uint64_t kLargeCopySize = 16 << 20;
constexpr size_t kMaxLogSize = 256 << 20;  // About two million paths.

uint64_t get_allocated_size(const struct stat& status) {
  return std::min<uint64_t>(status.st_size, status.st_blocks * uint64_t{512});
}

// The kernel grants a write lease only while no other descriptor or mapping refers to the file. Closing
// `file` ends the lease.
bool is_only_opener(const Fd& file) {
  return fcntl(file.get(), F_SETSIG, SIGURG) == 0 && fcntl(file.get(), F_SETLEASE, F_WRLCK) == 0;
}

// Returns true if any later change to the file will give it another ctime, despite the coarse clock and
// despite writes through a mapping.
bool is_identified_by_ctime(const Fd& file, const struct stat& status) {
  return status.st_ctime + 1 < time(nullptr) && is_open_for_writing(file) == false;
}

}  // namespace

std::string get_version_name(const FileState& state) {
  return format_text("{}/{}-{}-{}", kVersionsDirectory, state.inode, state.ctime_ns, state.size);
}

SegmentWriter::SegmentWriter(const Policy& policy, const Fd& host_root, bool has_limits)
    : policy_(policy),
      host_root_(host_root.get()),
      has_limits_(has_limits),
      name_(generate_sandbox_temp_name()),
      project_(open_host_directory(get_project_journal(policy.settings.directories))) {
  check_syscall(project_.get(), "open", get_project_journal(policy.settings.directories));
  const std::string path = join_path(kOpenDirectory, name_);
  check_syscall(mkdirat(project_.get(), path.c_str(), 0700), "write to the journal");
  directory_ = open_no_symlinks(project_.get(), path, O_PATH | O_DIRECTORY);
  log_ = open_no_symlinks(directory_.get(), kOperationsFile, O_RDWR | O_CREAT | O_EXCL | O_APPEND, 0600);
  check_syscall(flock(check_syscall(log_.get(), "write to the journal"), LOCK_EX), "lock the journal");
}

Fd SegmentWriter::open_host_directory(const std::string& path) const {
  return open_no_symlinks(host_root_, host_root_ < 0 ? path : path.substr(1), O_PATH | O_DIRECTORY);
}

void SegmentWriter::queue_operation(const Operation& operation) {
  if (log_size_ > kMaxLogSize) return;
  const std::string record = encode_record(operation);
  log_size_ += record.size();
  queued_bytes_ += record;
}

void SegmentWriter::flush_operations() {
  if (log_size_ > kMaxLogSize) fail("its list of changes is over the limit of {}", format_size(kMaxLogSize));
  const auto now = std::chrono::steady_clock::now();
  if (queued_bytes_.empty() && now - write_time_ < 500ms) return;
  if (queued_bytes_.empty()) queue_operation(Heartbeat{});
  write_time_ = now;
  // After a full disk, the next call continues in the middle of the record.
  while (!queued_bytes_.empty()) {
    queued_bytes_.erase(0, check_syscall(write(log_.get(), queued_bytes_.data(), queued_bytes_.size()),
                                         "write to the journal"));
  }
}

void SegmentWriter::reserve_space(const struct stat& status, Category category, SaveMethod method) {
  if (!has_limits_) return;
  const uint64_t size = get_allocated_size(status);
  if (const auto now = std::chrono::steady_clock::now();
      status.st_size > kSmallFileSize || now - disk_check_time_ > 100ms) {
    disk_ = read_disk_space(directory_);
    disk_check_time_ = now;
  }
  const uint64_t new_bytes = method == SaveMethod::copy ? size : 0;
  if (disk_.available_bytes < disk_.reserve_bytes + new_bytes &&
      saved_bytes_ + size > disk_.get_minimum_store_size())
    fail("the disk is nearly full");
  // A link takes no new space. Regenerable files count apart, so that they cannot crowd out others. Git's own
  // files are exempt, since an undo of git's work needs all of them.
  uint64_t& copied_bytes = copied_bytes_[category];
  if (new_bytes > 0 && copied_bytes + new_bytes > kSmallFileSize &&
      (category == Category::file || category == Category::regenerable)) {
    const StoreUsage usage =
        read_usage(open_host_directory(get_store_directory(policy_.settings.directories)));
    const uint64_t limit = get_size_limit(policy_.config().sandbox, disk_, usage);
    const bool is_store_full = size >= kLargeCopySize && usage.bytes_after_eviction > limit;
    if (copied_bytes + size > limit || is_store_full)
      fail("that would exceed sandbox.journal.maxSize, {}", format_size(limit));
  }
  disk_.available_bytes -= std::min(new_bytes, disk_.available_bytes);
  saved_bytes_ += size;
  copied_bytes += new_bytes;
}

// A blob appears only when it is complete.
void SegmentWriter::write_copy(const Fd& file, const struct stat& status,
                               const std::string& blob_name) const {
  const Fd copy = open_no_symlinks(directory_.get(), kIncompleteCopy, O_WRONLY | O_CREAT | O_EXCL, 0600);
  try {
    check_syscall(copy.get(), "copy it");
    copy_file_data(file, copy, status.st_size);
    copy_extended_attributes(file, copy);
    check_syscall(renameat(directory_.get(), kIncompleteCopy, directory_.get(), blob_name.c_str()),
                  "copy it");
  } catch (const Error&) {
    unlinkat(directory_.get(), kIncompleteCopy, 0);
    throw;
  }
}

void SegmentWriter::save_copy(const Fd& file, BlobId blob, Category category) {
  struct stat status{};
  check_syscall(fstat(file.get(), &status), "stat it");
  const std::string name = get_blob_name(blob, category);
  // A database is opened for writing by many commands that only read it.
  const std::string version = status.st_size > kSmallFileSize && is_identified_by_ctime(file, status)
                                  ? get_version_name(make_file_state(status, -1, ""))
                                  : "";
  if (!version.empty() && linkat(project_.get(), version.c_str(), directory_.get(), name.c_str(), 0) == 0)
    return;
  reserve_space(status, category, SaveMethod::copy);
  write_copy(file, status, name);
  if (version.empty()) return;
  mkdirat(project_.get(), kVersionsDirectory, 0700);
  std::ignore = linkat(directory_.get(), name.c_str(), project_.get(), version.c_str(), 0);
}

bool SegmentWriter::try_link(const std::string& path, const struct stat& status, BlobId blob,
                             Category category) {
  reserve_space(status, category, SaveMethod::link);
  return linkat(host_root_, path.c_str() + (host_root_ < 0 ? 0 : 1), directory_.get(),
                get_blob_name(blob, category).c_str(), 0) == 0;
}

void SegmentWriter::cancel_link(BlobId blob, Category category) const {
  unlinkat(directory_.get(), get_blob_name(blob, category).c_str(), 0);
}

bool SegmentWriter::complete_link(const struct stat& status, BlobId blob, Category category) try {
  const std::string name = get_blob_name(blob, category);
  Fd file = open_no_symlinks(directory_.get(), name, O_RDONLY | O_NONBLOCK | O_NOCTTY);
  // The kernel resolved the link's source a second time.
  struct stat blob_status{};
  check_syscall(file ? fstat(file.get(), &blob_status)
                     : fstatat(directory_.get(), name.c_str(), &blob_status, AT_SYMLINK_NOFOLLOW),
                "link it");
  if (blob_status.st_ino != status.st_ino) fail("it was replaced meanwhile");
  if (!file) {
    const ScopedDacReadSearch read_capability;
    file = open_no_symlinks(directory_.get(), name, O_RDONLY | O_NONBLOCK | O_NOCTTY);
  }
  if (!file) return false;
  // A reader can tell by the link count that a lock file is gone. That is not worth copying a large file.
  if (status.st_size <= kSmallFileSize ? is_only_opener(file) : is_open_for_writing(file) == false)
    return false;
  reserve_space(blob_status, category, SaveMethod::copy);
  write_copy(file, blob_status, name);
  return true;
} catch (const Error&) {
  cancel_link(blob, category);
  throw;
}

}  // namespace cordon::journal
