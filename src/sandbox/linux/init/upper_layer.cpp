#include "sandbox/linux/init/upper_layer.h"

#include <sys/xattr.h>

#include <cstdio>

#include "base/directory_change_poller.h"
#include "base/files.h"

namespace cordon {
namespace {

constexpr int kMaxLayerDepth = 100;

void prune_layer_directory(const Fd& upper, const Fd& lower, int depth) {
  for (const DirectoryEntry& entry : list_directory(".", upper.get())) {
    const char* name = entry.name.c_str();
    struct stat lower_status{};
    if (fstatat(lower.get(), name, &lower_status, AT_SYMLINK_NOFOLLOW) != 0) continue;
    if (entry.type != S_IFDIR) {
      // A whiteout is a character device.
      const auto upper_status = get_file_status(entry.name, upper.get());
      const bool is_outdated = upper_status && (S_ISCHR(upper_status->st_mode) ||
                                                is_before(upper_status->st_mtim, lower_status.st_mtim));
      if (is_outdated) unlinkat(upper.get(), name, 0);
    } else if (S_ISDIR(lower_status.st_mode) && depth < kMaxLayerDepth) {
      const Fd upper_directory = open_no_symlinks(upper.get(), entry.name, O_RDONLY | O_DIRECTORY);
      const Fd lower_directory = open_no_symlinks(lower.get(), entry.name, O_PATH | O_DIRECTORY);
      if (!upper_directory || !lower_directory) continue;
      // Set if the directory was deleted and recreated.
      fremovexattr(upper_directory.get(), "user.overlay.opaque");
      prune_layer_directory(upper_directory, lower_directory, depth + 1);
    }
  }
}

void merge_layer_directory(const Fd& upper, const Fd& lower, int depth) {
  for (const DirectoryEntry& entry : list_directory(".", upper.get())) {
    const char* name = entry.name.c_str();
    const Fd lower_directory =
        entry.type == S_IFDIR ? open_no_symlinks(lower.get(), entry.name, O_PATH | O_DIRECTORY) : Fd();
    if (entry.type == S_IFCHR) {
      unlinkat(upper.get(), name, 0);
    } else if (!lower_directory) {
      renameat(upper.get(), name, lower.get(), name);
    } else if (const Fd upper_directory = open_no_symlinks(upper.get(), entry.name, O_PATH | O_DIRECTORY);
               upper_directory && depth < kMaxLayerDepth) {
      merge_layer_directory(upper_directory, lower_directory, depth + 1);
      unlinkat(upper.get(), name, AT_REMOVEDIR);
    }
  }
}

}  // namespace

void merge_into_lower_layer(const Fd& upper, const Fd& lower) {
  merge_layer_directory(upper, lower, 0);
}

void prune_upper_layer(const Fd& upper, const Fd& lower) {
  prune_layer_directory(upper, lower, 0);
}

}  // namespace cordon
