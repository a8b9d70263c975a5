// Lists what a command finds in each private base directory, from one scan of the host's.
#pragma once

#include <string>
#include <vector>

#include "base/directory_change_poller.h"
#include "policy/fs/shared_locations.h"

namespace cordon {

struct ViewEntry {
  enum class Kind {
    directory,     // A private directory, whose entries follow.
    shared,        // The host's, read-only. A cache gets its layer when it is first written.
    masked_copy,   // A read-only copy of the host's file, with placeholders for its secrets.
    writable,      // The host's, which a write grant covers. It may not exist yet.
    stored_cache,  // A cache that only the project has, in the project's cache directory.
    hidden,        // The host's is denied.
    marker,        // The host's is absent. The project may have its own.
  };
  Kind kind;
  std::string path;
  mode_t type;          // The S_IFMT bits of the host's file, or 0 if there is none.
  std::string content;  // The text of a `masked_copy`, or the path of a `stored_cache`.
};

struct ViewRequest {
  SharedLocations locations;
  Strings writable_mounts;  // The host directories that are mounted writable as a whole.
  std::vector<std::pair<std::string, std::string>> stored_caches;  // Each host path with its stored path.
  // The path and the text of each file that a mask in the settings covers.
  std::vector<std::pair<std::string, std::string>> masked_files;
};

struct HomeView {
  ReadRules reads;                 // The policy's, with what the scan has found to be shared.
  std::vector<ViewEntry> entries;  // Parents first.
  DirectoryChangePoller sources;   // The paths whose change makes the view outdated.
};

HomeView scan_home_view(const Policy& policy, const ViewRequest& request);

// Returns a copy of `policy` that knows what is shared under this process's environment.
Policy add_shared_locations(const Policy& policy);

}  // namespace cordon
