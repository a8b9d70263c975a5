// Writes one command's segment, in the broker: appends to its operation log, and saves old contents as blobs.
// Methods throw `Error` if they cannot.
#pragma once

#include <sys/stat.h>

#include <chrono>
#include <map>
#include <string>

#include "journal/records.h"
#include "journal/store_space.h"
#include "policy/policy.h"

namespace cordon::journal {

class SegmentWriter {
 public:
  // Absolute paths of the host are resolved from `host_root`, because a hard link cannot cross mounts. It is
  // invalid without a mount namespace. Unless `has_limits` is set, only a full disk prevents a save.
  SegmentWriter(const Policy& policy, const Fd& host_root, bool has_limits);

  const std::string& name() const { return name_; }
  const Fd& locked_log() const { return log_; }

  void queue_operation(const Operation& operation);
  // Writes the queued operations. Call before the change that they describe.
  void flush_operations();

  // Saves a copy of the regular file `file`, which is open for reading.
  void save_copy(const Fd& file, BlobId blob, Category category);

  // Saves the inode at `path`, which is about to be unlinked, as a hard link. Returns false if the filesystem
  // does not allow that. If it returns true, one of the next two methods must follow.
  bool try_link(const std::string& path, const struct stat& status, BlobId blob, Category category);
  void cancel_link(BlobId blob, Category category) const;
  // Replaces the link with a copy if a process could still change the inode, or notice that it has a link.
  // Returns true if it has done so.
  bool complete_link(const struct stat& status, BlobId blob, Category category);

 private:
  enum class SaveMethod { link, copy };
  Fd open_host_directory(const std::string& path) const;
  void reserve_space(const struct stat& status, Category category, SaveMethod method);
  void write_copy(const Fd& file, const struct stat& status, const std::string& blob_name) const;

  const Policy& policy_;
  int host_root_;
  bool has_limits_;
  std::string name_;
  Fd project_;
  Fd directory_;
  Fd log_;
  std::string queued_bytes_;
  std::chrono::steady_clock::time_point write_time_;
  std::chrono::steady_clock::time_point disk_check_time_;
  DiskSpace disk_;
  uint64_t saved_bytes_ = 0;
  std::map<Category, uint64_t> copied_bytes_;
  size_t log_size_ = 0;
};

// Returns the name, in `kVersionsDirectory`, of the version of a file that has `state`.
std::string get_version_name(const FileState& state);

}  // namespace cordon::journal
