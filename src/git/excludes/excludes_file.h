// Makes git ignore hidden files, because `git add .` fails on a file that it cannot read.
#pragma once

#include <string>

#include "policy/policy.h"

namespace cordon {

// Writes the user's global excludes and the project's hidden paths to a file in the temp directory. Returns
// the file's path inside the sandbox, or an empty string if no rule hides a path in the project.
std::string write_git_excludes(const Policy& policy);

}  // namespace cordon
