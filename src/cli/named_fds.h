// Finds the inherited fds that a command's arguments name, as a shell's process substitution does.
#pragma once

#include <vector>

#include "base/text.h"

namespace cordon {

// Returns each open fd N above the standard streams for which an element of `arguments` is /dev/fd/N or
// /proc/self/fd/N, alone or as the value of an option. Excludes close-on-exec fds, which are cordon's own.
std::vector<int> find_named_fds(const Strings& arguments);

}  // namespace cordon
