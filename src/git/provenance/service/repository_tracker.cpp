#include "git/provenance/service/repository_tracker.h"

#include "base/error.h"
#include "base/file_state.h"
#include "base/files.h"
#include "git/provenance/service/ref_tips.h"
#include "git/provenance/service/repository_reader.h"

namespace cordon::provenance {
namespace {

// Test suites create thousands of repositories.
constexpr size_t kMaxModifiedRepositories = 200;

std::string get_directory_path(const Fd& directory) {
  return read_symlink(get_proc_fd_path(directory)).value_or("");
}

}  // namespace

Fd RepositoryTracker::open(Fd common_directory, bool is_new) {
  if (modified_repositories_.size() >= kMaxModifiedRepositories) flush();
  ProvenanceLog provenance_log(state_directory_, common_directory);
  const bool are_refs_from_host = !is_new && (provenance_log.state() == ProvenanceLog::State::absent ||
                                              provenance_log.state() == ProvenanceLog::State::closed);
  Fd log_lock = provenance_log.open(are_refs_from_host ? read_ref_tips(common_directory).ids : Strings());
  modified_repositories_.push_back({std::move(common_directory), is_new});
  return log_lock;
}

void RepositoryTracker::flush() {
  for (const auto& [directory, is_new] : std::exchange(modified_repositories_, {})) {
    try {
      struct stat status{};
      check_syscall(fstat(directory.get(), &status), "stat a git directory");
      if (status.st_nlink == 0) ProvenanceLog(state_directory_, directory).remove();
      // Most clones are never used again, so the commits of a new repository are logged only on its next use.
      if (status.st_nlink > 0 && !is_new) flush(directory);
      if (!flush_errors_.empty()) flush_errors_.erase(get_directory_path(directory));
    } catch (const Error& error) {
      flush_errors_.insert_or_assign(get_directory_path(directory), error.what());
    }
  }
}

std::string RepositoryTracker::get_flush_error(const std::string& common_directory) const {
  const auto found = flush_errors_.find(common_directory);
  return found == flush_errors_.end() ? "" : found->second;
}

void RepositoryTracker::flush(const Fd& directory) const {
  ProvenanceLog provenance_log(state_directory_, directory);
  if (provenance_log.state() != ProvenanceLog::State::open) return;
  // Check before reading the refs: a sandbox that releases its lock after the read may have changed them in
  // between.
  const bool had_ref_writers = provenance_log.has_ref_writers();
  const RefTips tips = read_ref_tips(directory);
  if (const Strings new_tips = provenance_log.filter_unknown_ids(tips.ids); !new_tips.empty()) {
    std::optional<Strings> commits =
        RepositoryReader(directory, provenance_log.provenance()).find_new_commits(new_tips);
    if (!commits) return provenance_log.mark_overflowed();
    // Also log tips that turned out to be old, so that they are not traversed again.
    commits->append_range(new_tips);
    provenance_log.add_inside_commits(provenance_log.filter_unknown_ids(std::move(*commits)));
  }
  if (tips.is_complete && !had_ref_writers) provenance_log.close();
}

}  // namespace cordon::provenance
