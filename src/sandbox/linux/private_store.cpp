#include "sandbox/linux/private_store.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <map>

#include "base/error.h"
#include "base/file_state.h"
#include "base/files.h"
#include "base/paths.h"
#include "policy/fs/private_paths.h"

namespace cordon {
namespace {

using ViewKind = ViewEntry::Kind;

constexpr std::string_view kDisplacedSuffix = ".cordon-displaced";
// The mode of a file that is only a mount point. Such a directory has this and S_IRWXU.
constexpr mode_t kMountPointMode = S_ISVTX;
constexpr const char* kMountPointTarget = "/dev/null/cordon-mount-point";
constexpr int kMaxStoreDepth = 50;
// More markers than this are followed only by a program that walks the home directory.
constexpr size_t kMaxReportedMarkers = 8;
// A marker's mtime records whether the project has been told about it.
constexpr time_t kUnreportedMarker = 1;
constexpr time_t kReportedMarker = 2;

// File timestamps advance at least this often.
constexpr std::chrono::milliseconds kFileClockTick{10};

std::chrono::nanoseconds get_atime(const struct stat& status) {
  return std::chrono::seconds(status.st_atim.tv_sec) + std::chrono::nanoseconds(status.st_atim.tv_nsec);
}

// Under relatime, following a symlink updates its atime if that is not later than its mtime.
void reset_symlink_times(int dir_fd, const std::string& name, time_t mtime) {
  const std::array<timespec, 2> times{{{0, 0}, {mtime, 0}}};
  utimensat(dir_fd, name.c_str(), times.data(), AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH);
}

bool create_cordon_symlink(const std::string& target, int dir_fd, const std::string& name) {
  if (symlinkat(target.c_str(), dir_fd, name.c_str()) != 0) return false;
  reset_symlink_times(dir_fd, name, kUnreportedMarker);
  return true;
}

// Unlike flock, this keeps the shared lock if the exclusive one is unavailable.
bool set_store_lock(const Fd& lock, short type, int command) {
  struct flock whole_file{.l_type = type};
  return TEMP_FAILURE_RETRY(fcntl(lock.get(), command, &whole_file)) == 0;
}

// A command may have removed the directory's permissions.
Fd open_accessible_directory(int dir_fd, const std::string& path) {
  Fd directory = open_no_symlinks(dir_fd, path, O_PATH | O_DIRECTORY);
  struct stat status{};
  check_syscall(fstat(check_syscall(directory.get(), "open the private directory", path), &status), "stat",
                path);
  if ((status.st_mode & S_IRWXU) != S_IRWXU)
    check_syscall(chmod(get_proc_fd_path(directory).c_str(), (status.st_mode & 07777) | S_IRWXU), "chmod",
                  path);
  return directory;
}

class StoreWriter {
 public:
  StoreWriter(const Policy& policy, const HomeView& view, StoreLayout layout, bool is_only_user)
      : policy_(policy), reads_(view.reads), layout_(layout), is_only_user_(is_only_user) {
    for (const ViewEntry& entry : view.entries)
      children_[get_parent_directory(entry.path)].emplace(get_basename(entry.path), &entry);
  }

  void write_store(const PrivateBase& base) {
    base_ = &base;
    create_directories(base.store, 0700);
    const Fd store = open_accessible_directory(AT_FDCWD, base.store);
    write_directory(store, base.path);
    if (base.name == kRuntimeBaseName) return;
    const std::string name(kMarkerDirectory);
    if (const auto status = get_file_status(name, store.get()); status && !S_ISDIR(status->st_mode))
      displace_entry(store, name);
    mkdirat(store.get(), name.c_str(), 0700);
    const Fd markers = open_accessible_directory(store.get(), name);
    create_cordon_symlink(".", markers.get(), std::string(get_basename(kMarkerSymlink)));
  }

  // Returns false if an outdated entry remains, because another sandbox may have a mount on it.
  bool is_complete() const { return is_complete_; }

 private:
  // What the store needs at one name.
  struct Requirement {
    mode_t type = 0;  // 0 if the name must be free.
    std::string target;
    bool yields_to_commands = false;  // A command's file may have the name instead.
  };

  std::string get_marker_text(const std::string& path) const {
    return get_marker_target(get_relative_path(path, base_->path));
  }

