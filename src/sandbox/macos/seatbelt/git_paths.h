// Filters that prevent a command from making the host's git run a program. Seatbelt can neither validate a
// file's content nor inspect the contents of a renamed directory. So no repository can be created anywhere,
// including the temp directory: git recognizes a repository by the names `.git` and `HEAD`, and creating
// those is denied. In existing repositories, config and hooks are immutable, and each directory that contains
// a HEAD is pinned.
#pragma once

#include "policy/host_paths.h"
#include "sandbox/macos/seatbelt/deny_filters.h"

namespace cordon::seatbelt {

struct GitPaths {
  Filter immutable;
  DenyFilters deny_filters;
};

GitPaths find_git_paths(const HostPaths& host_paths);

}  // namespace cordon::seatbelt
