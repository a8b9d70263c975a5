// Reads gitfiles: the one-line files, such as `.git` and `commondir`, in which git stores the path of another
// directory.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace cordon {

// Precedes the path in a `.git` file.
inline constexpr std::string_view kGitfilePrefix = "gitdir:";

// Returns the canonical form of the path that follows `prefix` in `file`, or nullopt if `file` is not a
// regular file that starts with `prefix`.
std::optional<std::string> resolve_gitfile(const std::string& file, std::string_view prefix = {});

}  // namespace cordon
