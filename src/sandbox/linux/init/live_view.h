// The parts of a sandbox's filesystem that follow the host while commands run: the private directories, the
// caches and the mask mounts. Without namespaces, those are only the symlinks in the stores.
#pragma once

#include <list>
#include <optional>

#include "protocol/init.h"
#include "sandbox/linux/inherited_handles.h"
#include "sandbox/linux/init/cache_overlays.h"
#include "sandbox/linux/init/temp_overlay.h"
#include "sandbox/linux/init/view_mounts.h"

namespace cordon {

class LiveView {
 public:
  LiveView(LaunchPlan& plan, const InheritedHandles& handles);

  // The steps of `build_mounts`, once the host's mounts are read-only and /dev is new. The first returns the
  // private directories, each of which the second mounts.
  Strings prepare_mounts();
  void mount_private_directory(const std::string& path, HelperMounts& helper_mounts);
  void finish_mounts();

  // In a session, remembers the directories without which the sandbox is useless.
  void watch_mount_sources();

  void make_cache_writable(const CacheLayer& layer);

  // Applies the host's changes. The first is for an idle moment, and ignores errors, since the next call
  // retries. The second reports an error as a notice.
  void follow_host();
  void show_host_entry();
  message::RefreshReply prepare_command(const message::RefreshRequest& request);

  void add_private_entry(message::PrivateEntryCreated entry);
  // Sends the denials and notices of all commands except `running` to the supervisor.
  void report_commands(const CommandIds& running);

 private:
  Fd clone_store(const std::string& store);
  Fd receive_home_tree(const PrivateBase& base, const namespace_helper::ChannelToHelper& helper);
  void rescan_if_outdated();  // Call in the host's root.
  // Returns a mount source that the host has replaced. If there is none, calls `rescan_if_outdated`.
  std::string inspect_host();
  // Call after a rescan. Returns false if only a new sandbox could show the host as it is.
  bool apply_view();
  void send_denials(const std::vector<Denial>& denials) const;

  const LaunchPlan& plan_;
  const InheritedHandles& handles_;
  ViewRequest request_;
  HomeView& view_;  // The plan's, of which init has its own copy.
  bool is_view_complete_ = true;
  bool is_view_outdated_ = false;  // Stays set if a scan or its mounts fail, so that the next one retries.
  std::optional<HomeClasses> broker_classes_;  // Set once the view has changed.

  CoveredTrees host_;
  std::optional<PathMasks> masks_;  // This and `mounts_` are set only with namespaces.
  std::optional<ViewMounts> mounts_;
  CacheOverlays caches_{plan_.policy, view_.reads, host_};
  std::list<TempOverlay> temp_overlays_;

  std::vector<std::pair<std::string, Fd>> mount_sources_;
  std::vector<message::PrivateEntryCreated> new_entries_;
};

}  // namespace cordon
