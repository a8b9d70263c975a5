#include "journal/undo/plan.h"

#include <algorithm>

#include "base/paths.h"
#include "journal/changes.h"

namespace cordon::journal {
namespace {

using ChangeSet = std::set<const CombinedChange*>;

// Includes the removed and moved directories that the selected files return to.
ChangeSet select_changes(const History& history, const Strings& paths) {
  ChangeSet selected;
  std::unordered_map<std::string_view, const CombinedChange*> absent_directories;
  for (const CombinedChange& change : history.changes) {
    if (paths.empty() || is_selected(change, paths)) selected.insert(&change);
    if (change.before && is_directory(change.before) && (change.is_moved || change.has_new_content))
      absent_directories.emplace(change.before->path, &change);
  }
  for (const CombinedChange* change : paths.empty() ? ChangeSet() : selected) {
    if (!change->before) continue;
    for (auto ancestor = get_parent_directory(change->before->path); ancestor != "/";
         ancestor = get_parent_directory(ancestor)) {
      if (const auto found = absent_directories.find(ancestor); found != absent_directories.end())
        selected.insert(found->second);
    }
  }
  return selected;
}

// Later commits may build on any object, so only a repository that the commands created loses its objects.
void keep_git_objects(const PathClassifier& classifier, ChangeSet& selected) {
  std::unordered_set<std::string_view> new_directories;
  for (const CombinedChange* change : selected) {
    if (!change->before) new_directories.insert(get_path(*change));
  }
  std::erase_if(selected, [&](const CombinedChange* change) {
    if (change->category != Category::git_object) return false;
    if (change->before) return !change->has_new_content && !change->is_moved;
    // A linked worktree's git directory has no objects, so it may go too.
    return !new_directories.contains(classifier.find_git_directory(get_path(*change)));
  });
}

// Half of a dependency tree is of no use.
bool omit_evicted_regenerable(const ProjectJournal& journal, ChangeSet& selected) {
  const auto is_regenerable = [](const CombinedChange* change) {
    return change->category == Category::regenerable && !(change->is_moved && is_directory(change->before));
  };
  return std::ranges::any_of(selected,
                             [&](const CombinedChange* change) {
                               return is_regenerable(change) && needs_blob(*change) &&
                                      !journal.has_blob(change->blob_entry, *change);
                             }) &&
         std::erase_if(selected, is_regenerable) > 0;
}

}  // namespace

bool is_selected(const Change& change, const Strings& paths) {
  return std::ranges::any_of(paths, [&](const std::string& path) {
    return (change.before && is_within(change.before->path, path)) ||
           (change.after && is_within(change.after->path, path));
  });
}

UndoPlan plan_undo(const ProjectJournal& journal, const Policy& policy, const History& history,
                   const Strings& paths, bool is_forced) {
  PathClassifier classifier(policy.settings.directories.project, policy.host_paths.get_git_directories());
  ChangeSet selected = select_changes(history, paths);
  keep_git_objects(classifier, selected);
  UndoPlan plan{.omits_regenerable = omit_evicted_regenerable(journal, selected)};
  // A path that is left as it is can be in the way of others, so the checks repeat.
  for (;;) {
    UndoState state{journal, policy, classifier,
                    paths.empty() && !plan.omits_regenerable && plan.conflicts.empty(), history.is_latest};
    for (const CombinedChange* change : selected) state.reversals.push_back({change});
    check_current_files(state);
    check_original_paths(state);
    check_protected_paths(state);
    check_refs(state);

    const auto has_conflict = [&](Conflict::Kind kind) {
      return std::ranges::any_of(state.conflicts, [&](const auto& item) { return item.second.kind == kind; });
    };
    plan.can_run = is_forced ? !has_conflict(Conflict::Kind::fatal) : state.conflicts.empty();
    const bool is_final = !plan.can_run || !has_conflict(Conflict::Kind::skippable);
    for (auto& [change, conflict] : state.conflicts) {
      if (is_final || (conflict.kind == Conflict::Kind::skippable && selected.erase(change) > 0))
        plan.conflicts.push_back(std::move(conflict));
    }
    if (!is_final) continue;
    for (const Reversal& reversal : state.reversals) {
      if (!reversal.is_dropped && !is_context(*reversal.change))
        plan.reverted_changes.push_back(reversal.change);
    }
    if (!plan.can_run || plan.reverted_changes.empty()) return plan;
    plan.steps = build_steps(state);
    plan.exemptions.assign(state.exemptions.begin(), state.exemptions.end());
    return plan;
  }
}

}  // namespace cordon::journal
