// File access from outside the sandbox. A path may be absolute, relative to the project, or start with "~/".
#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>

namespace cordon::test {

std::string to_absolute_path(std::string_view path);

// Writes `bytes` to `path` in place, creating missing parent directories.
void write_text(std::string_view path, std::string_view bytes, mode_t mode = 0644);

// Like `write_text`, for a file that requires privileges, such as one in the private /etc.
void write_text_as_admin(std::string_view path, std::string_view bytes, mode_t mode = 0644);

// Returns the contents of `path`. Throws if it cannot be opened.
std::string read_text(std::string_view path);

// Also returns true for a dangling symlink.
bool path_exists(std::string_view path);

// Returns one line for `path` and each entry under it, with the mode, link count, and contents or symlink
// target.
std::string snapshot_tree(std::string_view path);

}  // namespace cordon::test
