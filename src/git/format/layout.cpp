#include "git/format/layout.h"

#include "base/paths.h"
#include "base/text.h"

namespace cordon {
namespace {

bool contains_git_directories(std::string_view name) {
  return equals_ignoring_case(name, "modules") || equals_ignoring_case(name, "worktrees");
}

// Files in these directories define remotes, as the config does, but their content is never validated.
bool contains_remote_definitions(std::string_view name) {
  return equals_ignoring_case(name, "remotes") || equals_ignoring_case(name, "branches");
}

}  // namespace

bool is_dot_git(std::string_view name) {
  return equals_ignoring_case(name, ".git");
}

bool is_rebase_directory(std::string_view name) {
  return equals_ignoring_case(name, "rebase-merge") || equals_ignoring_case(name, "rebase-apply") ||
         equals_ignoring_case(name, "sequencer");
}

bool is_index_name(std::string_view name) {
  return equals_ignoring_case(name, "index") || to_ascii_lower(name.substr(0, 12)) == "sharedindex.";
}

bool affects_path_lists(std::string_view name) {
  return is_index_name(name) || equals_ignoring_case(name, "MERGE_RR") ||
         equals_ignoring_case(name, "config");
}

bool is_git_marker(std::string_view name) {
  return equals_ignoring_case(name, "HEAD") || equals_ignoring_case(name, "objects") ||
         equals_ignoring_case(name, "refs") || equals_ignoring_case(name, "commondir");
}

bool is_special_git_directory_name(std::string_view name) {
  return is_dot_git(name) || is_rebase_directory(name) || contains_git_directories(name) ||
         contains_remote_definitions(name) || equals_ignoring_case(name, "hooks");
}

bool is_head_name(std::string_view name) {
  constexpr std::string_view kSuffix = "HEAD";
  return name.size() >= kSuffix.size() &&
         equals_ignoring_case(name.substr(name.size() - kSuffix.size()), kSuffix);
}

bool can_contain_refs(std::string_view name, std::string_view subpath) {
  if (equals_ignoring_case(name, "worktrees")) {
    const auto components = split(subpath, '/');
    return components.size() < 2 || can_contain_refs(components[1], "");
  }
  return is_head_name(name) || equals_ignoring_case(name, "refs") ||
         equals_ignoring_case(name, "packed-refs") || equals_ignoring_case(name, "logs") ||
         equals_ignoring_case(name, "reftable");
}

std::optional<std::string> parse_gitfile_target(std::string_view worktree, std::string_view text) {
  constexpr std::string_view kPrefix = "gitdir: ";
  if (!text.starts_with(kPrefix)) return std::nullopt;
  text.remove_prefix(kPrefix.size());
  if (text.ends_with('\n')) text.remove_suffix(1);
  if (text.empty() || trim(text) != text || text.contains('\0')) return std::nullopt;
  // Reject ".." after another component: that component could be a symlink, so ".." could resolve anywhere.
  std::string_view remaining = text;
  while (remaining.starts_with("../")) remaining.remove_prefix(3);
  for (const std::string_view component : split(remaining, '/')) {
    if (component == "..") return std::nullopt;
  }
  return normalize_path(join_path(worktree, text));
}

std::string escape_for_gitignore(std::string_view path) {
  std::string pattern;
  for (const char character : path) {
    if (std::string_view("*?[\\ ").contains(character)) pattern += '\\';
    pattern += character == '\n' ? '?' : character;
  }
  return pattern;
}

GitPart classify_git_path(std::string_view name, std::string_view subpath, FileChange change) {
  if (equals_ignoring_case(name, "hooks")) {
    if (subpath.empty()) return change == FileChange::make_directory ? GitPart::unprotected : GitPart::hooks;
    const bool is_sample = subpath.ends_with(".sample") && !subpath.contains('/');
    return is_sample ? GitPart::unprotected : GitPart::hooks;
  }
  if (equals_ignoring_case(name, "config") || equals_ignoring_case(name, "config.worktree"))
    return GitPart::config;
  if (equals_ignoring_case(name, "commondir")) return GitPart::gitfile;
  if (contains_remote_definitions(name) && !subpath.empty() && change != FileChange::remove)
    return GitPart::config;
  // Git follows symlinks in every path that it writes, for example a reflog.
  return change == FileChange::make_symlink ? GitPart::symlink : GitPart::unprotected;
}

}  // namespace cordon
