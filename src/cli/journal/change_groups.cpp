#include "cli/journal/change_groups.h"

#include <algorithm>
#include <map>
#include <unordered_set>

#include "base/format.h"
#include "base/paths.h"
#include "base/quantity.h"
#include "journal/changes.h"

namespace cordon::journal {

std::string ChangeGroup::describe_size() const {
  uint64_t file_count = 0;
  uint64_t byte_count = 0;
  for (const Change* change : changes) {
    const Version& version = change->after ? *change->after : change->before.value();
    if (is_directory(version)) continue;
    ++file_count;
    byte_count += version.state.size;
  }
  return format_text("{}, {}", format_count(file_count, "file"), format_size(byte_count));
}

std::string_view find_ref_name(const PathClassifier& classifier, std::string_view path) {
  const std::string_view git_directory = classifier.find_git_directory(path);
  const std::string_view name = git_directory.empty() ? "" : get_relative_path(path, git_directory);
  return name == "HEAD" || is_below(name, "refs") ? name : "";
}

std::vector<ChangeGroup> group_changes(const std::vector<const Change*>& changes, PathClassifier& classifier,
                                       size_t max_file_count, const Strings& expanded_paths) {
  std::unordered_set<std::string_view> whole_directories;
  for (const Change* change : changes) {
    if (change->before.has_value() != change->after.has_value() &&
        (is_directory(change->before) || is_directory(change->after)))
      whole_directories.insert(get_path(*change));
  }
  const auto is_expanded = [&](std::string_view directory) {
    return std::ranges::any_of(expanded_paths,
                               [&](const std::string& path) { return is_within(path, directory); });
  };
  // Returns the outermost directory that can stand for `change`.
  const auto find_group_directory = [&](const Change& change, bool includes_whole_directories) {
    const std::string& path = get_path(change);
    const bool is_shown_git_file =
        change.was_protected || (!find_ref_name(classifier, path).empty() && !is_directory(change.before) &&
                                 !is_directory(change.after));
    const std::string_view git_directory = is_shown_git_file ? "" : classifier.find_git_directory(path);
    std::string_view result;
    for (std::string_view ancestor = path; ancestor != "/" && !is_expanded(ancestor);
         ancestor = get_parent_directory(ancestor)) {
      if (ancestor == git_directory || (includes_whole_directories && whole_directories.contains(ancestor)) ||
          (change.category == Category::regenerable &&
           classifier.classify_path(join_path(ancestor, "x")) == change.category))
        result = ancestor;
    }
    return result;
  };

  std::map<std::string_view, size_t> sizes;
  for (const Change* change : changes) ++sizes[find_group_directory(*change, true)];
  std::map<std::string_view, ChangeGroup> directory_groups;
  std::multimap<std::string_view, ChangeGroup> groups;
  for (const Change* change : changes) {
    std::string_view directory = find_group_directory(*change, true);
    if (sizes[directory] <= max_file_count + 1) directory = find_group_directory(*change, false);
    directory.empty() || (change->is_moved && is_directory(change->before))
        ? void(groups.emplace(get_path(*change), ChangeGroup{"", {change}}))
        : directory_groups.try_emplace(directory, std::string(directory))
              .first->second.changes.push_back(change);
  }
  groups.merge(directory_groups);
  std::vector<ChangeGroup> result;
  for (auto& [path, group] : groups) result.push_back(std::move(group));
  return result;
}

}  // namespace cordon::journal
