// The channel between the provenance service and a `SandboxedWorker`. The service sends requests, and the
// worker replies. The worker parses git objects that a command wrote, so the service relies on its answers
// about that repository only, and validates each string that it stores or displays.
#pragma once

#include <optional>
#include <string>
#include <variant>

#include "base/text.h"
#include "ipc/message.h"

namespace cordon::provenance {

// Worker to service: one reply to each request, which is either the request's `Reply` or `WorkerFailure`.

struct FileVersions {
  Strings versions;
};
struct CommitSearchResult {
  bool is_found = false;
};
struct CommitSummary {
  std::string version;  // The version of the requested path in this commit.
  Strings parents;
};
struct CommitLookupResult {
  std::optional<CommitSummary> commit;
};
struct DiffResult {
  std::optional<std::string> hunks;
};
struct NewCommits {
  std::optional<Strings> ids;
};
struct IndexVersion {
  std::string version;
};
// The worker exits after this reply.
struct WorkerFailure {
  std::string operation;  // Usually the name of a libgit2 function.
  std::string cause;
};

using WorkerReply = std::variant<FileVersions, CommitSearchResult, CommitLookupResult, DiffResult, NewCommits,
                                 IndexVersion, WorkerFailure>;

// Service to worker. git/provenance/service/repository_reader.h describes each query. A `path` is relative to
// the worktree.

struct ComputeVersions {
  using Reply = FileVersions;
  std::string bytes;
  bool is_executable = false;
};
struct FindOutsideCommit {
  using Reply = CommitSearchResult;
  std::string path;
  Strings versions;
};
struct ReadCommit {
  using Reply = CommitLookupResult;
  std::string id;
  std::string path;
};
struct ComputeDiff {
  using Reply = DiffResult;
  std::string old_text;
  std::string new_text;
};
struct FindNewCommits {
  using Reply = NewCommits;
  Strings tips;
};
struct ReadIndexVersion {
  using Reply = IndexVersion;
  std::string path;
};

using WorkerRequest = std::variant<ComputeVersions, FindOutsideCommit, ReadCommit, ComputeDiff,
                                   FindNewCommits, ReadIndexVersion>;

}  // namespace cordon::provenance
