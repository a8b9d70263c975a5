// Keeps an undo from restoring a ref whose object has since been pruned, which would break the repository.
#include "base/files.h"
#include "base/paths.h"
#include "git/format/history_files.h"
#include "git/format/index.h"
#include "git/format/object_store.h"
#include "journal/changes.h"
#include "journal/file_states.h"
#include "journal/undo/reversal.h"

namespace cordon::journal {
namespace {

// `name` is relative to a repository's common directory.
bool is_ref_file(std::string_view name) {
  if (is_below(name, "worktrees"))
    name.remove_prefix(std::min(name.find('/', name.find('/') + 1), name.size() - 1) + 1);
  const HistoryPart part = classify_history_path(name, false);
  return part == HistoryPart::ref || part == HistoryPart::head || part == HistoryPart::packed_refs;
}

// Includes the packs that the undo restores.
ObjectStore open_object_store(const UndoState& state, const std::string& directory) {
  ObjectStore store(directory);
  for (auto item = state.by_original_path.lower_bound(directory + "/pack/");
       item != state.by_original_path.end() && is_below(item->first, directory + "/pack"); ++item) {
    const CombinedChange& change = *item->second->change;
    if (item->first.ends_with(".idx"))
      store.add_pack_index(state.journal.open_blob(change.blob_entry, change));
  }
  return store;
}

}  // namespace

void check_refs(UndoState& state) {
  std::map<std::string, ObjectStore> stores;
  for (const auto& [path, reversal] : state.by_original_path) {
    const CombinedChange& change = *reversal->change;
    if (reversal->is_dropped || change.category != Category::git_state || !needs_blob(change)) continue;
    const std::string_view git_directory = state.classifier.find_git_directory(path);
    const std::string object_directory = join_path(git_directory, "objects");
    // A repository that returns as a whole is as complete as it was.
    if (git_directory.empty() || !is_ref_file(get_relative_path(path, git_directory)) ||
        !might_exist(object_directory))
      continue;
    const Fd blob = state.journal.open_blob(change.blob_entry, change);
    if (!blob) continue;
    if (!stores.contains(object_directory))
      stores.emplace(object_directory, open_object_store(state, object_directory));
    const Fd current_file = PathInspector().open_file(std::string(path));
    const std::string current_text = current_file ? read_all(current_file.get(), path, kMaxIndexSize) : "";
    const auto current_lines = split(current_text, '\n') | std::ranges::to<std::unordered_set>();
    const std::string text = read_all(blob.get(), path, kMaxIndexSize);
    for (const std::string_view line : split(text, '\n')) {
      const auto id = parse_ref_id(line.substr(0, line.find(' ')));
      if (!id || current_lines.contains(line) || stores.at(object_directory).has_object(*id) ||
          state.by_original_path.contains(join_path(object_directory, get_loose_object_path(*id))))
        continue;
      state.add_conflict(
          *reversal,
          format_text("it referred to {}, which git has since pruned; --since also undoes that", *id),
          Conflict::Kind::skippable);
      break;
    }
  }
}

}  // namespace cordon::journal
