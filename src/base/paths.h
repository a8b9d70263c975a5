// Pure helpers for absolute, slash-separated paths. None of them accesses the filesystem.
#pragma once

#include <string>
#include <string_view>

namespace cordon {

// Returns `name` appended to `directory`, or `name` itself if it is absolute.
std::string join_path(std::string_view directory, std::string_view name);

// Returns `path` without ".", "..", repeated slashes or a trailing slash.
std::string normalize_path(std::string_view path);

std::string_view get_parent_directory(std::string_view path);
std::string_view get_basename(std::string_view path);

// Returns whether `path` equals `directory` or is a descendant of it.
bool is_within(std::string_view path, std::string_view directory);
bool is_below(std::string_view path, std::string_view directory);

// Returns the part of `path` after `directory`, without a leading slash. `path` must be within `directory`.
std::string_view get_relative_path(std::string_view path, std::string_view directory);

// Returns `path` with a leading `home` replaced by "~", as in a settings file.
std::string abbreviate_home(std::string_view path, std::string_view home);

}  // namespace cordon
