// Reaches the host's files in the directories over which init mounts private ones.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/fd.h"

namespace cordon {

class CoveredTrees {
 public:
  // Call before mounting over the canonical `directory`.
  void add_directory(const std::string& directory);

  // Opens the canonical `path` without following symlinks: the host's file if `path` is below a covered
  // directory, else the sandbox's. Returns an invalid fd, with errno set, on failure.
  Fd open_path(const std::string& path, uint64_t flags) const;

  // Like `open_path`, but also reaches a covered directory itself.
  Fd open_host_directory(const std::string& directory) const;

 private:
  struct Tree {
    std::string path;
    Fd directory;
  };
  std::vector<Tree> trees_;  // Parents first.
};

}  // namespace cordon
