#include "sandbox/linux/init/temp_overlay.h"

#include <linux/openat2.h>
#include <sys/syscall.h>
#include <sys/xattr.h>

#include <algorithm>
#include <set>

#include "base/directory_change_poller.h"
#include "base/error.h"
#include "base/files.h"
#include "base/format.h"
#include "base/linux/sandbox_pids.h"
#include "base/paths.h"
#include "policy/remedies.h"
#include "sandbox/linux/init/mount_api.h"

namespace cordon {
namespace {

constexpr long kMaxConflictDepth = 100;
constexpr size_t kMaxTempNotices = 3;
constexpr size_t kMaxBoundEntries = 5000;  // Far below the kernel's limit on the number of mounts.

std::optional<struct stat> stat_entry(const Fd& directory, const std::string& relative_path) {
  const Fd file = open_no_symlinks(directory.get(), relative_path, O_PATH | O_NOFOLLOW);
  struct stat status{};
  return file && fstat(file.get(), &status) == 0 ? std::optional(status) : std::nullopt;
}

// Fails in the project and the temp directory, which are other mounts.
Fd open_on_same_mount(const Fd& directory, const std::string& relative_path) {
  const open_how how{O_PATH | O_NOFOLLOW | O_CLOEXEC, 0, RESOLVE_NO_SYMLINKS | RESOLVE_NO_XDEV};
  return Fd(syscall(SYS_openat2, directory.get(), relative_path.c_str(), &how, sizeof how));
}

Fd open_parent_below(const Fd& directory, const std::string& relative_path) {
  return open_no_symlinks(directory.get(), join_path(".", get_parent_directory(relative_path)),
                          O_PATH | O_DIRECTORY);
}

// Returns the path of each file that a command has open, runs, or uses as its working directory.
std::set<std::string> list_open_paths() {
  std::set<std::string> paths;
  for (const DirectoryEntry& process : list_directory("/proc")) {
    const std::string directory = "/proc/" + process.name;
    if (parse_number(process.name).value_or(0) <= kBrokerPid) continue;
    Strings symlinks{directory + "/exe", directory + "/cwd"};
    try {
      for (const DirectoryEntry& fd : list_directory(directory + "/fd"))
        symlinks.push_back(directory + "/fd/" + fd.name);
    } catch (const Error&) {
      continue;  // The process has exited, or is one of cordon's.
    }
    for (const std::string& symlink_path : symlinks) paths.insert(read_symlink(symlink_path).value_or(""));
  }
  return paths;
}

void add_temp_notice(std::vector<Notice>& notices, std::string text) {
  if (notices.size() < kMaxTempNotices) notices.push_back({std::move(text)});
}

}  // namespace

bool try_mount_temp_overlay(const std::string& path, const Fd& host, const std::string& layer_directory) {
  const std::string upper = layer_directory + "/upper";
  const std::string work = layer_directory + "/work";
  create_directories(layer_directory, 0700);
  create_directories(upper, 01777);
  create_directories(work, 0700);
  // The kernel rejects a lower layer that has a mount of the host below it, such as an AppImage's.
  return host && try_mount_overlay(open_canonical_path(path), {host.get()}, upper, work);
}

TempOverlay::TempOverlay(std::string path, Fd host, const std::string& layer_directory, const Fd& overlay)
    : path_(std::move(path)), host_(std::move(host)) {
  if (overlay) attach_mounts(overlay, path_);
  is_overlay_ = overlay || try_mount_temp_overlay(path_, host_, layer_directory);
  upper_ = open_canonical_path(layer_directory + "/upper");
  if (is_overlay_) return;
  attach_mounts(clone_mount_tree(".", upper_.get()), path_);
  bind_host_entries();
}

// The host's entries are then read-only.
void TempOverlay::bind_host_entries() {
  if (!host_) return;
  std::erase_if(bound_entries_, [&](const auto& bound) {
    const auto status = stat_entry(host_, bound.first);
    if (status && status->st_ino == bound.second) return false;
    umount2(join_path(path_, bound.first).c_str(), MNT_DETACH | UMOUNT_NOFOLLOW);
    remove_tree(bound.first, upper_.get());
    return true;
  });
  const Fd directory = open_canonical_path(path_);
  for (const DirectoryEntry& entry : list_directory(".", host_.get())) {
    if (bound_entries_.contains(entry.name) || bound_entries_.size() == kMaxBoundEntries) continue;
    const char* name = entry.name.c_str();
    const Fd tree(open_tree(host_.get(), name,
                            OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_RECURSIVE | AT_SYMLINK_NOFOLLOW));
    struct stat status{};
    if (!tree || fstat(tree.get(), &status) != 0 ||
        (entry.type == S_IFDIR ? mkdirat(upper_.get(), name, 0700)
                               : mknodat(upper_.get(), name, S_IFREG, 0)) != 0)
      continue;
    restrict_mounts(tree.get(), MOUNT_ATTR_RDONLY);
    check_syscall(move_mount(tree.get(), "", directory.get(), name, MOVE_MOUNT_F_EMPTY_PATH), "mount",
                  entry.name);
    bound_entries_.emplace(entry.name, status.st_ino);
  }
}

void TempOverlay::find_conflicts(const Fd& upper, const Fd& lower, const std::string& relative_path,
                                 std::vector<Conflict>& conflicts) const {
  if (!upper || !lower || std::ranges::count(relative_path, '/') == kMaxConflictDepth) return;
  for (const DirectoryEntry& entry : list_directory(".", upper.get())) {
    const std::string path = join_path(relative_path, entry.name);
    const auto host_status = bound_entries_.contains(path) ? std::nullopt : stat_entry(lower, entry.name);
    const auto private_status = host_status ? stat_entry(upper, entry.name) : std::nullopt;
    if (!private_status) continue;
    if (!S_ISDIR(host_status->st_mode) || entry.type != S_IFDIR) {
      conflicts.push_back({path, host_status->st_ctim, private_status->st_ctim,
                           S_ISREG(host_status->st_mode) && host_status->st_size > 0});
      continue;
    }
    const Fd directory = open_no_symlinks(upper.get(), entry.name, O_RDONLY | O_DIRECTORY);
    // Set if a command has removed the host's directory and created it again.
    if (directory && is_before(private_status->st_ctim, host_status->st_ctim))
      fremovexattr(directory.get(), "user.overlay.opaque");
    find_conflicts(directory, open_no_symlinks(lower.get(), entry.name, O_PATH | O_DIRECTORY), path,
                   conflicts);
  }
}

std::vector<TempOverlay::Conflict> TempOverlay::list_conflicts() const {
  std::vector<Conflict> conflicts;
  find_conflicts(upper_, host_, "", conflicts);
  return conflicts;
}

// Leaves a whiteout only for a moment.
void TempOverlay::discard_entry(const std::string& relative_path) const {
  const std::string name(get_basename(relative_path));
  // Nothing is removed recursively through the overlay, since the project may be mounted below it.
  if (const Fd parent =
          open_on_same_mount(open_canonical_path(path_), join_path(".", get_parent_directory(relative_path))))
    std::ignore = unlinkat(parent.get(), name.c_str(), 0) == 0 ||
                  unlinkat(parent.get(), name.c_str(), AT_REMOVEDIR) == 0;
  if (const Fd parent = open_parent_below(upper_, relative_path)) remove_tree(name, parent.get());
}

void TempOverlay::discard_stale_open_files() const {
  const Fd overlay = open_canonical_path(path_);
  for (const std::string& path : list_open_paths()) {
    if (!is_below(path, path_)) continue;
    const std::string relative_path(get_relative_path(path, path_));
    const Fd file = open_on_same_mount(overlay, relative_path);
    struct stat status{};
    if (!file || fstat(file.get(), &status) != 0 || stat_entry(upper_, relative_path)) continue;
    const auto host_status = stat_entry(host_, relative_path);
    const bool is_stale =
        S_ISDIR(status.st_mode) ? status.st_nlink == 0 : !host_status || host_status->st_ino != status.st_ino;
    if (is_stale) discard_entry(relative_path);
  }
}

void TempOverlay::drop_cached_entries() {
  is_overlay_ ? drop_overlay_cache(path_) : bind_host_entries();
}

std::vector<Notice> TempOverlay::follow_host(bool has_processes) {
  std::vector<Notice> notices;
  for (const Conflict& conflict : list_conflicts()) {
    // File timestamps are coarse, so a tie counts only if the host has written since the last command ended.
    const auto copied = copied_versions_.find(conflict.relative_path);
    if (copied == copied_versions_.end() ? is_before(conflict.host_ctime, conflict.private_ctime)
                                         : !is_before(copied->second, conflict.host_ctime) ||
                                               is_before(conflict.host_ctime, conflict.private_ctime))
      continue;
    discard_entry(conflict.relative_path);
    copied_versions_.erase(conflict.relative_path);
    add_temp_notice(
        notices, format_text("{} was written outside the sandbox, which replaced the sandbox's own version",
                             join_path(path_, conflict.relative_path)));
  }
  drop_cached_entries();
  if (is_overlay_ && has_processes) discard_stale_open_files();
  return notices;
}

std::vector<Notice> TempOverlay::take_copy_notices() {
  std::vector<Notice> notices;
  for (const Conflict& conflict : list_conflicts()) {
    if (is_before(conflict.private_ctime, conflict.host_ctime) ||
        !copied_versions_.try_emplace(conflict.relative_path, conflict.host_ctime).second ||
        !conflict.has_content)
      continue;
    const std::string path = join_path(path_, conflict.relative_path);
    add_temp_notice(notices, format_text("{} changed only inside the sandbox; to change the host's, {}", path,
                                         format_allow_remedy(Access::write, path, "")));
  }
  return notices;
}

}  // namespace cordon
