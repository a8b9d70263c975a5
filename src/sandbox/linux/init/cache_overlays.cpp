#include "sandbox/linux/init/cache_overlays.h"

#include <sys/file.h>
#include <sys/statvfs.h>

#include <algorithm>
#include <ranges>

#include "base/error.h"
#include "base/file_state.h"
#include "base/files.h"
#include "base/format.h"
#include "base/paths.h"
#include "protocol/sandbox.h"
#include "sandbox/linux/init/mount_api.h"
#include "sandbox/linux/init/upper_layer.h"

namespace cordon {
namespace {

// Two overlays must not share an upperdir, so concurrent sandboxes use different slots. Each sandbox mounts
// the other slots as lower layers, so a download is visible from every slot.
constexpr int kMaxSlots = 128;

std::string get_slot_path(const std::string& slots_directory, int slot_index) {
  return format_text("{}/{}", slots_directory, slot_index);
}

// Returns an invalid fd if another sandbox has locked `slot`.
Fd try_lock_slot(const std::string& slot) {
  Fd lock(check_syscall(open(slot.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC), "open", slot));
  return flock(lock.get(), LOCK_EX | LOCK_NB) == 0 ? std::move(lock) : Fd();
}

// Blocks while another sandbox is moving entries into the merged layer.
Fd lock_merged_layer(const std::string& slots_directory) {
  const std::string path = slots_directory + "/finished";
  create_directories(path, 0700);
  Fd directory = open_no_symlinks(AT_FDCWD, path, O_RDONLY | O_DIRECTORY);
  check_syscall(TEMP_FAILURE_RETRY(flock(check_syscall(directory.get(), "open", path), LOCK_EX)), "lock",
                path);
  return directory;
}

// Returns the upperdirs of all slots except `excluded_slot`, followed by `host`. With `should_prune`, first
// removes the entries of unused slots that `host` supersedes. For a tool that unpacks in place, one merged
// layer of completed entries replaces all upperdirs.
std::vector<Fd> open_lower_layers(const KnownTool& tool, const std::string& slots_directory, Fd host,
                                  bool should_prune, int excluded_slot = -1) {
  std::vector<Fd> layers;
  const bool should_merge = tool.unpacks_in_place && get_file_status(slots_directory);
  const Fd merged_layer = should_merge ? lock_merged_layer(slots_directory) : Fd();
  for (int slot_index = 0; slot_index < kMaxSlots; ++slot_index) {
    if (slot_index == excluded_slot) continue;
    const std::string slot = get_slot_path(slots_directory, slot_index);
    Fd upper = open_no_symlinks(AT_FDCWD, slot + "/upper", O_PATH | O_DIRECTORY);
    if (!upper) break;
    const Fd lock = should_prune || should_merge ? try_lock_slot(slot) : Fd();
    if (lock) prune_upper_layer(upper, host);
    if (lock && should_merge) merge_into_lower_layer(upper, merged_layer);
    if (!should_merge) layers.push_back(std::move(upper));
  }
  if (should_merge) {
    prune_upper_layer(merged_layer, host);
    layers.push_back(open_canonical_path(slots_directory + "/finished"));
  }
  layers.push_back(std::move(host));
  return layers;
}

bool is_read_only_mount(const std::string& path) {
  struct statvfs status{};
  return statvfs(path.c_str(), &status) == 0 && (status.f_flag & ST_RDONLY) != 0;
}

void mount_overlay(const Fd& mount_point, const std::vector<Fd>& lowers, const std::string& upper = "",
                   const std::string& work = "") {
  const auto lower_fds = lowers | std::views::transform(&Fd::get) | std::ranges::to<std::vector>();
  if (!try_mount_overlay(mount_point, lower_fds, upper, work)) fail_errno("mount an overlay");
}

}  // namespace

struct CacheOverlays::Overlay {
  const KnownTool& tool;
  std::string host_cache;
  std::string mount_point;
  std::string stored_cache;
  bool is_unshared;
  std::string slots_directory;  // A sibling of the cache directory that the command can write.
};

std::vector<CacheOverlays::Overlay> CacheOverlays::list_overlays(const CacheLayer& layer) const {
  std::vector<Overlay> overlays;
  for (const std::string_view directory : split(layer.tool->layered_directories, ' ')) {
    const std::string_view name = directory == "." ? "" : directory;
    overlays.push_back({*layer.tool, join_path(layer.host_cache, name), join_path(layer.private_cache, name),
                        join_path(layer.stored_cache, name), directory == layer.tool->exclusive_directory,
                        format_text("{}/layers/{}/{}", get_parent_directory(policy_.host_paths.cache),
                                    layer.tool->name, name.empty() ? "all" : name)});
  }
  return overlays;
}

// Returns an invalid fd if no overlay is needed.
Fd CacheOverlays::open_host_cache(const Overlay& overlay) const {
  const std::string canonical_path =
      overlay.mount_point == overlay.host_cache
          ? overlay.host_cache
          : resolve_path(overlay.host_cache, get_parent_directory(overlay.host_cache)).real_path;
  // A command can choose this path, with the project's .npmrc and a symlink.
  const HomeClasses& classes = reads_.home_classes();
  const bool is_private = classes.classify_path(canonical_path) == HomeClass::private_data ||
                          classes.has_private_below(canonical_path);
  Fd host = is_private || reads_.is_hidden(canonical_path)
                ? Fd()
                : host_.open_path(canonical_path, O_PATH | O_DIRECTORY);
  if (!host && overlay.is_unshared)
    return create_directories_below(std::string(get_parent_directory(policy_.host_paths.cache)),
                                    overlay.slots_directory + "/empty");
  // A hidden file might match no deny rule under its path in the overlay.
  if (host && !reads_.hides_equally_below(canonical_path, overlay.mount_point))
    fail("a rule hides a path in that directory");
  return host;
}

void CacheOverlays::mount_read_only(const Overlay& overlay) {
  const bool is_read_before_write = overlay.tool.premount == PremountMode::always;
  Fd host = open_host_cache(overlay);
  if (!host) return;
  std::vector<Fd> lowers =
      open_lower_layers(overlay.tool, overlay.slots_directory, std::move(host), is_read_before_write);
  const Fd mount_point = create_directories_below("/", overlay.mount_point);
  premounted_paths_.push_back(overlay.mount_point);
  if (lowers.size() > 1) return mount_overlay(mount_point, lowers);
  const Fd tree(check_syscall(
      open_tree(lowers[0].get(), "", OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_EMPTY_PATH), "copy"));
  restrict_mounts(tree.get(), MOUNT_ATTR_RDONLY);
  attach_mounts(tree, overlay.mount_point);
}

void CacheOverlays::premount_read_only(const CacheLayer& layer) {
  for (const Overlay& overlay : list_overlays(layer)) {
    const std::string& required_path =
        layer.tool->premount == PremountMode::always && !layer.is_at_host_path() ? overlay.host_cache
                                                                                 : overlay.slots_directory;
    if (access(required_path.c_str(), F_OK) != 0) continue;
    try {
      mount_read_only(overlay);
    } catch (const Error&) {
      // `make_writable` hits and reports the same error if the tool runs.
    }
  }
}

void CacheOverlays::mount_writable(const Overlay& overlay) {
  Fd host = open_host_cache(overlay);
  if (!host) return;
  for (int slot_index = 0; slot_index < kMaxSlots; ++slot_index) {
    const std::string slot = get_slot_path(overlay.slots_directory, slot_index);
    create_directories(slot + "/upper", 0700);
    Fd lock = try_lock_slot(slot);
    if (!lock) continue;
    const bool should_prune = !overlay.tool.tolerates_stale_entries;
    const Fd upper = open_canonical_path(slot + "/upper");
    const std::vector<Fd> lowers =
        open_lower_layers(overlay.tool, overlay.slots_directory, std::move(host), should_prune, slot_index);
    for (size_t i = 0; should_prune && i < lowers.size(); ++i) prune_upper_layer(upper, lowers[i]);

    remove_tree(slot + "/work");
    const Fd work = create_directories_below(slot, slot + "/work");
    mount_overlay(create_directories_below("/", overlay.mount_point), lowers, get_proc_fd_path(upper),
                  get_proc_fd_path(work));
    locks_[overlay.mount_point] = std::move(lock);
    return;
  }
  fail("all {} overlay slots of this project are in use", kMaxSlots);
}

// The project's cache then starts empty.
void CacheOverlays::mount_stored_cache(const Overlay& overlay) const {
  create_directories_below(policy_.host_paths.cache, overlay.stored_cache);
  attach_mounts(clone_mount_tree(overlay.stored_cache), overlay.mount_point);
}

std::vector<Denial> CacheOverlays::make_writable(const CacheLayer& layer) {
  if (!std::ranges::contains(writable_layers_, &layer)) writable_layers_.push_back(&layer);
  std::vector<Denial> denials;
  for (const Overlay& overlay : list_overlays(layer)) {
    // A cache that the host has replaced is a read-only mount again.
    if (locks_.contains(overlay.mount_point) && !is_read_only_mount(overlay.mount_point)) continue;
    locks_.erase(overlay.mount_point);
    try {
      mount_writable(overlay);
    } catch (const Error& error) {
      denials.push_back(make_host_cache_denial(layer, error.what(), policy_.settings.directories.home));
      locks_[overlay.mount_point];
      if (layer.is_at_host_path()) {
        message::catch_failure([&] { mount_stored_cache(overlay); });
      } else if (std::ranges::contains(premounted_paths_, overlay.mount_point)) {
        umount2(overlay.mount_point.c_str(), MNT_DETACH | UMOUNT_NOFOLLOW);
      }
    }
  }
  return denials;
}

std::vector<Denial> CacheOverlays::follow_host(bool has_view_changed) {
  std::vector<Denial> denials;
  for (size_t index = 0; has_view_changed && index < writable_layers_.size(); ++index)
    denials.append_range(make_writable(*writable_layers_[index]));
  for (const std::string& path : premounted_paths_) drop_overlay_cache(path);
  for (const auto& [path, lock] : locks_) drop_overlay_cache(path);
  return denials;
}

}  // namespace cordon
