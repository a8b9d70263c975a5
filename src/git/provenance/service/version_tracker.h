// Decides which versions git may write to a protected file, and tracks the updates that were rejected.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "base/fd.h"
#include "git/provenance/service/rejection_tracker.h"
#include "git/provenance/service/repository_reader.h"
#include "git/provenance/service/repository_tracker.h"
#include "protocol/provenance.h"

namespace cordon::provenance {

struct TrackedPath {
  std::string path;
  Repository repository;  // Has empty paths if the repository is unknown.
  Fd common_dir_fd;
  Fd git_dir_fd;
  std::string fingerprint;
  Fd current_content;  // A copy of the file's current content; invalid if the file does not exist.
  CommandId command = kUnknownCommand;
  UpdateCondition condition = UpdateCondition::none;
};

class VersionTracker {
 public:
  VersionTracker(std::string state_directory, RejectionTracker& rejections)
      : state_directory_(std::move(state_directory)), rejections_(rejections) {}

  // Returns whether `file` may be replaced with `staged_file`, or unlinked if that is invalid. Records a
  // rejected update otherwise.
  bool authorize_version(TrackedPath file, const Fd& staged_file);
  void record_removal(const TrackedPath& file);
  void record_denial(TrackedPath file);

  // Returns whether the report of a command that is still running will list `path`.
  bool has_unreported_rejection(const std::string& path) const { return unreported_.contains(path); }

  // Returns the rejected updates of all commands except `running_commands`.
  std::vector<RejectedFileUpdate> flush(const CommandIds& running_commands,
                                        const RepositoryTracker& repositories);

 private:
  struct UnreportedRejection {
    TrackedPath file;
    RejectedFileUpdate description;
    std::string version;  // The version that git assumes it wrote; empty if unknown.
  };
  const RepositoryReader& get_reader(const TrackedPath& file, const ProvenanceLog& provenance_log);
  std::string save_version(const FileContent& content, const std::string& version) const;
  void add_unreported(UnreportedRejection rejection);
  void record_rejection(const TrackedPath& file, Strings old_versions, const std::string& saved_path);

  std::string state_directory_;
  RejectionTracker& rejections_;
  std::map<std::string, UnreportedRejection> unreported_;
  std::set<std::string> changed_settings_;
  std::optional<RepositoryReader> reader_;  // Cached, because a checkout may write hundreds of files.
};

}  // namespace cordon::provenance
