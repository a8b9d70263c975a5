// Makes /tmp or /var/tmp private: an overlay of the sandbox's layer on the host's directory.
//
// An overlay caches its lookups, so it would go on serving a file that the host has replaced. A remount drops
// the cached entries that are not in use, and unlinking through the overlay drops the others.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/fd.h"
#include "policy/events.h"

namespace cordon {

// Creates the layer in `layer_directory`, which nothing else may use, and mounts it over `path`. `host` is
// the host's directory, or invalid if that is hidden. Returns false if there can be no overlay.
bool try_mount_temp_overlay(const std::string& path, const Fd& host, const std::string& layer_directory);

class TempOverlay {
 public:
  // Mounts over `path`. If `overlay` is valid, it is a clone of the mount that `try_mount_temp_overlay` has
  // made from the other arguments.
  TempOverlay(std::string path, Fd host, const std::string& layer_directory, const Fd& overlay);

  const std::string& path() const { return path_; }

  // Shows the host's current files. Returns a notice for each private file that a later write by the host has
  // superseded. `has_processes` is whether an earlier command may still have files open.
  std::vector<Notice> follow_host(bool has_processes);

  // Releases the files that the host has deleted, and shows those that it has added.
  void drop_cached_entries();

  // Returns a notice for each of the host's files of which a command has made a private copy since the last
  // call.
  std::vector<Notice> take_copy_notices();

 private:
  // A name that both layers have, other than as two directories.
  struct Conflict {
    std::string relative_path;
    timespec host_ctime;
    timespec private_ctime;
    bool has_content;  // False for the host's sockets and lock files.
  };
  void find_conflicts(const Fd& upper, const Fd& lower, const std::string& relative_path,
                      std::vector<Conflict>& conflicts) const;
  std::vector<Conflict> list_conflicts() const;
  void discard_entry(const std::string& relative_path) const;
  void discard_stale_open_files() const;
  void bind_host_entries();

  std::string path_;
  Fd host_;
  Fd upper_;
  bool is_overlay_ = false;
  std::map<std::string, timespec> copied_versions_;  // The host's ctime for each reported copy.
  std::map<std::string, ino_t> bound_entries_;       // Used only without an overlay.
};

}  // namespace cordon
