// Opens files that cordon writes on the host, at paths that an earlier sandboxed command may have modified.
#pragma once

#include <string>

#include "base/fd.h"
#include "policy/fs/file_rules.h"

namespace cordon {

// `path` must be absolute. Throws if it traverses a symlink in a writable root, or names a non-regular file
// in one.
Fd open_for_appending(const FileRules& rules, const std::string& path);

}  // namespace cordon
