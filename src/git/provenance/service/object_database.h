// Reads git's objects and index through libgit2. Except for `list_object_directories`, call these functions
// only in a `SandboxedWorker`. Each object is verified against its id, and replace refs and grafts are
// ignored, so a command cannot change what an id refers to by modifying the git directory.
#pragma once

#include <cstdint>
#include <expected>
#include <optional>
#include <string>
#include <string_view>

#include "base/fd.h"
#include "base/text.h"
#include "protocol/provenance_worker.h"

struct git_repository;

namespace cordon::provenance {

// A version is a file's mode and blob id, as "100644:ID", or this value if the file does not exist.
inline constexpr const char* kAbsentVersion = "absent";

std::string compute_blob_version(std::string_view bytes, bool is_executable);

// Returns the version of `path` in the file `index` of the current directory. Throws if the index cannot be
// read.
std::string read_version_from_index(const std::string& path);

// Returns the hunks of a unified diff, or nullopt if either text is binary.
std::optional<std::string> compute_diff(std::string_view old_text, std::string_view new_text);

// Returns the repository's object directory and those of its alternates.
Strings list_object_directories(const Fd& common_directory);

class ObjectDatabase {
 public:
  explicit ObjectDatabase(const Strings& directories);

  struct Commit {
    std::string tree;  // Empty for any object that is not a commit. A tag has its target as its only parent.
    Strings parents;
    int64_t time = INT64_MAX;
  };
  std::expected<Commit, WorkerFailure> read_commit(const std::string& id) const;

  // Returns nullopt if a tree on the way to `path` cannot be read.
  std::optional<std::string> read_version(const Commit& commit, const std::string& path) const;

 private:
  git_repository* repository_ = nullptr;  // Never freed, because the worker process is short-lived.
};

}  // namespace cordon::provenance
