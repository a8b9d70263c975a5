#include "policy/fs/path_rules.h"

namespace cordon {
namespace {

// The descendants of `directory` are contiguous in `index`, starting at the returned iterator.
template <typename Index>
auto find_first_descendant(const Index& index, std::string_view directory) {
  return directory == "/" ? index.upper_bound(directory) : index.lower_bound(std::string(directory) + '/');
}

template <typename Index>
bool has_descendant(const Index& index, std::string_view directory) {
  if (index.empty()) return false;
  const auto first = find_first_descendant(index, directory);
  return first != index.end() && is_below(first->first, directory);
}

}  // namespace

PathRule& PathRules::add(PathRule rule) {
  by_prefix_.emplace(rule.pattern.literal_prefix(), rules_.size());
  for (const std::string& symlink_path : rule.symlinks) by_symlink_.emplace(symlink_path, rules_.size());
  return rules_.emplace_back(std::move(rule));
}

const PathRule* PathRules::find_first_related(std::string_view path,
                                              const std::function<bool(const PathRule&)>& predicate) const {
  const PathRule* first = nullptr;
  const auto consider = [&](const PathRule& rule) {
    if ((first == nullptr || &rule < first) && predicate(rule)) first = &rule;
  };
  visit_ancestor_rules(path, consider);
  for (auto position = find_first_descendant(by_prefix_, path);
       position != by_prefix_.end() && is_below(position->first, path); ++position)
    consider(rules_[position->second]);
  for (auto [position, end] = by_symlink_.equal_range(path); position != end; ++position)
    consider(rules_[position->second]);
  return first;
}

bool PathRules::can_match_below(std::string_view directory) const {
  bool can_match = has_descendant(by_prefix_, directory);
  visit_ancestor_rules(directory, [&](const PathRule& rule) {
    can_match = can_match || rule.pattern.can_match_below(directory);
  });
  return can_match;
}

bool PathRules::has_symlink_below(std::string_view directory) const {
  return has_descendant(by_symlink_, directory);
}

}  // namespace cordon
