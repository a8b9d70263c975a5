#include "broker/fs/path_resolver.h"

#include <sys/syscall.h>

#include <algorithm>
#include <array>
#include <climits>
#include <csignal>

#include "base/error.h"
#include "base/files.h"
#include "base/format.h"
#include "base/paths.h"
#include "broker/emulation/mount_emulation.h"
#include "broker/fs/case_folding_check.h"
#include "broker/fs/lazy_mount_trigger.h"
#include "broker/fs/private_entries.h"

namespace cordon::broker {
namespace {

constexpr int kMaxSymlinks = 40;  // The kernel's MAXSYMLINKS.

struct stat stat_open_fd(const Fd& file) {
  struct stat status{};
  check_syscall(fstat(file.get(), &status), "stat an open file");
  return status;
}

std::string find_entry_name(const Fd& parent, const struct stat& child) {
  for (const DirectoryEntry& entry : list_directory(".", parent.get())) {
    const auto status = entry.type == S_IFDIR ? get_file_status(entry.name, parent.get()) : std::nullopt;
    if (status && is_same_file(*status, child)) return entry.name;
  }
  throw Error("a directory was removed during path resolution", ENOENT);
}

}  // namespace

class PathResolver::PathWalker {
 public:
  PathWalker(const PathResolver& resolver, const CallingThread& caller, Fd caller_root, std::string path)
      : resolver_(resolver),
        caller_(caller),
        caller_root_(std::move(caller_root)),
        remaining_path_(std::move(path)) {}

  ErrnoOr<void> run(LookupOptions lookup, ResolvedPath& resolved) {
    const LookupOptions::LastComponent last_component = lookup.last_component;
    for (;;) {
      if (remaining_path_.starts_with('/')) start_at_root(resolved);
      skip_directories(resolved);
      const bool is_last = consume_component(resolved);
      if (resolved.component == ".." && caller_root_ &&
          is_same_file(stat_open_fd(resolved.dir_fd), stat_open_fd(caller_root_))) {
        resolved.component = ".";
      }
      if (is_last &&
          (last_component == LookupOptions::LastComponent::entry ||
           (last_component == LookupOptions::LastComponent::no_follow && !resolved.has_trailing_slash)))
        return {};
      if (is_last && lookup.is_creating && resolved.has_trailing_slash) return {};
      const auto& status = resolved.get_status();
      if (is_last && has_errno(status, ENOENT)) return {};
      RETURN_IF_ERROR(status);
      if (S_ISLNK(status->st_mode)) {
        RETURN_IF_ERROR(follow_symlink(resolved, last_component, lookup.records_symlinks));
        if (resolved.component.empty() && remaining_path_.empty()) return {};
      } else if (is_last) {
        return {};
      } else {
        ErrnoOr<Fd> directory = resolved.open_path_fd();
        RETURN_IF_ERROR(directory);
        resolved.dir_fd = std::move(*directory);
      }
    }
  }

 private:
  void start_at_root(ResolvedPath& resolved) {
    const Fd& root = caller_root_ ? caller_root_ : resolver_.root_;
    remaining_path_.erase(0, remaining_path_.find_first_not_of('/'));
    if (remaining_path_.empty()) remaining_path_ = ".";
    // Usually a single syscall covers both the root and the intermediate directories.
    if (!skip_directories_from(root, resolved)) resolved.dir_fd = root.duplicate();
  }

  // Most paths contain no symlink, so the kernel can traverse all their directories in one syscall.
  bool skip_directories_from(const Fd& directory, ResolvedPath& resolved) {
    const size_t slash = remaining_path_.rfind('/', remaining_path_.find_last_not_of('/'));
    if (!std::exchange(can_skip_directories_, false) || caller_root_ || slash == std::string::npos)
      return false;
    Fd last_directory =
        open_no_symlinks(directory.get(), remaining_path_.substr(0, slash), O_PATH | O_DIRECTORY);
    if (!last_directory) return false;
    resolved.dir_fd = std::move(last_directory);
    remaining_path_.erase(0, slash + 1);
    return true;
  }

