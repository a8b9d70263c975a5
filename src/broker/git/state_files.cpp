#include "broker/git/state_files.h"

#include "base/error.h"
#include "base/file_state.h"
#include "base/files.h"
#include "base/paths.h"
#include "git/format/index.h"
#include "git/format/layout.h"
#include "git/sanitize/rebase_state.h"

namespace cordon::broker {

bool is_git_state_file(AccessChecker& checker, std::string_view path) {
  const std::string_view name = get_basename(path);
  const std::string_view directory = get_parent_directory(path);
  const bool is_index = is_index_name(name);
  if (!is_index && !(is_rebase_state_name(name) && is_rebase_directory(get_basename(directory))))
    return false;
  const WritableRoot* root = checker.rules().find_writable_root(path);
  if (checker.rules().is_disabled() || root == nullptr || checker.is_private_ephemeral_root(root)) {
    return false;
  }
  return !is_index || is_dot_git(get_basename(directory)) || checker.filesystem().is_git_directory(directory);
}

ContentFilter make_git_state_filter(const ResolvedPath& resolved) {
  if (!is_index_name(resolved.component)) {
    return [name = resolved.component](std::string_view text) {
      return sanitize_rebase_state(name, text, ExecLines::sandbox_only);
    };
  }
  return [id_size = read_object_id_size(resolved.dir_fd)](std::string_view index) {
    if (!index.empty() && !is_safe_index(index, id_size))
      fail("the new index is malformed, or lists a path outside the worktree");
    return std::string(index);
  };
}

std::optional<AccessDecision> sanitize_git_state_file(const ResolvedPath& source,
                                                      const ResolvedPath& destination,
                                                      FileUpdates updates) try {
  const auto& status = source.get_status();
  if (!status || S_ISDIR(status->st_mode)) return std::nullopt;
  if (!S_ISREG(status->st_mode) || source.component.empty())
    fail("a git state file must be a regular file referenced by path");
  const Fd file = open_no_symlinks(source.dir_fd.get(), source.component, O_RDONLY | O_NONBLOCK);
  // Checked before the read, since a writer could modify the file after the read and then close it.
  const bool is_exclusive =
      updates == FileUpdates::apply && file && status->st_nlink == 1 && is_open_for_writing(file) == false;
  const std::string bytes =
      read_all(check_syscall(file.get(), "read", source.path), source.path, kMaxIndexSize);
  const std::string sanitized = make_git_state_filter(destination)(bytes);
  if (updates == FileUpdates::skip || (sanitized == bytes && is_exclusive)) return std::nullopt;
  replace_file_preserving_metadata(source.component, sanitized, *status, source.dir_fd.get());
  source.refresh_status();
  return std::nullopt;
} catch (const Error& error) {
  return make_protected_decision(RuleId::git_state_file, error.what());
}

std::optional<AccessDecision> sanitize_git_state_in(const Fd& directory,
                                                    bool (*is_state_name)(std::string_view),
                                                    FileUpdates updates) {
  for (const DirectoryEntry& entry : list_directory(".", directory.get())) {
    if (!is_state_name(entry.name)) continue;
    const ResolvedPath file{directory.duplicate(), entry.name, entry.name};
    if (auto denial = sanitize_git_state_file(file, file, updates)) return denial;
  }
  return std::nullopt;
}

}  // namespace cordon::broker
