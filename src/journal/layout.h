// The journal's files, under cordon's state directory:
//
//   journal/1/usage                   the store's approximate size, for all projects
//   journal/1/eviction.lock
//   journal/1/projects/PATH/_/        one project's journal:
//     sequence                          the last id
//     ID.entry                          `EntryRecord`s; locked while the command runs
//     open/NAME/                        a segment: the operation log, locked, and the blobs saved so far
//     ID/                               a closed segment: the change list, the contents file and the blobs
//     versions/                         hard links to the blobs of large files that have not changed since
#pragma once

#include <string>

#include "journal/records.h"
#include "policy/policy.h"

namespace cordon::journal {

inline constexpr const char* kOpenDirectory = "open";
inline constexpr const char* kVersionsDirectory = "versions";
inline constexpr std::string_view kEntrySuffix = ".entry";
inline constexpr const char* kOperationsFile = "operations";
inline constexpr const char* kChangesFile = "changes";
inline constexpr const char* kContentsFile = "contents";
inline constexpr char kRegenerableBlobPrefix = 'r';

std::string get_store_directory(const BaseDirectories& directories);
std::string get_project_journal(const BaseDirectories& directories);

// Returns whether the commands of a sandbox with `policy` are recorded.
bool is_enabled(const Policy& policy);

// Returns the name of a blob in its segment. Eviction tells a regenerable one by its name.
std::string get_blob_name(BlobId blob, Category category);

}  // namespace cordon::journal
