// Mask mounts over individual paths: hidden paths, and files of which the sandbox needs its own version.
// Landlock enforces that a hidden file is unreadable, unless it is absent from a private directory. The mask
// mount also prevents listing a hidden directory, and records access attempts for the report: each access
// marker is a symlink into an inaccessible directory, and following a symlink updates its atime.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/linux/landlock.h"
#include "sandbox/linux/init/covered_trees.h"
#include "sandbox/linux/launch_plan.h"

namespace cordon {

class PathMasks {
 public:
  // /dev must be mounted. `reads` must outlive this object.
  PathMasks(const LaunchPlan& plan, const ReadRules& reads, const CoveredTrees& host);

  // Masks the paths outside the private directories. Call after all other mounts.
  void mask_host_paths(const landlock::Ruleset& rules);

  // Masks the host's file of `type` at `path`. `attach` must mount its argument there.
  void hide_entry(const std::string& path, mode_t type, const std::function<void(const Fd&)>& attach);
  // Call after unmounting the mask at `path`.
  void forget_markers(const std::string& path);

  // Returns an unused path in memory, in a directory that commands cannot list.
  std::string allocate_source_path();

  // Updates the mounts for files that the host has replaced or added.
  void refresh_mounts() {
    restore_substitutes();
    handle_new_files();
  }

  // Returns a denial for each masked path that was accessed since the last call.
  std::vector<Denial> take_denials() const;

 private:
  struct MaskMount {
    std::string source;  // A path in `kMaskSourceDirectory`, under /dev.
    std::string path;
    bool is_routine = false;
  };
  struct AllowedMount {
    Fd tree;
    std::string path;
  };

  // The kernel detaches a mask mount when the host replaces the file under it, as a VPN client does with
  // resolv.conf.
  void restore_substitutes() const;

  // A Landlock rule is bound to an inode, so a file that the host adds or replaces next to a hidden file has
  // no rule.
  void handle_new_files();
  // Makes a replaced `path` readable again, such as ~/.gitconfig after `git config --global`, through a
  // symlink into /dev, which has a rule.
  void expose_replaced_file(const std::string& path);
  // A new `path` stays unreadable, but an access attempt then appears in the report.
  void mask_new_file(const std::string& path, bool is_directory);

  void substitute_file(const std::string& path, std::string_view content, const landlock::Ruleset& rules);
  void hide_path(const std::string& path);
  void add_access_marker(MaskMount mask);
  void mirror_directory(const std::string& source, const std::string& directory,
                        std::vector<AllowedMount>& allowed_mounts);

  const LaunchPlan& plan_;
  const ReadRules& reads_;
  const CoveredTrees& host_;
  DirectoryChangePoller split_directories_;
  size_t source_count_ = 0;
  std::vector<MaskMount> substitutes_;
  std::vector<MaskMount> access_markers_;
};

}  // namespace cordon
