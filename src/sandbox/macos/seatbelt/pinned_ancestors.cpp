#include "sandbox/macos/seatbelt/pinned_ancestors.h"

#include <algorithm>

#include "sandbox/macos/seatbelt/patterns.h"

namespace cordon::seatbelt {

PinnedAncestors::PinnedAncestors(const FileRules& rules) {
  for (const WritableRoot& root : rules.writable_roots()) {
    if (root.rule.pattern.literal_prefix() != "/dev/shm") writable_roots_.push_back(&root);
  }
}

// The comparison ignores case, since a rule and a grant may use different case for the same directory.
bool PinnedAncestors::overlaps_writable_root(const PathPattern& pattern) const {
  const std::string start = to_ascii_lower(pattern.literal_prefix());
  const auto is_non_ascii = [](unsigned char c) { return c >= 0x80; };
  return std::ranges::any_of(writable_roots_, [&](const WritableRoot* root) {
    const std::string root_directory = to_ascii_lower(root->rule.pattern.literal_prefix());
    const auto [start_position, root_position] = std::ranges::mismatch(start, root_directory);
    const auto is_non_ascii_at = [&](auto position, const std::string& text) {
      return std::any_of(position, std::min(position + 2, text.end()), is_non_ascii);
    };
    return is_within(start, root_directory) || is_within(root_directory, start) ||
           is_non_ascii_at(start_position, start) || is_non_ascii_at(root_position, root_directory);
  });
}

bool PinnedAncestors::applies_to_all_roots(const PathPattern& pattern) const {
  const std::vector<Strings>& components = pattern.components();
  const auto is_globstar = [](const Strings& alternatives) { return alternatives.empty(); };
  return components.size() > 1 && is_globstar(components[0]) &&
         std::ranges::count_if(components, is_globstar) == 1 &&
         std::ranges::any_of(writable_roots_, [&](const WritableRoot* root) {
           return root->kind == WritableRoot::Kind::workspace &&
                  is_within(root->rule.pattern.literal_prefix(), pattern.literal_prefix());
         });
}

std::vector<PathPattern> PinnedAncestors::get_pattern_copies(const PathPattern& pattern) const {
  std::vector<PathPattern> copies;
  if (!applies_to_all_roots(pattern)) return copies;
  for (const WritableRoot* root : writable_roots_) {
    const std::string& root_directory = root->rule.pattern.literal_prefix();
    if (root->kind == WritableRoot::Kind::ephemeral || !is_within(root_directory, pattern.literal_prefix()))
      copies.push_back(pattern.with_literal_prefix(root_directory));
  }
  return copies;
}

Filter PinnedAncestors::match_path_and_ancestors(std::string_view path) const {
  Filter filter;
  for (; path != "/"; path = get_parent_directory(path)) {
    if (!overlaps_writable_root(PathPattern(std::string(path)))) continue;
    const bool is_above_all_roots = std::ranges::none_of(writable_roots_, [&](const WritableRoot* root) {
      return split(root->rule.pattern.literal_prefix(), '/').size() <= split(path, '/').size();
    });
    if (!is_above_all_roots) filter |= match_basename(path, "$");
  }
  return filter;
}

Filter PinnedAncestors::match_ancestors(const PathPattern& pattern) const {
  if (!overlaps_writable_root(pattern)) return {};
  Filter ancestors = match_path_and_ancestors(
      pattern.is_literal() ? get_parent_directory(pattern.literal_prefix()) : pattern.literal_prefix());
  std::vector<PathPattern> patterns = get_pattern_copies(pattern);
  patterns.push_back(pattern);
  // A trailing `**` also matches inside a directory that an allow rule has made readable.
  const size_t trailing_globstar_count = !pattern.is_literal() && pattern.components().back().empty() ? 1 : 0;
  for (const PathPattern& candidate : patterns) {
    for (size_t count = applies_to_all_roots(pattern) ? 2 : 1;
         count < candidate.components().size() + trailing_globstar_count; ++count)
      ancestors |= match_prefix(candidate, count, Approximation::superset).without(match_regular_files());
  }
  return ancestors;
}

Filter PinnedAncestors::match_ancestors(const PathRule& rule) const {
  Filter ancestors = match_ancestors(rule.pattern);
  for (const std::string& symlink_path : rule.symlinks) ancestors |= match_path_and_ancestors(symlink_path);
  return ancestors;
}

}  // namespace cordon::seatbelt
