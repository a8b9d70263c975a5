// A list of path rules, indexed by literal prefix and by symlink so that a lookup does not scan every rule.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "policy/fs/path_pattern.h"

namespace cordon {

class PathRules {
 public:
  PathRule& add(PathRule rule);  // Do not modify the `pattern` or `symlinks` of the returned rule.
  const std::vector<PathRule>& all() const { return rules_; }

  // Calls `visit` with each rule whose literal prefix is `path` or an ancestor of `path`. No other rule can
  // match `path`.
  template <typename Visit>
  void visit_ancestor_rules(std::string_view path, const Visit& visit) const {
    for (; !rules_.empty() && !path.empty(); path = path == "/" ? "" : get_parent_directory(path)) {
      for (auto [position, end] = by_prefix_.equal_range(path); position != end; ++position)
        visit(rules_[position->second]);
    }
  }

  // Returns the first rule, in insertion order, that satisfies `predicate`, or null. Considers rules whose
  // literal prefix is `path`, an ancestor or a descendant, and rules resolved through a symlink at `path`.
  const PathRule* find_first_related(std::string_view path,
                                     const std::function<bool(const PathRule&)>& predicate) const;

  bool can_match_below(std::string_view directory) const;
  bool has_symlink(std::string_view path) const { return by_symlink_.contains(path); }
  bool has_symlink_below(std::string_view directory) const;

 private:
  using Index = std::multimap<std::string, size_t, std::less<>>;

  std::vector<PathRule> rules_;
  Index by_prefix_;
  Index by_symlink_;
};

}  // namespace cordon
