// Locates cordon's installed files. No path is compiled in, so the installation is relocatable.
#pragma once

#include <string>
#include <string_view>

namespace cordon {

// These functions work both in bin/cordon and in a helper executable.
std::string get_cordon_path();  // bin/cordon
std::string get_helper_directory();
std::string get_helper_path(std::string_view name);

// For any process, given the path of bin/cordon.
std::string get_helper_path(std::string_view name, std::string_view cordon_path);

}  // namespace cordon
