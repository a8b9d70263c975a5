#include "sandbox/linux/home_tree.h"

#include "base/error.h"
#include "base/files.h"
#include "base/paths.h"
#include "policy/fs/private_paths.h"
#include "sandbox/linux/init/mount_api.h"

namespace cordon {
namespace {

constexpr size_t kMaxHomeTreeBytes = 20 << 10;  // The request and the reply must each fit in a message.

std::vector<namespace_helper::MountedEntry> mount_shared_entries(
    const namespace_helper::HomeTreeRequest& request, const Fd& host_home, const Fd& private_home) {
  std::vector<namespace_helper::MountedEntry> mounted;
  std::string_view directory;
  Fd source, target;
  for (const auto& [path, type] : request.entries) {
    if (get_parent_directory(path) != directory) {
      directory = get_parent_directory(path);
      const std::string relative_path = join_path(".", get_relative_path(directory, request.home));
      source = open_no_symlinks(host_home.get(), relative_path, O_PATH | O_DIRECTORY);
      target = open_no_symlinks(private_home.get(), relative_path, O_PATH | O_DIRECTORY);
    }
    const std::string name(get_basename(path));
    const ClonedEntry clone = clone_directory_entry(source.get(), name, type);
    if (clone.tree &&
        move_mount(clone.tree.get(), "", target.get(), name.c_str(), MOVE_MOUNT_F_EMPTY_PATH) == 0) {
      mounted.push_back({path, clone.device, clone.inode});
    } else if (is_transient_error(errno)) {
      fail_errno("mount", path);
    } else if (clone.tree && errno == EINVAL) {
      break;
    }
  }
  return mounted;
}

}  // namespace

std::optional<namespace_helper::HomeTreeRequest> make_home_tree_request(const LaunchPlan& plan) {
  const HostPaths& host_paths = plan.policy.host_paths;
  if (!plan.store_lock || host_paths.private_bases.empty()) return std::nullopt;
  const PrivateBase& home = host_paths.private_bases.front();
  // The helper has replaced its /dev.
  if (is_within(home.path, "/dev") || is_within(home.store, "/dev")) return std::nullopt;
  namespace_helper::HomeTreeRequest request{home.path, home.store};
  size_t byte_count = 0;
  for (const ViewEntry& entry : plan.view.value().entries) {
    if (entry.kind != ViewEntry::Kind::shared || find_root_base(host_paths, entry.path) != &home) continue;
    byte_count += entry.path.size() + sizeof(uint32_t) + sizeof(dev_t) + sizeof(ino_t);
    if (byte_count > kMaxHomeTreeBytes) break;
    request.entries.emplace_back(entry.path, entry.type);
  }
  return request;
}

namespace_helper::HomeTree build_home_tree(const namespace_helper::HomeTreeRequest& request) try {
  restrict_mounts(open_canonical_path("/").get(), MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV | MOUNT_ATTR_RDONLY);
  const Fd host_home = open_canonical_path(request.home);
  Fd store = clone_mount_tree(request.store);
  make_mount_writable(store);
  std::vector<namespace_helper::MountedEntry> entries = mount_shared_entries(request, host_home, store);
  // Before Linux 6.15, mounting in a detached tree fails with EINVAL.
  if (entries.empty()) {
    attach_mounts(store, "/dev/shm");
    entries = mount_shared_entries(request, host_home, store);
    store = clone_mount_tree(".", store.get());
  }
  return {AttachedFd::adopt(std::move(store)), std::move(entries)};
} catch (const Error& error) {
  if (is_transient_error(error.error_number())) throw;
  return {};
}

}  // namespace cordon
