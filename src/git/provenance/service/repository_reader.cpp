#include "git/provenance/service/repository_reader.h"

#include <algorithm>

#include "base/error.h"
#include "base/file_state.h"
#include "git/format/history_files.h"
#include "git/provenance/service/commit_walker.h"

namespace cordon::provenance {
namespace {

Strings compute_regular_file_versions(std::string_view bytes) {
  Strings versions{compute_blob_version(bytes, false)};
  std::string blob;
  for (const char byte : bytes) {
    if (byte == '\n' && !blob.ends_with('\r')) return versions;
    if (byte == '\n') blob.pop_back();
    blob += byte;
  }
  versions.push_back(compute_blob_version(blob, false));
  return versions;
}

std::optional<CommitSummary> summarize_commit(const ObjectDatabase& objects, const ReadCommit& request) {
  const auto commit = objects.read_commit(request.id);
  const auto version =
      commit && !commit->tree.empty() ? objects.read_version(*commit, request.path) : std::nullopt;
  if (!version) return std::nullopt;
  return CommitSummary{*version, commit->parents};
}

// Runs in the worker.
WorkerReply handle_worker_request(const WorkerRequest& message, const Strings& object_directories,
                                  const Provenance& provenance) {
  static const ObjectDatabase objects(object_directories);
  return dispatch_message(
      message,
      [](const ComputeVersions& request) -> WorkerReply {
        return FileVersions{request.is_executable ? Strings{compute_blob_version(request.bytes, true)}
                                                  : compute_regular_file_versions(request.bytes)};
      },
      [&](const FindOutsideCommit& request) -> WorkerReply {
        return CommitSearchResult{is_committed_outside(objects, provenance, request.path, request.versions)};
      },
      [](const ReadCommit& request) -> WorkerReply {
        return CommitLookupResult{summarize_commit(objects, request)};
      },
      [](const ComputeDiff& request) -> WorkerReply {
        return DiffResult{compute_diff(request.old_text, request.new_text)};
      },
      [&](const FindNewCommits& request) -> WorkerReply {
        return NewCommits{find_new_commits(objects, request.tips, provenance)};
      },
      [](const ReadIndexVersion& request) -> WorkerReply {
        return IndexVersion{read_version_from_index(request.path)};
      });
}

}  // namespace

RepositoryReader::RepositoryReader(const Fd& common_directory, const Provenance& provenance)
    : RepositoryReader(common_directory, provenance, list_object_directories(common_directory)) {}

RepositoryReader::RepositoryReader(const Fd& common_directory, const Provenance& provenance,
                                   const Strings& object_directories)
    : common_directory_(common_directory.duplicate()),
      known_id_count_(provenance.known_ids.size()),
      worker_(common_directory, object_directories, [&](const WorkerRequest& request) {
        return handle_worker_request(request, object_directories, provenance);
      }) {}

bool RepositoryReader::is_valid_for(const Fd& common_directory, const Provenance& provenance) const {
  return known_id_count_ == provenance.known_ids.size() && is_same_file(common_directory_, common_directory);
}

Strings RepositoryReader::compute_versions(const OptionalFileContent& file) const {
  if (!file) return {kAbsentVersion};
  Strings versions = worker_.send_request(ComputeVersions{file->bytes, file->is_executable()}).versions;
  // Validate the worker's reply: the version becomes part of a provenance log line and a file name.
  if (versions.empty() || versions[0].find_first_not_of("0123456789abcdef:") != std::string::npos)
    fail("cannot read git objects: the worker returned an invalid file version");
  return versions;
}

std::optional<Strings> RepositoryReader::find_new_commits(Strings tips) const {
  std::optional<Strings> ids = worker_.send_request(FindNewCommits{std::move(tips)}).ids;
  // Validate the worker's reply: each id becomes part of a provenance log line.
  if (ids && !std::ranges::all_of(*ids, [](const std::string& id) { return parse_ref_id(id) == id; }))
    fail("cannot read git objects: the worker returned an invalid commit id");
  return ids;
}

bool RepositoryReader::is_committed_outside(const std::string& name, Strings versions) const {
  return worker_.send_request(FindOutsideCommit{name, std::move(versions)}).is_found;
}

std::optional<CommitSummary> RepositoryReader::read_commit(const std::string& id,
                                                           const std::string& name) const {
  return worker_.send_request(ReadCommit{id, name}).commit;
}

std::optional<std::string> RepositoryReader::diff_files(const OptionalFileContent& old_file,
                                                        const OptionalFileContent& new_file) const {
  return worker_.send_request(ComputeDiff{old_file ? old_file->bytes : "", new_file ? new_file->bytes : ""})
      .hunks;
}

std::optional<std::string> read_index_version(const Fd& git_directory, const std::string& name) try {
  const SandboxedWorker worker(git_directory, {"."}, [](const WorkerRequest& request) {
    return handle_worker_request(request, {}, {});
  });
  return worker.send_request(ReadIndexVersion{name}).version;
} catch (const Error&) {
  return std::nullopt;
}

}  // namespace cordon::provenance