  std::string get_symlink_target(const ViewEntry& entry) const {
    // A symlink to a base directory must lead to the project's version of it.
    const std::string real_path = entry.type == S_IFLNK ? resolve_path(entry.path).real_path : "";
    return std::ranges::contains(reads_.home_classes().bases(), real_path, &PrivateBase::path)
               ? get_store_path(policy_.host_paths, real_path)
               : entry.path;
  }

  // Without an overlay, a tool that writes to its cache needs the project's own.
  bool is_unusable_cache(const std::string& path) const {
    return reads_.home_classes().classify_path(path) == HomeClass::cache &&
           std::ranges::none_of(policy_.host_paths.tool_caches, [&](const ToolCache& cache) {
             return cache.path == path && cache.tool->is_usable_read_only;
           });
  }

  Requirement get_requirement(const ViewEntry& entry) const {
    if (entry.kind == ViewKind::marker) {
      return base_->name == kRuntimeBaseName ? Requirement{0, "", true}
                                             : Requirement{S_IFLNK, get_marker_text(entry.path), true};
    }
    if (layout_ == StoreLayout::mount_points) {
      if (entry.kind == ViewKind::directory || entry.type == S_IFDIR) return {S_IFDIR};
      if (entry.type == S_IFLNK) return {S_IFLNK, kMountPointTarget};
      return {entry.type == 0 ? 0U : S_IFREG};
    }
    if (entry.kind == ViewKind::directory && reads_.home_classes().find_base(entry.path) != nullptr)
      return {S_IFDIR};
    // A dangling symlink would look like an existing path. The broker creates the granted path on the host.
    if (entry.type == 0) return {};
    if (entry.kind != ViewKind::writable && is_unusable_cache(entry.path)) return {0, "", true};
    return {S_IFLNK, get_symlink_target(entry)};
  }

  bool is_cordon_entry(const Fd& directory, const std::string& name, const std::string& path) const {
    const auto status = get_file_status(name, directory.get());
    if (!status) return false;
    if (S_ISDIR(status->st_mode)) return (status->st_mode & 07777) == (kMountPointMode | S_IRWXU);
    if (!S_ISLNK(status->st_mode))
      return status->st_mode == (S_IFREG | kMountPointMode) && status->st_size == 0;
    return status->st_mtime == kUnreportedMarker || status->st_mtime == kReportedMarker ||
           read_symlink(name, directory.get()) == path;
  }

  // Returns whether `name` is gone. A directory stays if a command has put a file in it.
  bool remove_cordon_entry(const Fd& directory, const DirectoryEntry& entry, const std::string& path,
                           int depth = 0) {
    if (depth == kMaxStoreDepth || !is_cordon_entry(directory, entry.name, path)) return false;
    if (entry.type != S_IFDIR) return unlinkat(directory.get(), entry.name.c_str(), 0) == 0;
    const Fd child = open_no_symlinks(directory.get(), entry.name, O_PATH | O_DIRECTORY);
    if (!child || faccessat(child.get(), ".", R_OK | X_OK, 0) != 0) return false;
    for (const DirectoryEntry& nested : list_directory(".", child.get()))
      remove_cordon_entry(child, nested, join_path(path, nested.name), depth + 1);
    return unlinkat(directory.get(), entry.name.c_str(), AT_REMOVEDIR) == 0;
  }

  static void displace_entry(const Fd& directory, const std::string& name) {
    std::string new_name = name + std::string(kDisplacedSuffix);
    while (get_file_status(new_name, directory.get())) new_name += '~';
    check_syscall(renameat(directory.get(), name.c_str(), directory.get(), new_name.c_str()), "rename", name);
  }

  // Returns whether the name of `existing` is free afterwards.
  bool clear_name(const Fd& directory, const DirectoryEntry& existing, const std::string& path,
                  const Requirement& required) {
    if (existing.type == required.type) {
      if (required.type != S_IFLNK) return false;
      const auto status = get_file_status(existing.name, directory.get());
      const bool is_current = read_symlink(existing.name, directory.get()) == required.target;
      if (is_current && status) reset_symlink_times(directory.get(), existing.name, status->st_mtime);
      if (is_current) return false;
    }
    // Removing a mount point detaches its mounts in every namespace.
    if (!is_only_user_ && existing.type != S_IFLNK && is_cordon_entry(directory, existing.name, path) &&
        required.yields_to_commands)
      return is_complete_ = false;
    if (remove_cordon_entry(directory, existing, path)) return true;
    if (!required.yields_to_commands) displace_entry(directory, existing.name);
    return !required.yields_to_commands;
  }

