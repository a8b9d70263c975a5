// Reads, writes and resolves files. Functions throw `Error` unless documented otherwise.
#pragma once

#include <fcntl.h>
#include <sys/stat.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/fd.h"
#include "base/text.h"

namespace cordon {

inline constexpr size_t kMaxFileSize = 4 << 20;

// Returns whether errno means that the path does not exist, as opposed to a failed lookup.
bool is_missing_path_errno();

// Returns whether errno means that the path does not exist or is inaccessible to this user.
bool is_inaccessible_errno();

// Returns whether `error` is an errno for memory or fd exhaustion or an I/O error, all of which may be
// temporary.
bool is_transient_error(int error);

// Calls access(2). Throws if the lookup itself fails (ENOMEM, for example), because returning false would
// drop a rule.
bool can_access(const std::string& path, int mode);

// Returns false only if `path` is known not to exist. Never throws.
bool might_exist(const std::string& path, int dir_fd = AT_FDCWD);

// Returns the contents of the regular file at `path`, or nullopt if it does not exist.
std::optional<std::string> read_file(const std::string& path, int dir_fd = AT_FDCWD);

// Reads `fd` to EOF. Throws after more than `limit` bytes. `name` is used in error messages.
std::string read_all(int fd, std::string_view name, size_t limit = kMaxFileSize);

// Returns false, with errno set, unless all of `bytes` was written.
bool write_all(int fd, std::string_view bytes);

// Returns an anonymous file that contains `bytes`, at offset 0. Used for data too large for an IPC message.
Fd create_memory_file(std::string_view bytes);

// Atomically replaces `path` with `bytes`: a reader or a crash sees either the old file or the new file.
void replace_file(const std::string& path, std::string_view bytes, mode_t mode, int dir_fd = AT_FDCWD);

// Like `replace_file`, but copies the mode and timestamps of `original`. Git trusts an index entry only if
// the entry is older than the index file.
void replace_file_preserving_metadata(const std::string& path, std::string_view bytes,
                                      const struct stat& original, int dir_fd);
// The filename prefix of the temporary file that `replace_file` writes before the rename.
inline constexpr std::string_view kTempFilePrefix = ".cordon-staged-";

void create_directories(const std::string& path, mode_t mode);

// Removes `path` recursively without following symlinks. Returns false if anything remains.
bool remove_tree(const std::string& path, int dir_fd = AT_FDCWD);

// Like openat with O_CLOEXEC, but fails with ELOOP at any symlink. Returns an invalid Fd, with errno set, on
// failure.
Fd open_no_symlinks(int dir_fd, const std::string& path, uint64_t flags, mode_t mode = 0);

// Returns the lstat result for `path`, or nullopt if it does not exist.
std::optional<struct stat> get_file_status(const std::string& path, int dir_fd = AT_FDCWD);

// Returns the symlink's target, or nullopt with errno set.
std::optional<std::string> read_symlink(const std::string& path, int dir_fd = AT_FDCWD);

struct DirectoryEntry {
  std::string name;
  mode_t type;  // S_IFDIR, S_IFLNK, etc.
};

// Returns the entries of the directory `path`, or an empty list if it does not exist.
std::vector<DirectoryEntry> list_directory(const std::string& path, int dir_fd = AT_FDCWD);

struct CanonicalPath {
  std::string real_path;
  Strings symlinks;  // The symlinks that were followed, each identified by its own real path.
};

// Resolves the symlinks in the existing part of the absolute `path`; the remainder is kept as written.
// `real_prefix` is a prefix that the caller knows to contain no symlinks.
CanonicalPath resolve_path(std::string_view path, std::string_view real_prefix = "/");

}  // namespace cordon
