// The persistent list of tracked files whose update by git was rejected, and which still have their old
// content.
#pragma once

#include <ctime>
#include <string>
#include <vector>

#include "base/text.h"

namespace cordon {

struct RejectedUpdate {
  std::string path;
  std::string worktree;
  std::string git_directory;     // The worktree's git directory, which contains its index.
  std::string common_directory;  // The git directory that contains refs and objects.
  // Versions of the unchanged file, from `RepositoryReader::compute_versions`. Empty once git has rewritten
  // the file.
  Strings old_versions;
  std::string fingerprint;  // Of the unchanged file. While it matches, the file need not be hashed again.
  std::string saved_version_path;      // Path of a copy of git's version; empty if there is no copy.
  std::string git_directory_identity;  // Identifies `git_directory` after a move.
  time_t time = 0;
  bool is_omitted =
      false;  // The file was omitted from a new clone, so its index entry stays skip-worktree permanently.
  bool is_marked = false;  // cordon, not the user, set skip-worktree on the file's index entry.

  bool operator==(const RejectedUpdate&) const = default;
};

std::string get_rejected_updates_path(const std::string& state_directory);

// Returns the device and inode numbers of the directory at `path`, or an empty string if `path` does not
// exist.
std::string read_directory_identity(const std::string& path);

// Returns a shell command, to be run outside the sandbox, that replaces `path` with git's version.
std::string format_restore_command(const std::string& path, const std::string& worktree,
                                   const std::string& saved_version_path);

// Throws if the list exists and its format is unknown to this version of cordon.
std::vector<RejectedUpdate> load_rejected_updates(const std::string& state_directory);
void save_rejected_updates(const std::string& state_directory, const std::vector<RejectedUpdate>& updates);

}  // namespace cordon
