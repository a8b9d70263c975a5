// Recognizes the names that editors and atomic writers use for copies of a file in the same directory.
#pragma once

#include <span>
#include <string_view>
#include <vector>

namespace cordon {

// Returns each file name of which `name` could be a temporary, swap or backup copy. The results point into
// `name`.
std::vector<std::string_view> find_original_names(std::string_view name);

// Returns gitignore(5) globs that match such copies when appended to the original file name.
std::span<const std::string_view> get_backup_suffix_globs();

}  // namespace cordon
