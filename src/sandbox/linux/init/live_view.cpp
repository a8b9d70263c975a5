#include "sandbox/linux/init/live_view.h"

#include <algorithm>

#include "base/error.h"
#include "base/file_state.h"
#include "base/files.h"
#include "base/format.h"
#include "base/linux/host_root.h"
#include "base/paths.h"
#include "policy/fs/private_paths.h"
#include "sandbox/linux/init/mount_api.h"
#include "sandbox/linux/private_store.h"
#include "sandbox/temp_directory.h"

namespace cordon {
namespace {

constexpr size_t kMaxNewEntries = 100;
constexpr const char* kFullDiskNotice =
    "the disk is full, so the private home directory is in memory: this project's earlier entries are "
    "absent, and new ones end with the sandbox";

}  // namespace

LiveView::LiveView(LaunchPlan& plan, const InheritedHandles& handles)
    : plan_(plan), handles_(handles), request_(plan.view_request), view_(plan.view.value()) {}

// Returns a writable clone of the host's `store`, or of a new directory in memory if that is empty.
Fd LiveView::clone_store(const std::string& store) {
  if (store.empty()) {
    const std::string directory = masks_.value().allocate_source_path();
    check_syscall(mkdir(directory.c_str(), S_IRWXU), "create", directory);
    return clone_mount_tree(directory);
  }
  const Fd directory = host_.open_path(store, O_PATH | O_DIRECTORY);
  Fd tree = clone_mount_tree(".", check_syscall(directory.get(), "open", store));
  make_mount_writable(tree);
  return tree;
}

Strings LiveView::prepare_mounts() {
  const HostPaths& host_paths = plan_.policy.host_paths;
  PathMasks& masks = masks_.emplace(plan_, view_.reads, host_);
  mounts_.emplace(plan_, host_, masks);
  Strings roots = plan_.private_mounts.roots;
  std::erase_if(roots, [&](const std::string& root) { return find_private_root(host_paths, root) != root; });
  std::ranges::sort(roots);
  for (const std::string& root : roots) host_.add_directory(root);
  if (!plan_.temp_layers.empty()) attach_mounts(clone_store(plan_.temp_layers), kTempLayersDirectory);
  return roots;
}

// Returns an invalid fd unless `helper` has built the tree for `base`.
Fd LiveView::receive_home_tree(const PrivateBase& base, const namespace_helper::ChannelToHelper& helper) {
  if (helper.fd() < 0 || !base.name.empty()) return {};
  std::optional<namespace_helper::Result> result = helper.receive();
  if (!result) return {};
  if (const auto* failure = std::get_if<message::Failure>(&*result)) message::throw_failure(*failure);
  auto* home = std::get_if<namespace_helper::HomeTree>(&*result);
  if (home == nullptr) message::fail_out_of_sequence(result->index());
  if (!home->tree) return {};
  mounts_.value().adopt_shared_entries(home->entries);
  return home->tree->take();
}

void LiveView::mount_private_directory(const std::string& path, HelperMounts& helper_mounts) {
  if (const PrivateBase* base = find_root_base(plan_.policy.host_paths, path)) {
    const bool is_on_disk = plan_.store_lock && base->name != kRuntimeBaseName;
    Fd tree = receive_home_tree(*base, helper_mounts.home_tree_channel);
    if (!tree) tree = clone_store(is_on_disk ? base->store : "");
    attach_mounts(tree, path);
  } else {
    const bool is_hidden = view_.reads.is_hidden(path);
    const Fd overlay = std::move(helper_mounts.generic.temp_overlays[path]);
    const Fd no_overlay;
    temp_overlays_.emplace_back(path, is_hidden ? Fd() : host_.open_host_directory(path),
                                get_temp_layer_directory(kTempLayersDirectory, path),
                                is_hidden || !plan_.temp_layers.empty() ? no_overlay : overlay);
  }
  if (plan_.mode.has_read_allowlist()) handles_.rules.allow(path, landlock::kReadFile);
  mounts_.value().mount_entries(view_, path);
}

void LiveView::finish_mounts() {
  mounts_.value().mount_entries(view_, "");
  masks_.value().mask_host_paths(handles_.rules);
  for (const CacheLayer& layer : plan_.cache_layers) {
    if (layer.needs_premount) caches_.premount_read_only(layer);
  }
}

void LiveView::watch_mount_sources() {
  if (!plan_.command.arguments.empty()) return;
  Strings paths = request_.writable_mounts;
  paths.append_range(plan_.private_mounts.roots);
  paths.push_back(plan_.temp_layers);
  for (const PrivateBase& base : plan_.policy.host_paths.private_bases) paths.push_back(base.store);
  const ScopedHostRoot host_root(handles_.host_root);
  for (std::string& path : paths) {
    // The fd keeps the inode number from being reused.
    if (Fd directory = open_no_symlinks(AT_FDCWD, path, O_PATH))
      mount_sources_.emplace_back(std::move(path), std::move(directory));
  }
}

void LiveView::send_denials(const std::vector<Denial>& denials) const {
  for (const Denial& denial : denials) handles_.supervisor.send(denial);
}

void LiveView::make_cache_writable(const CacheLayer& layer) {
  send_denials(caches_.make_writable(layer));
}

void LiveView::rescan_if_outdated() {
  is_view_outdated_ |= !view_.sources.poll_changes().empty();
  if (!is_view_outdated_) return;
  if (!broker_classes_) broker_classes_ = view_.reads.home_classes();
  view_ = scan_home_view(plan_.policy, request_);
}

std::string LiveView::inspect_host() {
  const ScopedHostRoot host_root(handles_.host_root);
  // Scanning would create the stores again, which the sandbox's mounts would not show.
  for (const auto& [path, directory] : mount_sources_) {
    if (!is_same_file(directory, open_no_symlinks(AT_FDCWD, path, O_PATH))) return path;
  }
  rescan_if_outdated();
  return "";
}

bool LiveView::apply_view() {
  const bool has_changed = is_view_outdated_;
  if (has_changed) {
    // Without mounts the broker hides the private entries, by the classes of the launch.
    is_view_complete_ =
        mounts_ ? mounts_->unmount_outdated(view_) : broker_classes_ == view_.reads.home_classes();
    const ScopedHostRoot host_root(handles_.host_root);
    if (plan_.store_lock)
      synchronize_private_store(
          plan_.policy, view_, mounts_ ? StoreLayout::mount_points : StoreLayout::symlinks, plan_.store_lock);
  }
  if (mounts_ && has_changed && is_view_complete_) {
    for (const std::string& root : plan_.private_mounts.roots) mounts_->mount_entries(view_, root);
    mounts_->mount_entries(view_, "");
  }
  is_view_outdated_ = false;
  if (masks_) masks_->refresh_mounts();
  send_denials(caches_.follow_host(has_changed));
  return is_view_complete_;
}

void LiveView::follow_host() {
  message::catch_failure([&] {
    for (TempOverlay& overlay : temp_overlays_) overlay.drop_cached_entries();
    if (inspect_host().empty()) apply_view();
  });
}

void LiveView::show_host_entry() {
  const auto failure = message::catch_failure([&] {
    for (TempOverlay& overlay : temp_overlays_) overlay.drop_cached_entries();
    is_view_outdated_ = true;
    {
      const ScopedHostRoot host_root(handles_.host_root);
      rescan_if_outdated();
    }
    apply_view();
  });
  if (failure)
    handles_.supervisor.send(
        Notice{"a granted path has changed on the host, but the sandbox cannot show it: " + failure->text});
}

message::RefreshReply LiveView::prepare_command(const message::RefreshRequest& request) {
  message::RefreshReply reply;
  const auto failure = message::catch_failure([&] {
    is_view_outdated_ |= request_.locations.merge({request.search_path, request.variable_paths});
    if (const std::string path = inspect_host(); !path.empty()) {
      reply.restart_reason =
          abbreviate_home(path, plan_.policy.settings.directories.home) + " was removed or replaced";
      return;
    }
    for (TempOverlay& overlay : temp_overlays_)
      reply.notices.append_range(overlay.follow_host(request.has_processes));
    if (!apply_view()) reply.restart_reason = "the shared entries of the home directory have changed";
  });
  if (failure) reply.restart_reason = "the sandbox could not follow a change on the host: " + failure->text;
  return reply;
}

void LiveView::add_private_entry(message::PrivateEntryCreated entry) {
  if (new_entries_.size() < kMaxNewEntries) new_entries_.push_back(std::move(entry));
}

void LiveView::report_commands(const CommandIds& running) {
  if (masks_) send_denials(masks_->take_denials());
  if (!plan_.store_lock && !plan_.policy.host_paths.private_bases.empty())
    handles_.supervisor.send(Notice{kFullDiskNotice});
  std::erase_if(new_entries_, [&](const message::PrivateEntryCreated& entry) {
    if (std::ranges::contains(running, entry.notice.command)) return false;
    if (might_exist(entry.path)) handles_.supervisor.send(entry.notice);
    return true;
  });
  // A command can make its directories unreadable, which costs it only these lines.
  message::catch_failure([&] {
    for (TempOverlay& overlay : temp_overlays_) {
      for (const Notice& notice : overlay.take_copy_notices()) handles_.supervisor.send(notice);
    }
    if (plan_.store_lock)
      send_denials(take_marker_denials(plan_.policy.host_paths, view_, handles_.host_root));
  });
}

}  // namespace cordon
