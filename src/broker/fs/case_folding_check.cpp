#include "broker/fs/case_folding_check.h"

#include <algorithm>

#include "base/files.h"
#include "base/paths.h"

namespace cordon::broker {
namespace {

// The filesystem type is not conclusive: ext4 can be case-insensitive, and 9p need not be. Returns true on an
// unexpected error.
bool has_case_variant(std::string path) {
  struct stat original_status{};
  struct stat variant_status{};
  if (lstat(path.c_str(), &original_status) != 0) return !is_inaccessible_errno();
  const auto name = std::span(path).last(get_basename(path).size());
  const auto letter =
      std::ranges::find_if(name, [](unsigned char character) { return std::isalpha(character) != 0; });
  if (letter == name.end()) return false;
  *letter ^= 'a' ^ 'A';
  return lstat(path.c_str(), &variant_status) == 0 ? is_same_file(original_status, variant_status)
                                                   : !is_inaccessible_errno();
}

bool is_case_insensitive(const std::string& directory) {
  return has_case_variant(directory) || has_case_variant(join_path(directory, ".git"));
}

bool is_short_name(std::string_view name) {
  const std::string_view stem = name.substr(0, name.find('.'));
  const size_t tilde = stem.rfind('~');
  return stem.size() <= 8 && name.size() <= stem.size() + 4 && tilde != std::string_view::npos &&
         parse_number(stem.substr(tilde + 1));
}

bool matches_only_case_insensitively(const std::vector<PathRule>& rules, std::string_view path) {
  const std::string lowercase_path = to_ascii_lower(path);
  const auto applies_to = [](const PathPattern& pattern, std::string_view subject) {
    return pattern.matches_subtree(subject) || pattern.traverses_path(subject);
  };
  return std::ranges::any_of(rules, [&](const PathRule& rule) {
    const auto is_symlink_variant = [&](const std::string& symlink_path) {
      return symlink_path != path && equals_ignoring_case(symlink_path, path);
    };
    return (!applies_to(rule.pattern, path) && applies_to(rule.pattern.to_lowercase(), lowercase_path)) ||
           std::ranges::any_of(rule.symlinks, is_symlink_variant);
  });
}

}  // namespace

CaseFoldingCheck::CaseFoldingCheck(AccessChecker& checker) : checker_(checker) {
  for (const WritableRoot& root : checker.rules().writable_roots()) {
    const std::string& root_directory = root.rule.pattern.literal_prefix();
    if (root.kind != WritableRoot::Kind::ephemeral && is_case_insensitive(root_directory))
      directories_.push_back(to_ascii_lower(root_directory));
  }
  for (const PathRule& rule : checker.rules().read_rules().denies()) {
    const std::string& literal_prefix = rule.pattern.literal_prefix();
    if (has_case_variant(literal_prefix))
      directories_.push_back(to_ascii_lower(get_parent_directory(literal_prefix)));
  }
}

bool CaseFoldingCheck::could_bypass_rule(const std::string& path, std::string_view directory) const {
  const FileRules& rules = checker_.rules();
  if (matches_only_case_insensitively(rules.denies(), path) ||
      matches_only_case_insensitively(rules.read_rules().denies(), path))
    return true;
  for (std::string_view ancestor = path; ancestor.size() > directory.size();
       ancestor = get_parent_directory(ancestor)) {
    if (is_short_name(get_basename(ancestor)) ||
        matches_only_case_insensitively(checker_.filesystem().get_derived_rules(ancestor), ancestor))
      return true;
  }
  return false;
}

std::optional<AccessDecision> CaseFoldingCheck::check_path(const std::string& path) const {
  for (const std::string& directory : directories_) {
    if (!is_within(to_ascii_lower(path), directory) || !could_bypass_rule(path, directory)) continue;
    return make_built_in_denial(
        RuleId::case_alias,
        "on this case-insensitive filesystem it may be an alias of a path that a rule matches",
        "use the full name, in the same letter case as the rule");
  }
  return std::nullopt;
}

}  // namespace cordon::broker
