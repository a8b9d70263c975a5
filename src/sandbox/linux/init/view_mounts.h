// Mounts the host's entries of a `HomeView` into the private directories, and follows the host's changes.
#pragma once

#include <map>
#include <string>

#include "policy/fs/home_view.h"
#include "protocol/namespace_helper.h"
#include "sandbox/linux/init/covered_trees.h"
#include "sandbox/linux/init/path_masks.h"

namespace cordon {

class ViewMounts {
 public:
  ViewMounts(const LaunchPlan& plan, const CoveredTrees& host, PathMasks& masks)
      : plan_(plan), host_(host), masks_(masks) {}

  // Mounts each entry of `view` that is not mounted, if `find_private_root` returns `root` for it.
  void mount_entries(const HomeView& view, std::string_view root);

  // Records the entries that are already mounted in a `HomeTree`.
  void adopt_shared_entries(const std::vector<namespace_helper::MountedEntry>& entries);

  // Unmounts each entry that `view` lacks or that the host has replaced. Returns false, and keeps the entry,
  // if that would detach a writable directory of the launch.
  bool unmount_outdated(const HomeView& view);

 private:
  struct Mount {
    ViewEntry::Kind kind;
    std::string content;
    std::string source;  // The file in memory of a masked copy.
    dev_t device = 0;
    ino_t inode = 0;
  };
  // Avoids a path walk for each entry of a directory.
  struct OpenDirectory {
    std::string path;
    Fd fd;
  };

  void mount_entry(const ViewEntry& entry);
  Fd clone_source(const ViewEntry& entry, Mount& mount);
  Fd clone_masked_copy(const ViewEntry& entry, Mount& mount);
  void attach_entry(const Fd& tree, const ViewEntry& entry);
  bool is_current(const std::string& path, const Mount& mount, const ViewEntry& entry) const;

  const LaunchPlan& plan_;
  const CoveredTrees& host_;
  PathMasks& masks_;
  std::map<std::string, Mount, std::less<>> mounts_;
  OpenDirectory source_directory_;
  OpenDirectory target_directory_;
};

}  // namespace cordon
