#include "broker/git/index_rewriter.h"

#include <array>
#include <set>

#include "base/error.h"
#include "base/file_state.h"
#include "base/files.h"
#include "base/paths.h"
#include "git/format/index.h"
#include "git/format/layout.h"
#include "git/format/repository.h"

namespace cordon::broker {
namespace {

// Git compares each entry's mtime with the index file's mtime to decide whether the entry's cached stat data
// is reliable.
void copy_times(const struct stat& from, const Fd& to) {
  const std::array<timespec, 2> times{from.st_atim, from.st_mtim};
  check_syscall(futimens(to.get(), times.data()), "set the timestamps of git's index");
}

std::string read_index(const ResolvedPath& resolved, struct stat& status) {
  const Fd file = open_no_symlinks(resolved.dir_fd.get(), resolved.component, O_RDONLY | O_NONBLOCK);
  if (!file && is_inaccessible_errno()) return "";
  check_syscall(fstat(check_syscall(file.get(), "read", resolved.path), &status), "stat", resolved.path);
  return S_ISREG(status.st_mode) ? read_all(file.get(), resolved.path, kMaxIndexSize) : "";
}

}  // namespace

std::string IndexRewriter::find_worktree(std::string_view git_directory) const {
  const std::optional<Repository>& project = policy_.host_paths.repository;
  if (project && project->git_directory == git_directory) return project->worktree;
  if (is_dot_git(get_basename(git_directory))) return std::string(get_parent_directory(git_directory));
  if (get_basename(get_parent_directory(git_directory)) != "worktrees") return "";
  return find_linked_worktree(std::string(git_directory)).value_or("");
}

Fd IndexRewriter::open_rewritten_index(const ResolvedPath& resolved) {
  const ReadRules& read_rules = policy_.files.read_rules();
  const std::string worktree = find_worktree(get_parent_directory(resolved.path));
  if (worktree.empty() || !read_rules.can_hide_below(worktree)) return {};
  IndexState& index = indexes_[resolved.path];
  const std::string fingerprint = get_file_fingerprint(resolved.path);
  if (fingerprint == index.unmarked_fingerprint) return {};

  struct stat status{};
  const auto marked_index =
      set_skip_worktree_flags(read_index(resolved, status), [&](std::string_view name, bool is_skipped) {
        std::string path = join_path(worktree, name);
        if (!read_rules.is_hidden(path)) return is_skipped;
        marked_paths_.insert(std::move(path));
        return true;
      });
  index = {worktree, marked_index ? "" : fingerprint, index.was_marked || marked_index};
  if (!marked_index) return {};
  Fd memory_fd = create_memory_file(*marked_index);
  copy_times(status, memory_fd);
  return memory_fd;
}

bool IndexRewriter::is_in_index(const std::string& git_directory, const std::string& name) {
  const std::string path = git_directory + "/index";
  const std::string fingerprint = get_file_fingerprint(path);
  if (fingerprint.empty()) return false;
  if (fingerprint != cached_fingerprint_) {
    struct stat status{};
    cached_paths_ = parse_index_names(
        read_index({open_no_symlinks(AT_FDCWD, git_directory, O_PATH), "index", path}, status));
    cached_fingerprint_ = fingerprint;
  }
  return !cached_paths_ || cached_paths_->contains(name);
}

void IndexRewriter::restore_skip_bits(AccessChecker& checker, const ResolvedPath& from,
                                      const ResolvedPath& to) {
  const auto found = indexes_.find(to.path);
  if (found == indexes_.end() || !found->second.was_marked ||
      checker.find_deny_reason(from, FileChange::write))
    return;
  struct stat status{};
  std::set<std::string, std::less<>> user_skipped_paths;
  set_skip_worktree_flags(read_index(to, status), [&](std::string_view name, bool is_skipped) {
    if (is_skipped) user_skipped_paths.emplace(name);
    return is_skipped;
  });
  const auto restored_index =
      set_skip_worktree_flags(read_index(from, status), [&](std::string_view name, bool is_skipped) {
        return is_skipped && (user_skipped_paths.contains(name) ||
                              !policy_.files.read_rules().is_hidden(join_path(found->second.worktree, name)));
      });
  if (!restored_index) return;
  replace_file_preserving_metadata(from.component, *restored_index, status, from.dir_fd.get());
  from.refresh_status();
}

}  // namespace cordon::broker
