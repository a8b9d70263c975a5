// The entries of the home directory that commands share with the host. Every other application's entry is
// private. Names are relative to the home directory, with the XDG base directories at their default
// locations.
#pragma once

#include <span>
#include <string_view>

namespace cordon {

// Toolchains, development tools' configuration and agents' skills. Sorted; no element is below another.
std::span<const std::string_view> get_shared_home_entries();

// Returns the environment variables that name a file or directory which a tool must read.
std::span<const std::string_view> get_shared_path_variables();

// Returns whether an entry called `name` in an unknown toolchain's prefix is likely to hold the user's data.
bool is_private_prefix_entry(std::string_view name);

// Returns the directory into which a package manager installs for the user, if `name` is below one, or "".
std::string_view find_install_directory(std::string_view name);

}  // namespace cordon
