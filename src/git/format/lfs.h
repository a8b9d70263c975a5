// Recognizes the hooks and filter settings that `git lfs install` writes. They run only the host's git-lfs,
// and without the pre-push hook a push uploads LFS pointers without their objects.
#pragma once

#include <string_view>

namespace cordon {

bool is_lfs_hook_name(std::string_view name);

// Returns whether the script `text` only checks that git-lfs is installed and runs it for the hook `name`.
bool is_standard_lfs_hook(std::string_view name, std::string_view text);

// Returns whether `value` is a value that git-lfs writes for filter.lfs.`name`.
bool is_standard_lfs_filter(std::string_view name, std::string_view value);

}  // namespace cordon
