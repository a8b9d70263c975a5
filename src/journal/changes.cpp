#include "journal/changes.h"

#include <sys/stat.h>

#include "base/paths.h"
#include "journal/file_states.h"

namespace cordon::journal {
namespace {

using ChangesByPath = std::unordered_map<std::string_view, Change*>;

// Returns whether the file is no longer the same entry of the same directory.
bool has_moved(const Version& before, const Version& after, const ChangesByPath& by_after_path) {
  for (auto ancestor = get_parent_directory(after.path); ancestor != "/";
       ancestor = get_parent_directory(ancestor)) {
    const auto found = by_after_path.find(ancestor);
    if (found == by_after_path.end()) continue;
    const std::optional<Version>& origin = found->second->before;
    return !origin || !S_ISDIR(origin->state.mode) ||
           before.path != join_path(origin->path, get_relative_path(after.path, ancestor));
  }
  return before.path != after.path;
}

}  // namespace

bool is_directory(const std::optional<Version>& version) {
  return version && S_ISDIR(version->state.mode);
}

bool is_regular_file(const std::optional<Version>& version) {
  return version && S_ISREG(version->state.mode);
}

bool is_context(const Change& change) {
  return change.before && change.after && !change.is_moved && !change.has_new_content &&
         is_same_state(change.before->state, change.after->state);
}

bool is_listed(const Change& change) {
  return !is_context(change) &&
         (change.category != Category::git_object || needs_blob(change) || change.is_moved);
}

void merge_and_mark_moves(const std::vector<Change*>& changes) {
  ChangesByPath removals;
  for (Change* change : changes) {
    if (change->before && !change->after) removals.emplace(change->before->path, change);
  }
  for (Change* change : changes) {
    if (change->before || !change->after) continue;
    const auto removal = removals.find(change->after->path);
    if (removal == removals.end()) continue;
    Change& merged = *removal->second;
    merged.after = std::exchange(change->after, std::nullopt);
    merged.has_new_content = !is_directory(merged.before) || !is_directory(merged.after);
    merged.is_uncertain = change->is_uncertain;
    merged.content_offset = change->content_offset;
  }
  ChangesByPath by_after_path;
  for (Change* change : changes) {
    if (change->after) by_after_path.emplace(change->after->path, change);
  }
  for (Change* change : changes)
    change->is_moved =
        change->before && change->after && has_moved(*change->before, *change->after, by_after_path);
}

}  // namespace cordon::journal
