#include "policy/fs/public_files.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "settings/expand.h"

namespace cordon {
namespace {

constexpr std::array<std::string_view, 3> kCaBundleSuffixes{"/certifi/cacert.pem", "/botocore/cacert.pem",
                                                            "/_credentials/roots.pem"};
constexpr std::array<std::string_view, 4> kTemplateExtensions{".example", ".sample", ".template", ".dist"};

// A command chooses `name`, which must not add a wildcard to the glob.
bool is_template_name(std::string_view name) {
  const auto is_literal_character = [](unsigned char character) {
    return std::isalnum(character) != 0 || character == '.' || character == '_' || character == '-';
  };
  return std::ranges::all_of(name, is_literal_character) &&
         std::ranges::any_of(kTemplateExtensions,
                             [&](std::string_view extension) { return name.ends_with(extension); });
}

// Returns the trailing components that identify `path` as public, with a leading slash, or an empty string.
std::string_view find_public_suffix(std::string_view path) {
  for (const std::string_view suffix : kCaBundleSuffixes) {
    if (path.ends_with(suffix)) return suffix;
  }
  return is_template_name(get_basename(path)) ? path.substr(path.rfind('/')) : std::string_view();
}

}  // namespace

std::string choose_read_grant(const PathPattern& deny, std::string_view path) {
  const std::string_view suffix = find_public_suffix(path);
  // A rule that hides an ancestor is about that directory, not about file names.
  if (suffix.empty() || deny.is_literal() || deny.matches_subtree(get_parent_directory(path)) ||
      !is_within(path.substr(0, std::max<size_t>(path.size() - suffix.size(), 1)), deny.literal_prefix()))
    return std::string(path);
  return join_path(escape_glob(deny.literal_prefix()), "**").append(suffix);
}

}  // namespace cordon