  void skip_directories(ResolvedPath& resolved) { skip_directories_from(resolved.dir_fd, resolved); }

  bool consume_component(ResolvedPath& resolved) {
    const size_t end = std::min(remaining_path_.find('/'), remaining_path_.size());
    const size_t next = std::min(remaining_path_.find_first_not_of('/', end), remaining_path_.size());
    resolved.component = remaining_path_.substr(0, end);
    resolved.forget_status();
    resolved.is_from_writable_fd = false;
    resolved.has_trailing_slash = next > end;
    remaining_path_.erase(0, next);
    return remaining_path_.empty();
  }

  ErrnoOr<void> follow_symlink(ResolvedPath& resolved, LookupOptions::LastComponent last_component,
                               bool records_symlinks) {
    if (++symlink_count_ > kMaxSymlinks) return Errno(ELOOP);
    can_skip_directories_ = true;
    if (resolved.get_status()->st_dev == resolver_.proc_device_) {
      resolved.has_proc_symlink = true;
      if (resolved.component == "self" || resolved.component == "thread-self")
        return follow_proc_self(resolved, last_component);
      const std::string directory = resolver_.get_fd_path(resolved.dir_fd);
      if (!is_within(directory, "/proc") ||
          is_private_cordon_proc_path(join_path(directory, resolved.component)))
        return Errno(EACCES);
      // A magic link refers to an open file, and its readlink text is only a description.
      if (get_basename(directory) == "fd") {
        return move_to_open_file(
            get_task_fd(
                static_cast<pid_t>(parse_number(get_basename(get_parent_directory(directory))).value()),
                static_cast<int>(parse_number(resolved.component).value())),
            resolved);
      }
      if (directory != "/proc") {
        Fd file(openat(resolved.dir_fd.get(), resolved.component.c_str(), O_PATH | O_CLOEXEC));
        if (!file) return Errno(errno);
        return move_to_open_file(RemoteFd{std::move(file)}, resolved);
      }
    }
    if (records_symlinks)
      resolved.symlinks.push_back(
          join_path(resolver_.get_directory_path(resolved.dir_fd), resolved.component));
    const auto symlink_target = read_symlink(resolved.component, resolved.dir_fd.get());
    if (!symlink_target) return Errno(errno);
    prepend_symlink_target(*symlink_target, resolved);
    return {};
  }

  ErrnoOr<void> follow_proc_self(ResolvedPath& resolved, LookupOptions::LastComponent last_component) {
    // The broker cannot search /proc/PID/fd of a non-dumpable process.
    const std::string_view remaining_path = remaining_path_;
    const unsigned long fd_number =
        parse_number(remaining_path.starts_with("fd/")
                         ? remaining_path.substr(3, remaining_path.find('/', 3) - 3)
                         : "")
            .value_or(ULONG_MAX);
    const bool is_followed =
        last_component == LookupOptions::LastComponent::follow ||
        remaining_path.find_first_not_of('/', remaining_path.find('/', 3)) != std::string::npos;
    if (fd_number <= INT_MAX && is_followed) {
      remaining_path_.erase(0, 3);
      consume_component(resolved);
      if (!move_to_open_file(caller_.get_remote_fd(static_cast<int>(fd_number)), resolved))
        return Errno(ENOENT);
      return {};
    }
    const std::string process = std::to_string(caller_.process());
    prepend_symlink_target(
        resolved.component == "self" ? process : format_text("{}/task/{}", process, caller_.thread()),
        resolved);
    return {};
  }

  void prepend_symlink_target(const std::string& symlink_target, const ResolvedPath& resolved) {
    remaining_path_ = resolved.has_trailing_slash ? symlink_target + "/" + remaining_path_ : symlink_target;
  }

