#include "journal/lost_content.h"

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/files.h"
#include "base/paths.h"
#include "base/quantity.h"
#include "git/format/object_store.h"
#include "git/format/repository.h"
#include "journal/changes.h"
#include "journal/file_states.h"

namespace cordon::journal {
namespace {

// Hashing a blob takes no time that depends on the size of the repository, as reading the index would.
constexpr size_t kMaxHashedFiles = 100;
constexpr uint64_t kMaxHashedBytes = 8 << 20;

class GitLookup {
 public:
  bool has_content(const std::string& path, std::string_view bytes) try {
    const std::optional<Repository> repository = find_repository(get_parent_directory(path));
    if (!repository) return false;
    const std::string directory = repository->common_directory + "/objects";
    return stores_.try_emplace(directory, directory).first->second.has_object(compute_blob_id(bytes));
  } catch (const Error&) {
    return false;
  }

 private:
  std::map<std::string, ObjectStore> stores_;
};

bool is_only_appended(const Change& change, const Fd& blob, uint64_t old_size) {
  return change.after && change.after->state.size >= old_size &&
         has_same_bytes(PathInspector().open_file(change.after->path), blob, old_size);
}

}  // namespace

std::string get_display_path(std::string_view path, std::string_view directory) {
  return std::string(is_below(path, directory) ? get_relative_path(path, directory)
                     : path == directory       ? "."
                                               : path);
}

std::optional<std::string> describe_lost_content(const ProjectJournal& journal, EntryId id,
                                                 const Changes& changes, std::string_view working_directory) {
  std::vector<std::pair<const Version*, const Change*>> candidates;
  for (const Change& change : changes) {
    // git writes the `.git` file of a worktree or submodule itself.
    if (change.before && change.category == Category::file && needs_blob(change) &&
        change.before->state.size > 0 && get_basename(change.before->path) != ".git")
      candidates.emplace_back(&*change.before, &change);
  }
  // Uncommitted work tends to be the most recent.
  std::ranges::stable_sort(candidates, std::greater(),
                           [](const auto& candidate) { return candidate.first->state.mtime_ns; });
  GitLookup git;
  size_t hashed_count = 0;
  uint64_t hashed_bytes = 0;
  for (const auto& [before, change] : candidates) {
    const Fd blob = journal.open_blob(id, *change);
    if (!blob) continue;
    const std::string path = get_display_path(before->path, working_directory);
    const char* verb = change->after ? "overwrote" : "removed";
    if (++hashed_count > kMaxHashedFiles || (hashed_bytes += before->state.size) > kMaxHashedBytes) {
      return format_text(
          "the command overwrote or removed {}, such as {}; to get that back, run `cordon undo {}`",
          format_count(candidates.size(), "file"), path, id);
    }
    if (!is_only_appended(*change, blob, before->state.size) &&
        !git.has_content(before->path, read_all(blob.get(), before->path, kMaxHashedBytes))) {
      return format_text(
          "the command {} content that git does not have, in {}{}; to get that back, run `cordon undo {}`",
          verb, path, candidates.size() > 1 ? " at least" : "", id);
    }
  }
  return std::nullopt;
}

}  // namespace cordon::journal
