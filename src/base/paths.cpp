#include "base/paths.h"

#include <algorithm>

#include "base/text.h"

namespace cordon {

std::string join_path(std::string_view directory, std::string_view name) {
  if (name.starts_with('/')) return std::string(name);
  const bool needs_slash = !name.empty() && !directory.empty() && !directory.ends_with('/');
  std::string path(directory.size() + (needs_slash ? 1 : 0) + name.size(), '/');
  directory.copy(path.data(), directory.size());
  name.copy(path.data() + path.size() - name.size(), name.size());
  return path;
}

std::string normalize_path(std::string_view path) {
  std::string result = "/";
  result.reserve(path.size() + 1);
  for (const std::string_view component : split(path, '/')) {
    if (component == "..") {
      result.resize(get_parent_directory(result).size());
    } else if (component != ".") {
      if (result.size() > 1) result += '/';
      result += component;
    }
  }
  return result;
}

std::string_view get_parent_directory(std::string_view path) {
  const size_t slash = path.rfind('/');
  return slash == std::string_view::npos ? std::string_view() : path.substr(0, std::max<size_t>(slash, 1));
}

std::string_view get_basename(std::string_view path) {
  return path.substr(path.rfind('/') + 1);
}

bool is_within(std::string_view path, std::string_view directory) {
  const size_t length = directory.size();
  // Most paths have a long common prefix, so the ends are compared first.
  if (length == 0 || path.size() < length || path[length - 1] != directory.back()) return false;
  return (path.size() == length || length == 1 || path[length] == '/') && path.starts_with(directory);
}

bool is_below(std::string_view path, std::string_view directory) {
  return path.size() > directory.size() && is_within(path, directory);
}

std::string_view get_relative_path(std::string_view path, std::string_view directory) {
  path.remove_prefix(directory.size());
  if (path.starts_with('/')) path.remove_prefix(1);
  return path;
}

std::string abbreviate_home(std::string_view path, std::string_view home) {
  return home.size() > 1 && is_within(path, home) ? join_path("~", get_relative_path(path, home))
                                                  : std::string(path);
}

}  // namespace cordon