  static ErrnoOr<void> move_to_open_file(ErrnoOr<RemoteFd> remote_fd, ResolvedPath& resolved) {
    RETURN_IF_ERROR(remote_fd);
    resolved.is_from_writable_fd = grants_write_access(remote_fd->flags);
    resolved.dir_fd = std::move(remote_fd->file);
    resolved.component.clear();
    resolved.forget_status();
    return {};
  }

  const PathResolver& resolver_;
  const CallingThread& caller_;
  Fd caller_root_;  // Empty if the broker's root applies.
  std::string remaining_path_;
  bool can_skip_directories_ = true;
  int symlink_count_ = 0;
};

PathResolver::PathResolver(bool callers_may_chroot, LazyMountTrigger& mount_trigger,
                           PrivateEntries& private_entries, DenialQueue& denials)
    : root_(check_syscall(open("/", O_PATH | O_CLOEXEC), "open", "/")),
      self_fd_directory_(check_syscall(open("/proc/self/fd", O_PATH | O_CLOEXEC), "open", "/proc/self/fd")),
      proc_device_(stat_open_fd(self_fd_directory_).st_dev),
      callers_may_chroot_(callers_may_chroot),
      mount_trigger_(mount_trigger),
      private_entries_(private_entries),
      denials_(denials) {}

std::string PathResolver::get_fd_path(const Fd& file) const {
  // The kernel returns no path longer than PATH_MAX, so the components are found by listing each parent
  // directory.
  constexpr size_t kMaxPathLength = 64 << 10;
  std::string suffix;
  for (Fd ancestor;;) {
    const Fd& current = ancestor ? ancestor : file;
    if (const auto path = read_symlink(std::to_string(current.get()), self_fd_directory_.get()))
      return *path + suffix;
    if (errno != ENAMETOOLONG || suffix.size() > kMaxPathLength) fail_errno("get the path of an open file");
    Fd parent(
        check_syscall(openat(current.get(), "..", O_PATH | O_CLOEXEC), "open the parent of a directory"));
    suffix.insert(0, "/" + find_entry_name(parent, stat_open_fd(current)));
    ancestor = std::move(parent);
  }
}

// fchdir and getcwd together cost less than one readlink in /proc.
std::string PathResolver::get_directory_path(const Fd& directory) const {
  std::array<char, PATH_MAX> path;
  const bool is_found =
      fchdir(directory.get()) == 0 && syscall(SYS_getcwd, path.data(), path.size()) > 0 && path[0] == '/';
  return is_found ? path.data() : get_fd_path(directory);
}

ErrnoOr<ResolvedPath> PathResolver::resolve_fd(ErrnoOr<Fd> file) const {
  RETURN_IF_ERROR(file);
  std::string path = get_fd_path(*file);
  return validate_path({std::move(*file), "", std::move(path)});
}

ErrnoOr<ResolvedPath> PathResolver::validate_path(ResolvedPath resolved) const {
  if (mount_emulation_ != nullptr) RETURN_IF_ERROR(mount_emulation_->validate_path(resolved));
  if (case_folding_check_ != nullptr)
    RETURN_IF_ERROR(denials_.deny_if_set(resolved.path, case_folding_check_->check_path(resolved.path)));
  return resolved;
}

ErrnoOr<ResolvedPath> PathResolver::resolve_path(const CallingThread& caller, int dir_fd,
                                                 const std::string& path, LookupOptions lookup) const {
  if (path.empty())
    return lookup.allows_empty_path ? resolve_fd(caller.open_directory(dir_fd)) : Errno(ENOENT);
  ErrnoOr<Fd> caller_root = lookup.resolves_in_root ? caller.open_directory(dir_fd)
                            : callers_may_chroot_   ? caller.open_root()
                                                    : Fd();
  RETURN_IF_ERROR(caller_root);
  ErrnoOr<Fd> start_directory = path.starts_with('/') ? Fd() : caller.open_directory(dir_fd);
  RETURN_IF_ERROR(start_directory);
  ErrnoOr<ResolvedPath> resolved =
      walk_path(caller, std::move(*start_directory), std::move(*caller_root), path, lookup);
  const bool changes_entry =
      lookup.last_component == LookupOptions::LastComponent::entry || lookup.is_creating;
  if (changes_entry && has_errno(resolved, ENOENT) && private_entries_.create_marked_directory(path))
    return resolve_path(caller, dir_fd, path, lookup);
  RETURN_IF_ERROR(resolved);
  if (mount_trigger_.mount_if_triggered(resolved->path)) return resolve_path(caller, dir_fd, path, lookup);
  if (resolved->component.empty() || resolved->is_dot_or_dot_dot()) return resolved;
  std::string other_path;
  if (!path.starts_with('/') && mount_trigger_.is_on_covered_mount(*resolved)) {
    other_path = resolved->path;
    if (dir_fd >= 0) mount_trigger_.record_covered_fd(dir_fd);
  } else if (changes_entry) {
    other_path = private_entries_.prepare_entry(*resolved, path, lookup.is_creating);
  } else if (lookup.last_component == LookupOptions::LastComponent::no_follow) {
    other_path = private_entries_.follow_store_symlink(*resolved);
  }
  if (other_path.empty()) return resolved;
  if (resolved->has_trailing_slash) other_path += '/';
  // The path is canonical, so it applies to the broker's root.
  return walk_path(caller, Fd(), Fd(), other_path, lookup);
}

ErrnoOr<ResolvedPath> PathResolver::resolve_as_broker(const CallingThread& caller, const Fd& directory,
                                                      const std::string& path) const {
  if (mount_emulation_ != nullptr && mount_emulation_->redirect_path(path) != path) return Errno(EXDEV);
  return walk_path(caller, directory.duplicate(), Fd(), path, {});
}

ErrnoOr<ResolvedPath> PathResolver::walk_path(const CallingThread& caller, Fd directory, Fd caller_root,
                                              const std::string& path, LookupOptions lookup) const {
  ResolvedPath resolved{std::move(directory)};
  const bool is_redirected = mount_emulation_ != nullptr && !caller_root;
  PathWalker walker(*this, caller, std::move(caller_root),
                    is_redirected ? mount_emulation_->redirect_path(path) : path);
  RETURN_IF_ERROR(walker.run(lookup, resolved));
  resolved.path =
      resolved.component.empty() ? get_fd_path(resolved.dir_fd) : get_directory_path(resolved.dir_fd);
  if (resolved.component.empty()) return validate_path(std::move(resolved));
  if (!resolved.path.starts_with('/')) return Errno(ENOTDIR);  // The directory fd is a pipe or socket.
  resolved.path = join_path(resolved.path, resolved.component);
  if (resolved.is_dot_or_dot_dot()) resolved.path = normalize_path(resolved.path);
  return validate_path(std::move(resolved));
}

ErrnoOr<ResolvedPath> PathResolver::resolve_path(const Syscall& call, size_t index,
                                                 LookupOptions lookup) const {
  const ErrnoOr<std::string> path = call.caller->read_string(call.arguments.at(index + 1), PATH_MAX);
  RETURN_IF_ERROR(path);
  return resolve_path(*call.caller, call.get_int_argument(index), *path, lookup);
}

bool is_cordon_task(pid_t tid) {
  return tid == getppid() || (tid > 0 && tgkill(getpid(), tid, 0) == 0);
}

bool is_private_cordon_proc_path(std::string_view path) {
  if (!is_below(path, "/proc")) return false;
  const auto components = split(path, '/');
  const auto tid = static_cast<pid_t>(parse_number(components[1]).value_or(0));
  if (components.size() == 2 || !is_cordon_task(tid)) return false;
  constexpr std::array kPublicEntries{"stat", "statm", "status", "cmdline", "comm", "cgroup", "task"};
  return !std::ranges::contains(kPublicEntries, components.back());
}

}  // namespace cordon::broker
