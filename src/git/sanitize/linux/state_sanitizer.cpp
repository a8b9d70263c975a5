#include "git/sanitize/linux/state_sanitizer.h"

#include <algorithm>
#include <array>
#include <functional>
#include <span>

#include "base/error.h"
#include "base/file_state.h"
#include "base/files.h"
#include "base/format.h"
#include "base/paths.h"
#include "git/format/index.h"
#include "git/format/layout.h"
#include "git/sanitize/linux/confined_parser.h"
#include "git/sanitize/rebase_state.h"
#include "policy/fs/file_rules.h"

namespace cordon {
namespace {

// Returns the sanitized content, or throws with the reason if the file cannot be kept.
using ContentSanitizer = std::function<std::string(std::string_view)>;

// Returns whether the content of the file `name` had to be modified.
bool sanitize_file(int dir_fd, const std::string& name, const ContentSanitizer& sanitize_content) {
  const auto status = get_file_status(name, dir_fd);
  if (!status || S_ISDIR(status->st_mode)) return false;
  if (!S_ISREG(status->st_mode)) fail("it is not a regular file");
  const Fd opened = open_no_symlinks(dir_fd, name, O_RDONLY | O_NONBLOCK);
  if (!opened && errno == ENOENT) return false;
  const std::string text = read_all(check_syscall(opened.get(), "read", name), name, kMaxIndexSize);
  const std::string sanitized = sanitize_content(text);
  // Replace a file that has other hard links, through which a later command could write to it undetected.
  if (sanitized == text && status->st_nlink <= 1) return false;
  replace_file_preserving_metadata(name, sanitized, *status, dir_fd);
  return sanitized != text;
}

// Appends to `denials` if the file `name` had to be modified. A file that cannot be sanitized is renamed.
void sanitize_and_report(const Fd& directory, const std::string& name,
                         const ContentSanitizer& sanitize_content, AccessDecision decision,
                         std::vector<Denial>& denials) {
  try {
    if (!sanitize_file(directory.get(), name, sanitize_content)) return;
  } catch (const Error& error) {
    const std::string quarantine_name = "refused-" + name;
    decision.rule = format_text("{}, so it was renamed to {}", error.what(), quarantine_name);
    if (renameat(directory.get(), name.c_str(), directory.get(), quarantine_name.c_str()) != 0 &&
        unlinkat(directory.get(), name.c_str(), 0) != 0)
      decision =
          make_built_in_denial(decision.rule_id, error.what(), "remove that file before you run git here");
  }
  denials.push_back({Access::write, read_symlink(get_proc_fd_path(directory)).value_or("") + "/" + name,
                     std::move(decision)});
}

void grant_owner_access(const Fd& directory) {
  struct stat status{};
  if (fstat(directory.get(), &status) == 0 && (status.st_mode & S_IRWXU) != S_IRWXU)
    chmod(get_proc_fd_path(directory).c_str(), status.st_mode | S_IRWXU);
}

void sanitize_rebase_directory(const Fd& directory, std::vector<Denial>& denials) {
  const AccessDecision decision = make_built_in_denial(
      RuleId::git_rebase_program,
      "an unfinished rebase must not name a program, so those lines were disabled",
      "finish the rebase in one command, or restore them with `git rebase --edit-todo` outside");
  for (const std::string_view name : kRebaseStateNames) {
    const auto sanitize = [&](std::string_view text) {
      // Disabling the shortest `exec` line, "x", multiplies its length by 7.
      return run_confined_parser([&] { return sanitize_rebase_state(name, text, ExecLines::disabled); },
                                 7 * text.size());
    };
    sanitize_and_report(directory, std::string(name), sanitize, decision, denials);
  }
}

Strings list_index_files(const Fd& directory) {
  Strings names;
  for (DirectoryEntry& entry : list_directory(".", directory.get())) {
    if (is_index_name(entry.name)) names.push_back(std::move(entry.name));
  }
  return names;
}

void sanitize_git_directory(const Fd& directory, std::vector<Denial>& denials) {
  const auto has_entry = [&](const char* name) { return might_exist(name, directory.get()); };
  if (!has_git_directory_layout(has_entry) &&
      !is_dot_git(get_basename(read_symlink(get_proc_fd_path(directory)).value_or(""))))
    return;
  const auto require_empty = [](std::string_view list) -> std::string {
    if (!list.empty()) fail("git on the host would copy the files that it lists, including hidden ones");
    return "";
  };
  sanitize_and_report(
      directory, "MERGE_RR", require_empty,
      make_built_in_denial(
          RuleId::git_rerere_list, "",
          "for rerere to record a resolution, resolve the conflict in the command that caused it", true),
      denials);
  const auto validate_index = [&](std::string_view index) {
    const std::string config = read_repository_config(directory);
    const auto require_safe_index = [&] {
      if (!is_safe_index(index, get_object_id_size(config)))
        fail("it is malformed, or lists a path outside the worktree");
      return "";
    };
    run_confined_parser(require_safe_index, 0);
    return std::string(index);
  };
  const AccessDecision decision =
      make_built_in_denial(RuleId::git_index, "", "run `git reset` to rebuild the index");
  try {
    for (const std::string& name : list_index_files(directory))
      sanitize_and_report(directory, name, validate_index, decision, denials);
  } catch (const Error& error) {
    // Git reads shared index files only through `index`, so renaming `index` is sufficient.
    sanitize_and_report(
        directory, "index", [&](std::string_view) -> std::string { throw error; }, decision, denials);
  }
}

// A background process in a session can write to a file that it holds open without making another trapped
// syscall.
bool may_have_open_writer(const Fd& directory) try {
  Strings names = list_index_files(directory);
  names.emplace_back("MERGE_RR");
  names.insert(names.end(), kRebaseStateNames.begin(), kRebaseStateNames.end());
  return std::ranges::any_of(names, [&](const std::string& name) {
    const Fd file = open_no_symlinks(directory.get(), name, O_RDONLY | O_NONBLOCK);
    return file ? is_open_for_writing(file) != false : !is_missing_path_errno();
  });
} catch (const Error&) {
  return true;
}

using WatchedDirectory = GitStateSanitizer::WatchedDirectory;

void add_or_replace(WatchedDirectory added, std::vector<WatchedDirectory>& watch_list) {
  struct stat added_status{};
  check_syscall(fstat(added.directory.get(), &added_status), "stat a git directory");
  std::erase_if(watch_list, [&](const WatchedDirectory& existing) {
    struct stat status{};
    return fstat(existing.directory.get(), &status) == 0 &&
           (status.st_nlink == 0 || is_same_file(status, added_status));
  });
  watch_list.push_back(std::move(added));
}

}  // namespace

void GitStateSanitizer::watch_rebase(Fd directory, CommandId command) {
  add_or_replace({std::move(directory), command}, rebases_);
}

void GitStateSanitizer::watch_repository(Fd git_directory, CommandId command) {
  add_or_replace({std::move(git_directory), command}, repositories_);
}

std::vector<Denial> GitStateSanitizer::sanitize(const CommandIds& running_commands) {
  std::vector<Denial> denials;
  const auto sanitize_each = [&](std::vector<WatchedDirectory>& watch_list,
                                 void (*sanitize_directory)(const Fd&, std::vector<Denial>&)) {
    std::erase_if(watch_list, [&](const WatchedDirectory& watched) {
      if (std::ranges::contains(running_commands, watched.command)) return false;
      grant_owner_access(watched.directory);
      const bool has_no_writers = !may_have_open_writer(watched.directory);
      const size_t first_new_index = denials.size();
      sanitize_directory(watched.directory, denials);
      for (Denial& denial : std::span(denials).subspan(first_new_index)) denial.command = watched.command;
      return has_no_writers;
    });
  };
  sanitize_each(rebases_, sanitize_rebase_directory);
  sanitize_each(repositories_, sanitize_git_directory);
  return denials;
}

}  // namespace cordon