  static void create_entry(const Fd& directory, const std::string& name, const Requirement& required) {
    if (required.yields_to_commands &&
        renameat2(directory.get(), (name + std::string(kDisplacedSuffix)).c_str(), directory.get(),
                  name.c_str(), RENAME_NOREPLACE) == 0)
      return;
    if (required.type == 0) return;
    const bool is_created = required.type == S_IFLNK
                                ? create_cordon_symlink(required.target, directory.get(), name)
                                : create_mount_point(directory.get(), name, required.type);
    if (!is_created && errno != EEXIST) fail_errno("create the private home directory's entry", name);
  }

  void write_directory(const Fd& directory, const std::string& host_directory) {
    auto missing = children_[host_directory];
    for (const DirectoryEntry& existing : list_directory(".", directory.get())) {
      const std::string path = join_path(host_directory, existing.name);
      const auto found = missing.find(existing.name);
      if (found != missing.end()) {
        if (!clear_name(directory, existing, path, get_requirement(*found->second))) missing.erase(found);
      } else if (existing.name.ends_with(kDisplacedSuffix)) {
        const std::string name = existing.name.substr(0, existing.name.size() - kDisplacedSuffix.size());
        if (!children_[host_directory].contains(name)) create_entry(directory, name, {0, "", true});
      } else if (existing.type != S_IFDIR || is_only_user_ ||
                 reads_.home_classes().find_base(path) == nullptr) {
        remove_cordon_entry(directory, existing, path);
      }
    }
    for (const auto& [name, entry] : missing)
      create_entry(directory, std::string(name), get_requirement(*entry));
    for (const auto& [name, entry] : children_[host_directory]) {
      if (entry->kind != ViewKind::directory || get_requirement(*entry).type != S_IFDIR) continue;
      write_directory(open_accessible_directory(directory.get(), std::string(name)), entry->path);
    }
  }

  const Policy& policy_;
  const ReadRules& reads_;
  StoreLayout layout_;
  bool is_only_user_;
  const PrivateBase* base_ = nullptr;
  std::map<std::string_view, std::map<std::string_view, const ViewEntry*>> children_;
  bool is_complete_ = true;
};

// The store needs no change while this value stays the same, which saves each launch a listing of it.
size_t compute_store_fingerprint(const HostPaths& host_paths, const HomeView& view, StoreLayout layout) {
  size_t sum = layout == StoreLayout::symlinks ? 1 : 2;
  // A command can replace a directory, or make it inaccessible.
  const auto add_file = [&](const std::string& store_path) {
    struct stat status{};
    sum += lstat(store_path.c_str(), &status) == 0
               ? std::hash<std::string>()(store_path) * (status.st_ino << 16 | status.st_mode)
               : 0;
  };
  for (const PrivateBase& base : host_paths.private_bases) {
    if (base.store.empty() || base.name == kRuntimeBaseName) continue;
    add_file(base.store);
    add_file(join_path(base.store, kMarkerSymlink));
  }
  const auto runtime = std::ranges::find(host_paths.private_bases, kRuntimeBaseName, &PrivateBase::name);
  for (const ViewEntry& entry : view.entries) {
    if (runtime != host_paths.private_bases.end() && is_below(entry.path, runtime->path) &&
        !runtime->store.empty())
      continue;
    sum += std::hash<std::string>()(entry.path) * (2 * (entry.type + std::to_underlying(entry.kind)) + 1);
    if (entry.kind == ViewKind::directory) add_file(get_store_path(host_paths, entry.path));
  }
  return sum;
}

}  // namespace

bool create_mount_point(int dir_fd, const std::string& name, mode_t type) {
  if (type == S_IFDIR) return mkdirat(dir_fd, name.c_str(), kMountPointMode | S_IRWXU) == 0;
  if (type != S_IFLNK) return mknodat(dir_fd, name.c_str(), S_IFREG | kMountPointMode, 0) == 0;
  return create_cordon_symlink(kMountPointTarget, dir_fd, name);
}

Fd lock_private_store(const HostPaths& host_paths) {
  const std::string path = host_paths.project_state + "/home.lock";
  Fd lock(open(path.c_str(), O_RDWR | O_CLOEXEC));
  if (!lock) {
    create_directories(host_paths.project_state, 0700);
    lock = Fd(check_syscall(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600), "create", path));
  }
  if (!set_store_lock(lock, F_RDLCK, F_OFD_SETLKW)) fail_errno("lock", path);
  return lock;
}

