#include "sandbox/linux/init/covered_trees.h"

#include "base/error.h"
#include "base/files.h"
#include "base/paths.h"

namespace cordon {

// A lookup relative to the fd starts under the later mount. The first tree that contains a path is used,
// since a directory in the host's /tmp is an overlay's once that is mounted.
void CoveredTrees::add_directory(const std::string& directory) {
  Fd opened = open_path(directory, O_PATH | O_DIRECTORY);
  check_syscall(opened.get(), "open", directory);
  trees_.push_back({directory, std::move(opened)});
}

Fd CoveredTrees::open_path(const std::string& path, uint64_t flags) const {
  for (const Tree& tree : trees_) {
    if (is_below(path, tree.path))
      return open_no_symlinks(tree.directory.get(), std::string(get_relative_path(path, tree.path)), flags);
  }
  return open_no_symlinks(AT_FDCWD, path, flags);
}

Fd CoveredTrees::open_host_directory(const std::string& directory) const {
  for (const Tree& tree : trees_) {
    if (directory == tree.path) return tree.directory.duplicate();
  }
  return open_path(directory, O_PATH | O_DIRECTORY);
}

}  // namespace cordon
