#include "journal/file_states.h"

#include <array>
#include <cstring>
#include <list>

#include "base/files.h"
#include "base/linux/directory_access.h"
#include "base/paths.h"
#include "git/format/index.h"

namespace cordon::journal {
namespace {

int64_t to_nanoseconds(const timespec& time) {
  // A file can have any 64-bit number of seconds.
  constexpr int64_t kMaxSeconds = 9'000'000'000;
  return std::clamp<int64_t>(time.tv_sec, -kMaxSeconds, kMaxSeconds) * 1'000'000'000 + time.tv_nsec;
}

}  // namespace

FileState make_file_state(const struct stat& status, int dir_fd, const std::string& name) {
  return {status.st_mode,
          static_cast<uint64_t>(status.st_size),
          to_nanoseconds(status.st_mtim),
          to_nanoseconds(status.st_ctim),
          status.st_ino,
          S_ISLNK(status.st_mode) ? read_symlink(name, dir_fd).value_or("") : ""};
}

bool is_same_state(const FileState& left, const FileState& right) {
  if (left.mode != right.mode) return false;
  if (S_ISDIR(left.mode)) return true;
  if (S_ISREG(left.mode) && !left.detail.empty() && !right.detail.empty()) return left.detail == right.detail;
  return left.size == right.size && left.mtime_ns == right.mtime_ns &&
         (!S_ISLNK(left.mode) || left.detail == right.detail);
}

bool has_same_bytes(const Fd& file, const Fd& other_file, uint64_t size, uint64_t other_offset) {
  std::array<char, 32 << 10> bytes;
  std::array<char, 32 << 10> other_bytes;
  for (uint64_t offset = 0; offset < size;) {
    const ssize_t count =
        pread(file.get(), bytes.data(), std::min(bytes.size(), size - offset), static_cast<off_t>(offset));
    if (count <= 0 ||
        pread(other_file.get(), other_bytes.data(), count, static_cast<off_t>(other_offset + offset)) !=
            count ||
        std::memcmp(bytes.data(), other_bytes.data(), count) != 0)
      return false;
    offset += count;
  }
  return true;
}

void add_index_digest(std::string_view path, const Fd& file, FileState& state) {
  if (!file || get_basename(path) != "index" || state.size > kMaxIndexSize) return;
  state.detail = digest_index_entries(read_all(file.get(), path, kMaxIndexSize)).value_or("");
}

int PathInspector::run_in_directory(std::string_view directory, const std::function<bool(int)>& look_up) {
  if (directory != directory_) {
    directory_ = directory;
    directory_fd_ = open_no_symlinks(AT_FDCWD, directory_, O_PATH | O_DIRECTORY);
    directory_errno_ = errno;
  }
  const int error = !directory_fd_ ? directory_errno_ : look_up(directory_fd_.get()) ? 0 : errno;
  if (error != EACCES) return error;
  std::list<ScopedDirectoryAccess> ancestors;
  ancestors.emplace_back(open_no_symlinks(AT_FDCWD, "/", O_PATH | O_DIRECTORY), 0);
  for (const std::string_view name : split(directory, '/')) {
    Fd next = open_no_symlinks(ancestors.back().fd(), std::string(name), O_PATH | O_DIRECTORY);
    if (!next) return errno;
    ancestors.emplace_back(std::move(next), S_IRUSR | S_IXUSR);
  }
  return look_up(ancestors.back().fd()) ? 0 : errno;
}

std::optional<FileState> PathInspector::read_state(const std::string& path) {
  const std::string name(get_basename(path));
  FileState state;
  const int error = run_in_directory(get_parent_directory(path), [&](int directory) {
    struct stat status{};
    if (fstatat(directory, name.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0) return false;
    state = make_file_state(status, directory, name);
    return true;
  });
  return error == ENOENT || error == ENOTDIR || error == ELOOP ? std::nullopt
                                                               : std::optional(std::move(state));
}

Fd PathInspector::open_file(const std::string& path) {
  Fd file;
  run_in_directory(get_parent_directory(path), [&](int directory) {
    file = open_no_symlinks(directory, std::string(get_basename(path)), O_RDONLY | O_NONBLOCK | O_NOCTTY);
    return static_cast<bool>(file);
  });
  struct stat status{};
  return file && fstat(file.get(), &status) == 0 && S_ISREG(status.st_mode) ? std::move(file) : Fd();
}

std::optional<Strings> PathInspector::list_names(const std::string& path) {
  Strings names;
  const int error = run_in_directory(path, [&](int directory) {
    if (faccessat(directory, ".", R_OK | X_OK, AT_EACCESS) != 0) return false;
    for (DirectoryEntry& entry : list_directory(".", directory)) names.push_back(std::move(entry.name));
    return true;
  });
  return error == 0 ? std::optional(std::move(names)) : std::nullopt;
}

}  // namespace cordon::journal
