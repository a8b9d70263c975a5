// Recognizes files that a glob meant for secrets often matches although they hold none, such as
// `.env.example` and a library's CA bundle, so that a remedy can exempt them and keep the rule.
#pragma once

#include <string>
#include <string_view>

#include "policy/fs/path_pattern.h"

namespace cordon {

// Returns the allowRead entry to propose for `path`, which `deny` hides: for a public file, a glob for the
// files of that name within the scope of `deny`, since tools create them in ever new directories; else
// `path`.
std::string choose_read_grant(const PathPattern& deny, std::string_view path);

}  // namespace cordon
