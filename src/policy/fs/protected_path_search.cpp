#include "policy/fs/protected_path_search.h"

#include <algorithm>
#include <deque>

#include "base/error.h"
#include "base/files.h"
#include "base/paths.h"
#include "git/format/layout.h"
#include "policy/fs/derived_rules.h"

namespace cordon {
namespace {

void append_unique_rules(const DerivedRules& derived, std::vector<PathRule>& rules) {
  for (const PathRule& rule : derived.rules()) {
    const auto is_same = [&](const PathRule& existing) {
      return existing.pattern.literal_prefix() == rule.pattern.literal_prefix() &&
             existing.symlinks == rule.symlinks;
    };
    if (std::ranges::none_of(rules, is_same)) rules.push_back(rule);
  }
}

// Returns nullopt if `directory` cannot be both listed and searched.
std::optional<std::vector<DirectoryEntry>> try_list_directory(const std::string& directory) {
  try {
    if (access(directory.c_str(), X_OK) != 0 && !is_missing_path_errno()) return std::nullopt;
    return list_directory(directory);
  } catch (const Error&) {
    return std::nullopt;
  }
}

void add_repositories_in(const std::string& root_directory, const Policy& policy, size_t max_directories,
                         std::vector<PathRule>& rules) {
  std::deque<std::string> queue{root_directory};
  for (size_t directory_count = 0; !queue.empty(); ++directory_count, queue.pop_front()) {
    if (directory_count == max_directories) {
      fail(
          "{} has more than {} directories, too many for the repository scan that cordon needs on macOS; "
          "make fewer directories writable",
          root_directory, max_directories);
    }
    const std::string& directory = queue.front();
    if (policy.files.read_rules().is_hidden(directory)) continue;
    const auto listing = try_list_directory(directory);
    if (!listing) {
      // A command may have removed the directory's permissions to conceal a repository from this scan.
      rules.push_back(
          {PathPattern(directory), RuleId::unlistable_directory, "cordon cannot list this directory"});
      continue;
    }
    const std::vector<DirectoryEntry>& entries = *listing;
    const auto has_entry = [&](const char* name) {
      return std::ranges::any_of(
          entries, [&](const DirectoryEntry& entry) { return equals_ignoring_case(entry.name, name); });
    };
    if (has_entry(".git"))
      append_unique_rules(DerivedRules::from_nested_repository(policy, directory), rules);
    if (has_git_directory_layout(has_entry) &&
        !std::ranges::contains(policy.host_paths.get_git_directories(), directory)) {
      rules.push_back({PathPattern(directory), RuleId::macos_bare_repository,
                       "on macOS a bare repository cannot be changed"});
      append_unique_rules(DerivedRules::from_git_directory(policy, directory), rules);
      continue;
    }
    for (const DirectoryEntry& entry : entries) {
      if (entry.type == S_IFDIR && !is_dot_git(entry.name) && entry.name != "node_modules")
        queue.push_back(join_path(directory, entry.name));
    }
  }
}

}  // namespace

std::vector<PathRule> find_protected_paths(const Policy& policy, size_t max_directories) {
  std::vector<PathRule> rules;
  if (policy.files.is_disabled()) return rules;
  append_unique_rules(DerivedRules::from_host_paths(policy), rules);
  for (const WritableRoot& root : policy.files.writable_roots()) {
    const std::string& root_directory = root.rule.pattern.literal_prefix();
    const auto status =
        root.kind == WritableRoot::Kind::workspace ? get_file_status(root_directory) : std::nullopt;
    if (status && S_ISDIR(status->st_mode))
      add_repositories_in(root_directory, policy, max_directories, rules);
  }
  return rules;
}

}  // namespace cordon
