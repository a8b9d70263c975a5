// Reads the versions that a worktree, its index and its HEAD have at the path of a rejected update.
#pragma once

#include <optional>
#include <string>
#include <unordered_map>

#include "git/provenance/rejected_updates.h"
#include "git/provenance/service/repository_reader.h"

namespace cordon::provenance {

// Returns the versions of the file at `path`, which may be a symlink or may not exist.
Strings read_disk_versions(const RepositoryReader& reader, const std::string& path);

// Reads each part of the repository at most once and caches it, so use a new instance for each decision.
class WorktreeState {
 public:
  // Throws if a git directory of `update` no longer exists.
  explicit WorktreeState(const RejectedUpdate& update);

  const Fd& get_git_directory() const { return git_directory_; }
  const Fd& get_common_directory() const { return common_directory_; }
  const RepositoryReader& get_reader();

  struct Head {
    std::string ref_path;  // The ref file that a commit updates.
    std::string id;        // Empty on an unborn branch.
  };
  const Head& get_head();

  // Returns whether the file still has its old content while git expects different content.
  bool is_pending(const RejectedUpdate& update);
  // Returns `kAbsentVersion` if the index has no entry for the path, or nullopt if the index cannot be read.
  std::optional<std::string> get_index_version(const RejectedUpdate& update);

 private:
  bool is_operation_in_progress() const;

  std::string git_path_;
  std::string common_path_;
  Fd git_directory_;
  Fd common_directory_;
  std::optional<RepositoryReader> reader_;
  std::optional<Head> head_;
  std::optional<std::unordered_map<std::string, std::string>> index_versions_;
};

std::string get_path_in_worktree(const RejectedUpdate& update);

// Returns the content of the file `name` in `directory` and sets `status`. Returns nullopt unless `name` is a
// regular file.
std::optional<std::string> read_git_file(const Fd& directory, const std::string& name, struct stat& status);

}  // namespace cordon::provenance
