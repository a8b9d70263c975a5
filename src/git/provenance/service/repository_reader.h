// Queries a repository's objects about a file. The queries run in a `SandboxedWorker`.
#pragma once

#include <sys/stat.h>

#include <optional>

#include "git/provenance/service/provenance_log.h"
#include "git/provenance/service/sandboxed_worker.h"

namespace cordon::provenance {

struct FileContent {
  std::string bytes;
  mode_t mode;

  bool is_executable() const { return (mode & S_IXUSR) != 0; }
};

using OptionalFileContent = std::optional<FileContent>;

class RepositoryReader {
 public:
  RepositoryReader(const Fd& common_directory, const Provenance& provenance);

  // Returns whether this reader was created for the same repository and the same state of `provenance`.
  bool is_valid_for(const Fd& common_directory, const Provenance& provenance) const;

  // Returns the version of `file`, followed by the version of the blob, if any, that git would check out with
  // this content under core.autocrlf.
  Strings compute_versions(const OptionalFileContent& file) const;

  // Returns the commits that are reachable from `tips` but not from a known commit, or nullopt if there are
  // too many.
  std::optional<Strings> find_new_commits(Strings tips) const;
  // Returns whether a commit made outside the sandbox set the file `name` to one of `versions`.
  bool is_committed_outside(const std::string& name, Strings versions) const;

  // Returns nullopt if `id` is not a readable commit.
  std::optional<CommitSummary> read_commit(const std::string& id, const std::string& name) const;
  // Returns the diff hunks, or nullopt for binary files.
  std::optional<std::string> diff_files(const OptionalFileContent& old_file,
                                        const OptionalFileContent& new_file) const;

 private:
  RepositoryReader(const Fd& common_directory, const Provenance& provenance,
                   const Strings& object_directories);

  Fd common_directory_;
  size_t known_id_count_;
  SandboxedWorker worker_;
};

// Returns the version of `name` in the index, or nullopt if libgit2 cannot read the index, as with a split or
// sparse index.
std::optional<std::string> read_index_version(const Fd& git_directory, const std::string& name);

}  // namespace cordon::provenance
