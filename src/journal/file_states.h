// Reads and compares the states of files at paths that a command controls.
#pragma once

#include <sys/stat.h>

#include <functional>

#include "journal/records.h"

namespace cordon::journal {

// `status` describes the entry `name` in `dir_fd`.
FileState make_file_state(const struct stat& status, int dir_fd, const std::string& name);

inline bool is_same_type(const FileState& left, const FileState& right) {
  return (left.mode & S_IFMT) == (right.mode & S_IFMT);
}

// Compares type, permissions and, except for a directory, size, mtime and symlink target. Two versions of
// git's index match if they have the same entries, since even `git status` rewrites the file.
bool is_same_state(const FileState& left, const FileState& right);

// Returns whether the first `size` bytes of `file` equal those at `other_offset` in `other_file`.
bool has_same_bytes(const Fd& file, const Fd& other_file, uint64_t size, uint64_t other_offset = 0);

// Sets `state.detail` if `path`, whose content is in `file`, is git's index.
void add_index_digest(std::string_view path, const Fd& file, FileState& state);

// Follows no symlink, in any component of a path. If a command has removed the owner's permissions from a
// directory on the way, grants them for the duration of the call.
class PathInspector {
 public:
  // Returns nullopt if nothing is at `path`, and a mode of 0 if that cannot be determined.
  std::optional<FileState> read_state(const std::string& path);
  // Returns an invalid fd unless `path` is a readable regular file.
  Fd open_file(const std::string& path);
  // Returns nullopt unless `path` is a directory that can be listed.
  std::optional<Strings> list_names(const std::string& path);

 private:
  // Calls `look_up` with an fd for `directory`. Returns 0 if that returns true, and otherwise its errno.
  int run_in_directory(std::string_view directory, const std::function<bool(int)>& look_up);

  std::string directory_;
  Fd directory_fd_;
  int directory_errno_ = 0;
};

}  // namespace cordon::journal
