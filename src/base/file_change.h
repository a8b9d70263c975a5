// The kinds of change to a path that the rules distinguish.
#pragma once

#include <sys/stat.h>

namespace cordon {

enum class FileChange {
  write,  // Creating a file, or changing its contents or attributes.
  make_directory,
  set_directory_attributes,
  make_symlink,
  remove,
};

// Returns the kind of change that creates a file of type `type`.
inline FileChange get_creation_change(mode_t type) {
  return S_ISDIR(type)   ? FileChange::make_directory
         : S_ISLNK(type) ? FileChange::make_symlink
                         : FileChange::write;
}

}  // namespace cordon