void synchronize_private_store(const Policy& policy, const HomeView& view, StoreLayout layout,
                               const Fd& lock) {
  const HostPaths& host_paths = policy.host_paths;
  size_t stored_fingerprint = 0;
  const bool is_current = pread(lock.get(), &stored_fingerprint, sizeof stored_fingerprint, 0) > 0 &&
                          stored_fingerprint != 0 &&
                          stored_fingerprint == compute_store_fingerprint(host_paths, view, layout);
  if (is_current && layout == StoreLayout::mount_points) return;
  const mode_t saved_umask = umask(0);
  const auto restore_state = [&](const Fd*) {
    umask(saved_umask);
    set_store_lock(lock, F_RDLCK, F_OFD_SETLK);
  };
  const std::unique_ptr<const Fd, decltype(restore_state)> scope_guard(&lock, restore_state);
  StoreWriter writer(policy, view, layout, set_store_lock(lock, F_WRLCK, F_OFD_SETLK));
  for (const PrivateBase& base : host_paths.private_bases) {
    // With mounts, the runtime directory is in memory. Without them it is new for each sandbox.
    const bool needs_write = base.name == kRuntimeBaseName ? layout == StoreLayout::symlinks : !is_current;
    if (!base.store.empty() && needs_write) writer.write_store(base);
  }
  const size_t fingerprint = writer.is_complete() ? compute_store_fingerprint(host_paths, view, layout) : 0;
  std::ignore = pwrite(lock.get(), &fingerprint, sizeof fingerprint, 0);
}

void invalidate_private_store(const Fd& lock) {
  std::ignore = ftruncate(lock.get(), 0);
}

std::vector<Denial> take_marker_denials(const HostPaths& host_paths, const HomeView& view,
                                        const Fd& host_root) {
  const auto open_marker = [&](const std::string& path) {
    return host_root ? open_no_symlinks(host_root.get(), "." + path, O_PATH | O_NOFOLLOW)
                     : open_no_symlinks(AT_FDCWD, path, O_PATH | O_NOFOLLOW);
  };
  // Returns the status of a symlink that has been followed, and prepares it for the next access.
  const auto take_access = [&](const std::string& path) -> std::optional<struct stat> {
    const Fd marker = open_marker(path);
    struct stat status{};
    if (!marker || fstat(marker.get(), &status) != 0 || !S_ISLNK(status.st_mode) || status.st_atime == 0 ||
        status.st_mtime > kReportedMarker)
      return std::nullopt;
    reset_symlink_times(marker.get(), "", status.st_mtime);
    return status;
  };
  std::vector<Denial> denials;
  for (const PrivateBase& base : host_paths.private_bases) {
    const auto first_use =
        base.store.empty() ? std::nullopt : take_access(join_path(base.store, kMarkerSymlink));
    if (!first_use) continue;
    for (const ViewEntry& entry : view.entries) {
      if (entry.kind != ViewKind::marker || !is_below(entry.path, base.path)) continue;
      const auto status = take_access(get_store_path(host_paths, entry.path));
      // A marker with an earlier atime was only read, as by `ls -l`.
      if (!status || get_atime(*status) + kFileClockTick < get_atime(*first_use)) continue;
      denials.push_back({Access::read, entry.path, view.reads.check_read(entry.path)});
      denials.back().decision.is_routine = status->st_mtime == kReportedMarker;
    }
  }
  if (denials.size() > kMaxReportedMarkers) return {};
  for (const Denial& denial : denials) {
    const Fd marker = open_marker(get_store_path(host_paths, denial.target));
    if (marker) reset_symlink_times(marker.get(), "", kReportedMarker);
  }
  return denials;
}

}  // namespace cordon
