// The records that the journal stores, in format 1. They are encoded by ipc/codec.h, so any change to a type
// here is a new format, which needs a new `kFormatDirectory` and a migration.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/text.h"
#include "ipc/message.h"

namespace cordon::journal {

inline constexpr const char* kFormatDirectory = "1";

using EntryId = uint64_t;  // Counts from 1 in each project.
using BlobId = uint32_t;   // Identifies a pre-existing inode within one entry. Counts from 1.

struct FileState {
  uint32_t mode = 0;  // With the file type. 0 if the file could not be inspected.
  uint64_t size = 0;
  int64_t mtime_ns = 0;
  int64_t ctime_ns = 0;
  uint64_t inode = 0;
  // A symlink's target. For git's index, a digest of the entries without their stat data.
  std::string detail;
};

enum class Category : uint8_t { file, regenerable, git_state, git_object };
constexpr Category get_last_enumerator(Category) {
  return Category::git_object;
}

// The operation log, which the broker appends to before each change. Paths are canonical and absolute.

// The first change to what is now at `path`.
struct PathTouched {
  std::string path;
  std::optional<FileState> state;  // Absent if the command creates the path.
  BlobId blob = 0;
  int64_t time_ns = 0;
  Category category = Category::file;
  bool was_protected = false;  // The policy would not have let a command put other content there.
};
// The content is about to change. Omitted if its inode has become the blob.
struct ContentReplaced {
  BlobId blob = 0;
  std::string save_error;  // Empty if the blob was saved.
};
struct PathRenamed {
  std::string from;
  std::string to;
  uint64_t inode = 0;  // Of `from`.
  bool is_exchange = false;
};
struct RenameFailed {};  // Cancels the preceding `PathRenamed`.
struct Heartbeat {};     // Updates the log's mtime, which tells when a killed command was last active.
using Operation = std::variant<PathTouched, ContentReplaced, PathRenamed, RenameFailed, Heartbeat>;

// The change list, which replaces the operation log when the command has ended.

struct Version {
  std::string path;
  FileState state;
};

// What became of one file. The files in a moved directory have no change of their own.
struct Change {
  std::optional<Version> before;  // Absent for a creation.
  std::optional<Version> after;   // Absent for a removal.
  BlobId blob = 0;
  int64_t time_ns = 0;
  Category category = Category::file;
  bool was_protected = false;
  bool has_new_content = false;            // Restoring `before` takes more than a rename and attributes.
  bool is_moved = false;                   // Apart from any move of its ancestors.
  bool is_uncertain = false;               // `after` was read late, and may include another program's change.
  std::optional<uint64_t> content_offset;  // Of a copy of the `after` content, in `kContentsFile`.
};
using Changes = std::vector<Change>;

// The entry file, to which the supervisor appends.

struct UndoTarget {
  EntryId id = 0;
  bool includes_later = false;
  Strings paths;
};
struct CommandStarted {
  int64_t time_ns = 0;
  std::string command;
  std::string working_directory;
  std::optional<UndoTarget> undo;
  bool is_background = false;  // For what processes did after their commands had exited.
};
struct HostReached {
  std::string target;  // HOST:PORT
};
struct AccessDenied {
  std::string access;
  std::string target;
  std::string rule_id;
};
struct ChangesRecorded {
  int64_t time_ns = 0;
  uint64_t changed_count = 0;
  uint64_t unsaved_count = 0;
  Strings first_paths;
};
struct CommandFinished {
  int64_t time_ns = 0;
  int32_t status = 0;
};
using EntryRecord = std::variant<CommandStarted, HostReached, AccessDenied, ChangesRecorded, CommandFinished>;

// Returns `record` preceded by its length, as a 32-bit big-endian integer.
template <typename Record>
std::string encode_record(const Record& record);

// Returns the records in `file`, up to the first one that a crash has left incomplete.
template <typename Record>
std::vector<Record> read_records(const Fd& file);

int64_t get_time_ns();  // Since the epoch.

}  // namespace cordon::journal
