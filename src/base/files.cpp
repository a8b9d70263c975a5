#include "base/files.h"

#include <dirent.h>
#include <sys/random.h>

#include <array>
#include <climits>
#include <cstdint>

#include "base/error.h"
#include "base/file_state.h"
#include "base/format.h"
#include "base/paths.h"
#include "base/system.h"

namespace cordon {

bool is_missing_path_errno() {
  return errno == ENOENT || errno == ENOTDIR;
}

bool is_inaccessible_errno() {
  return is_missing_path_errno() || errno == EACCES || errno == EPERM || errno == ELOOP ||
         errno == ENAMETOOLONG;
}

bool is_transient_error(int error) {
  return error == ENOMEM || error == EMFILE || error == ENFILE || error == EIO;
}

bool can_access(const std::string& path, int mode) {
  if (access(path.c_str(), mode) == 0) return true;
  if (!is_inaccessible_errno()) fail_errno("check access to", path);
  return false;
}

bool might_exist(const std::string& path, int dir_fd) {
  struct stat status{};
  return fstatat(dir_fd, path.c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0 ||
         (!is_missing_path_errno() && errno != ELOOP);
}

std::optional<std::string> read_file(const std::string& path, int dir_fd) {
  // O_NONBLOCK: a FIFO at `path` must not block the reader.
  const Fd file(openat(dir_fd, path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
  if (!file && is_missing_path_errno()) return std::nullopt;
  struct stat status{};
  check_syscall(fstat(check_syscall(file.get(), "read", path), &status), "read", path);
  if (!S_ISREG(status.st_mode)) fail("cannot read {}: it is not a regular file", path);
  return read_all(file.get(), path);
}

std::string read_all(int fd, std::string_view name, size_t limit) {
  std::string bytes;
  std::array<char, 8192> buffer;
  for (;;) {
    const ssize_t count = read(fd, buffer.data(), buffer.size());
    if (count < 0 && errno == EINTR) continue;
    if (check_syscall(count, "read", name) == 0) return bytes;
    bytes.append(buffer.data(), count);
    if (bytes.size() > limit) fail("{}: larger than the limit of {} MiB", name, limit >> 20);
  }
}

bool write_all(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(fd, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) bytes.remove_prefix(count);
  }
  return true;
}

void replace_file(const std::string& path, std::string_view bytes, mode_t mode, int dir_fd) {
  uint64_t random_suffix = 0;
  check_syscall(getentropy(&random_suffix, sizeof random_suffix), "get random bytes");
  const std::string temp_path =
      join_path(get_parent_directory(path), format_text("{}{:x}", kTempFilePrefix, random_suffix));
  const Fd file(check_syscall(
      openat(dir_fd, temp_path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600), "write", path));
  if (write_all(file.get(), bytes) && fchmod(file.get(), mode) == 0 &&
      renameat(dir_fd, temp_path.c_str(), dir_fd, path.c_str()) == 0) {
    return;
  }
  const int error = errno;
  unlinkat(dir_fd, temp_path.c_str(), 0);
  errno = error;
  fail_errno("write", path);
}

void replace_file_preserving_metadata(const std::string& path, std::string_view bytes,
                                      const struct stat& original, int dir_fd) {
  replace_file(path, bytes, original.st_mode & 0666, dir_fd);
  const std::array<timespec, 2> times{original.st_atim, original.st_mtim};
  utimensat(dir_fd, path.c_str(), times.data(), AT_SYMLINK_NOFOLLOW);
}

void create_directories(const std::string& path, mode_t mode) {
  if (mkdir(path.c_str(), mode) == 0 || errno == EEXIST) return;
  if (errno == ENOENT && path.size() > 1) {
    create_directories(std::string(get_parent_directory(path)), mode);
    if (mkdir(path.c_str(), mode) == 0 || errno == EEXIST) return;
  }
  fail_errno("create", path);
}

bool remove_tree(const std::string& path, int dir_fd) {
  if (unlinkat(dir_fd, path.c_str(), AT_REMOVEDIR) == 0 || errno == ENOENT) return true;
  if (errno == ENOTDIR) return unlinkat(dir_fd, path.c_str(), 0) == 0;
  // Iterates with a single fd, so that deep nesting exhausts neither the stack nor the fd table.
  Strings directory_stack{path};
  const auto open_directory = [](int parent, const std::string& name) {
    // The owner may have removed the directory's permissions.
    std::ignore = fchmodat(parent, name.c_str(), S_IRWXU, AT_SYMLINK_NOFOLLOW);
    return Fd(openat(parent, name.c_str(), O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  };
  Fd current = open_directory(dir_fd, path);
  std::vector<std::vector<DirectoryEntry>> remaining;
  std::vector<struct stat> ancestors;
  try {
    while (current) {
      if (remaining.size() < directory_stack.size()) remaining.push_back(list_directory(".", current.get()));
      if (remaining.back().empty()) {
        if (directory_stack.size() == 1) return unlinkat(dir_fd, path.c_str(), AT_REMOVEDIR) == 0;
        current = Fd(openat(current.get(), "..", O_PATH | O_CLOEXEC));
        // If the directory was moved meanwhile, its parent is outside the tree.
        struct stat parent_status{};
        if (fstat(current.get(), &parent_status) != 0 || !is_same_file(parent_status, ancestors.back()))
          return false;
        ancestors.pop_back();
        unlinkat(current.get(), directory_stack.back().c_str(), AT_REMOVEDIR);
        directory_stack.pop_back();
        remaining.pop_back();
        continue;
      }
      const DirectoryEntry entry = std::move(remaining.back().back());
      remaining.back().pop_back();
      if (entry.type == S_IFDIR) {
        check_syscall(fstat(current.get(), &ancestors.emplace_back()), "stat", path);
        current = open_directory(current.get(), entry.name);
        directory_stack.push_back(entry.name);
      } else {
        unlinkat(current.get(), entry.name.c_str(), 0);
      }
    }
  } catch (const Error&) {
    return false;
  }
  return false;
}

std::optional<struct stat> get_file_status(const std::string& path, int dir_fd) {
  struct stat status{};
  if (fstatat(dir_fd, path.c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0) return status;
  if (is_missing_path_errno()) return std::nullopt;
  fail_errno("stat", path);
}

std::optional<std::string> read_symlink(const std::string& path, int dir_fd) {
  std::array<char, PATH_MAX> target;
  const ssize_t length = readlinkat(dir_fd, path.c_str(), target.data(), target.size());
  if (length < 0) return std::nullopt;
  return std::string(target.data(), length);
}

std::vector<DirectoryEntry> list_directory(const std::string& path, int dir_fd) {
  const Fd directory(openat(dir_fd, path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!directory && is_missing_path_errno()) return {};
  std::vector<DirectoryEntry> entries;
  const auto add_entry = [&](const char* name, unsigned char type) {
    if (name == std::string_view(".") || name == std::string_view("..")) return;
    if (type != DT_UNKNOWN) {
      entries.push_back({name, static_cast<mode_t>(DTTOIF(type))});
    } else if (const auto status = get_file_status(name, directory.get())) {
      entries.push_back({name, static_cast<mode_t>(status->st_mode & S_IFMT)});
    }
  };
  if (!directory || !visit_directory_entries(directory, add_entry)) fail_errno("list", path);
  return entries;
}

CanonicalPath resolve_path(std::string_view path, std::string_view real_prefix) {
  constexpr size_t kMaxSymlinks = 40;  // The kernel's limit: a longer chain fails with ELOOP.
  if (!is_within(path, real_prefix)) real_prefix = "/";
  CanonicalPath result{std::string(real_prefix), {}};
  std::string remaining_path(get_relative_path(path, real_prefix));
  std::string missing_prefix;
  while (!remaining_path.empty()) {
    const std::string component = remaining_path.substr(0, remaining_path.find('/'));
    remaining_path.erase(0, component.size() + 1);
    if (component.empty() || component == ".") continue;
    if (component == "..") {
      result.real_path.resize(get_parent_directory(result.real_path).size());
      continue;
    }
    std::string next = join_path(result.real_path, component);
    if (!is_within(next, missing_prefix) && result.symlinks.size() < kMaxSymlinks) {
      if (const auto target = read_symlink(next)) {
        result.symlinks.push_back(std::move(next));
        if (target->starts_with('/')) result.real_path = "/";
        remaining_path = *target + "/" + remaining_path;
        continue;
      }
      // The command cannot search a directory that this user cannot search.
      if (is_missing_path_errno() || errno == EACCES || errno == EPERM || errno == ENAMETOOLONG) {
        missing_prefix = next;
      } else if (errno != EINVAL) {
        fail_errno("resolve", next);
      }
    }
    result.real_path = std::move(next);
  }
  canonicalize_path_case(result.real_path);
  return result;
}

}  // namespace cordon
