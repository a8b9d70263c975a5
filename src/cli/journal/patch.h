// Prints the hunks of a unified diff.
#pragma once

#include <string_view>

#include "cli/journal/output.h"

namespace cordon::journal {

void print_hunks(PagedOutput& output, std::string_view old_text, std::string_view new_text);

// Returns `prefix` and `path` as git writes a file name in a patch, quoted if necessary.
std::string format_patch_path(std::string_view prefix, std::string_view path);

}  // namespace cordon::journal
