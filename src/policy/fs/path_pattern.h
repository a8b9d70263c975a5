// Path patterns: a literal directory prefix followed by a glob. A pattern also matches every descendant of a
// path that it matches.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/paths.h"
#include "policy/rule_id.h"
#include "settings/config/config.h"

namespace cordon {

// `**` matches any number of path components. Within a component, `*`, `?`, `[…]` and `{a,b}` are
// supported. A component also matches itself literally, so a directory named `[id]` needs no escaping.
class PathPattern {
 public:
  explicit PathPattern(std::string literal_prefix, std::string_view glob = {});

  // Returns the length of the longest matching prefix of `path`, or 0.
  size_t get_match_length(std::string_view path) const;
  bool matches_subtree(std::string_view path) const { return get_match_length(path) > 0; }

  // Returns whether a strict descendant of `directory` could match.
  bool can_match_below(std::string_view directory) const;

  // Returns whether every relative path that matches under `directory` also matches under `other_directory`.
  bool matches_equally_below(std::string_view directory, std::string_view other_directory) const;

  // Returns whether the pattern explicitly names `path` as an intermediate or final path, so that a symlink
  // at `path` would redirect it.
  bool traverses_path(std::string_view path) const;

  const std::string& literal_prefix() const { return literal_prefix_; }
  bool is_literal() const { return components_.empty(); }
  PathPattern to_lowercase() const;

  // Accessors for translating the pattern to another syntax.
  const std::vector<Strings>& components() const { return components_; }
  PathPattern with_literal_prefix(std::string literal_prefix) const;
  // `directory` must be within `literal_prefix()`.
  std::vector<PathPattern> get_remainders_below(const std::string& directory) const;

 private:
  struct MatchState {
    // Bit i: `components_[i]` may match next. The bit after the last component: the whole glob matched.
    uint64_t positions;
    bool last_matched_explicitly;  // The last path component was matched by a glob component other than `**`.
    size_t longest_match;
  };
  MatchState match_components(std::string_view path) const;
  uint64_t skip_globstars(uint64_t positions) const;

  std::string literal_prefix_;
  std::vector<Strings> components_;  // The brace alternatives of each component; empty for `**`.
  std::string required_substring_;   // A substring of every matching path.
};

struct PathRule {
  PathPattern pattern;
  RuleId id;
  std::string name;  // Display text for reports.
  Origin origin;
  // The symlinks traversed to resolve the rule's path. Changing one would redirect the rule.
  Strings symlinks;
  bool allows_removal = false;
  // Whether git may write trusted versions to the matching file or tree.
  enum class TrustedVersions { none, single_file, subtree } trusted_versions = TrustedVersions::none;
  // If trusted versions are allowed: the directory whose settings, symlinks or repository produced the rule.
  std::string owner;
};

// Returns every expansion of the `{a,b}` groups in `glob`.
Strings expand_glob_braces(const std::string& glob);

// Both throw an `Error` that names the setting if its glob is invalid.
PathPattern make_path_pattern(const PathSpec& path, const Setting& source);
PathRule make_path_rule(const PathSetting& setting);

}  // namespace cordon
