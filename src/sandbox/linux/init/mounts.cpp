#include "sandbox/linux/init/mounts.h"

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/files.h"
#include "base/paths.h"
#include "sandbox/linux/host_support.h"
#include "sandbox/linux/init/mount_api.h"
#include "sandbox/package_caches.h"
#include "tools/devices.h"

namespace cordon {
namespace {

constexpr uint64_t kNosuidNodev = MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV;
constexpr uint64_t kReadWriteAccess = landlock::kReadFile | landlock::kWriteFile | landlock::kTruncate;

// A subtree of the host's mounts, cloned before they become read-only.
struct DetachedMount {
  Fd tree;
  std::string mount_point;
};

std::vector<DetachedMount> clone_device_mounts(const LaunchPlan& plan) {
  std::vector<DetachedMount> devices;
  // ttyname finds the terminal at /dev/console when /dev/pts is a different devpts instance.
  if (!plan.terminal.empty()) devices.push_back({clone_mount_tree(plan.terminal), "/dev/console"});
  for (const std::string& path : plan.devices) devices.push_back({clone_mount_tree(path), path});
  return devices;
}

std::vector<DetachedMount> clone_writable_mounts(const LaunchPlan& plan) {
  std::vector<DetachedMount> mounts;
  // The temp directory is a separate mount, so that a file created there, where no name is protected, cannot
  // be renamed into the project.
  for (const std::string& path : plan.view_request.writable_mounts) {
    if (path != "/") mounts.push_back({clone_mount_tree(path), path});
  }
  for (const DetachedMount& writable_mount : mounts) restrict_mounts(writable_mount.tree.get(), kNosuidNodev);
  return mounts;
}

void make_read_only(const std::string& path) {
  const Fd tree = clone_mount_tree(path);
  restrict_mounts(tree.get(), MOUNT_ATTR_RDONLY);
  attach_mounts(tree, path);
}

void configure_procfs_access(const landlock::Ruleset& rules) {
  mount_attr writable{.attr_clr = MOUNT_ATTR_RDONLY};
  check_syscall(mount_setattr(AT_FDCWD, "/proc", 0, &writable, sizeof writable), "mount", "/proc");
  rules.allow("/proc", kReadWriteAccess);
  if (geteuid() != 0) return make_read_only("/proc/sys");
  // The other kernel files in /proc check only for UID 0, not for a capability.
  for (const DirectoryEntry& entry : list_directory("/proc")) {
    if (entry.type == S_IFLNK || parse_number(entry.name)) continue;
    const std::string path = "/proc/" + entry.name;
    if (entry.type == S_IFDIR || (get_file_status(path).value().st_mode & S_IWUSR) != 0) make_read_only(path);
  }
}

void attach_dev(const Fd& dev, const std::vector<DetachedMount>& devices, const landlock::Ruleset& rules) {
  attach_mounts(dev, "/dev");
  rules.allow(dev.get(), landlock::kReadFile);
  rules.allow("/dev/pts", kReadWriteAccess);
  for (const std::string_view path : kStandardDevices) rules.allow(std::string(path), kReadWriteAccess);
  for (const DetachedMount& device : devices) {
    make_mount_point(device.tree, device.mount_point);
    attach_mounts(device.tree, device.mount_point);
    rules.allow(device.tree.get(), kReadWriteAccess);
  }
}

}  // namespace

void mount_new_procfs(const LaunchPlan& plan) {
  // A host may deny either the new mount API or mount(2). If open_tree is allowed, the empty path makes it
  // fail with ENOENT.
  if (open_tree(AT_FDCWD, "", OPEN_TREE_CLONE) < 0 && errno != ENOENT) fail_namespace_step("clone a mount");
  if (mount("proc", "/proc", "proc", MS_NOSUID | MS_NODEV | MS_NOEXEC, nullptr) == 0) return;
  // The kernel denies a new procfs mount if parts of the host's /proc are masked, as in a container.
  if (errno != EPERM || plan.policy.config().sandbox.allows_weaker_nested_sandbox())
    fail_namespace_step("mount a new /proc");
  throw HostUnsupported(
      "this host denies mounting a new /proc; to use the host's, set sandbox.enableWeakerNestedSandbox");
}

void build_mounts(const LaunchPlan& plan, const landlock::Ruleset& rules, HelperMounts& helper_mounts,
                  LiveView& view) {
  const std::vector<DetachedMount> devices = clone_device_mounts(plan);
  const std::vector<DetachedMount> mounts = clone_writable_mounts(plan);
  restrict_mounts(open_canonical_path("/").get(),
                  plan.is_root_writable() ? kNosuidNodev : kNosuidNodev | MOUNT_ATTR_RDONLY);
  configure_procfs_access(rules);
  attach_dev(helper_mounts.generic.dev, devices, rules);

  // Parents first. A private directory has no tree yet.
  std::map<std::string, const Fd*> trees;
  for (const std::string& root : view.prepare_mounts()) trees.emplace(root, nullptr);
  for (const DetachedMount& writable_mount : mounts)
    trees.emplace(writable_mount.mount_point, &writable_mount.tree);
  for (const auto& [mount_point, tree] : trees) {
    if (!might_exist(mount_point)) create_directories_below("/", mount_point);
    tree != nullptr ? attach_mounts(*tree, mount_point)
                    : view.mount_private_directory(mount_point, helper_mounts);
  }
  view.finish_mounts();
}

}  // namespace cordon
