#include "broker/fs/symlink_targets.h"

#include <algorithm>

#include "base/dac_read_search.h"
#include "base/error.h"
#include "base/files.h"
#include "base/format.h"
#include "base/paths.h"
#include "git/format/layout.h"
#include "policy/fs/private_paths.h"
#include "tools/protected_names.h"

namespace cordon::broker {
namespace {

constexpr int kMaxTempDepth = 200;

// /proc/PID/cwd and /proc/PID/fd resolve into that process's sandbox. For a host program, /proc/self refers
// to the program itself.
bool resolves_into_other_process(const std::string& absolute_target) {
  if (normalize_path(absolute_target).starts_with("/proc/self/")) return false;
  const CanonicalPath resolved = resolve_path(absolute_target);
  const auto is_process_path = [](const std::string& path) {
    return is_below(path, "/proc") && parse_number(split(path, '/')[1]).has_value();
  };
  const bool is_through_self =
      std::ranges::contains(resolved.symlinks, "/proc/self") && !absolute_target.contains("..");
  return resolved.real_path == "/proc" ||
         (!is_through_self &&
          (is_process_path(resolved.real_path) || std::ranges::any_of(resolved.symlinks, is_process_path)));
}

std::optional<AccessDecision> check_foreign_target(AccessChecker& checker, const std::string& path,
                                                   std::string_view target) {
  const HostPaths& host_paths = checker.policy().host_paths;
  const std::string absolute_target = join_path(get_parent_directory(path), target);
  // However symlinks are chained or moved, the target of at least one must contain the random name.
  const bool references_other_sandbox = std::ranges::any_of(split(target, '/'), [&](std::string_view name) {
    return is_sandbox_temp_name(name) && name != get_basename(host_paths.temp);
  });
  if (references_other_sandbox || (target.contains("proc") && resolves_into_other_process(absolute_target)))
    return make_protected_decision(
        RuleId::symlink_to_other_sandbox,
        "the symlink would redirect your git or editor to another sandbox's files");
  return std::nullopt;
}

// Returns the first path under `path` that the project's rules would have had to check. Throws if a directory
// cannot be listed.
std::optional<std::string> find_unchecked_path(AccessChecker& checker, const Fd& directory,
                                               const std::string& path, int depth) {
  if (depth == kMaxTempDepth) return path;
  for (const DirectoryEntry& entry : list_directory(".", check_syscall(directory.get(), "open", path))) {
    std::string child = join_path(path, entry.name);
    if (is_dot_git(entry.name) || is_rebase_directory(entry.name) ||
        is_run_by_tools(get_basename(path), entry.name) ||
        (is_git_marker(entry.name) && checker.filesystem().is_git_directory(path)) ||
        (entry.type == S_IFLNK &&
         (is_parent_of_tool_paths(entry.name) ||
          check_foreign_target(checker, child, read_symlink(entry.name, directory.get()).value_or(""))))) {
      return child;
    }
    if (entry.type != S_IFDIR) continue;
    if (auto unchecked_path = find_unchecked_path(
            checker, open_no_symlinks(directory.get(), entry.name, O_PATH), child, depth + 1))
      return unchecked_path;
  }
  return std::nullopt;
}

}  // namespace

std::optional<AccessDecision> check_symlink_target(AccessChecker& checker, const std::string& path,
                                                   std::string_view target) try {
  const WritableRoot* root = checker.rules().find_writable_root(path);
  const bool is_exposed = checker.filesystem().is_temp_exposed();
  if (checker.rules().is_disabled() || root == nullptr || checker.is_private_ephemeral_root(root))
    return std::nullopt;
  if (auto denial = check_foreign_target(checker, path, target)) return denial;
  if (is_exposed || std::ranges::none_of(split(target, '/'), is_sandbox_temp_name)) return std::nullopt;

  const ScopedDacReadSearch read_capability;
  const std::string& temp_directory = checker.policy().host_paths.temp;
  if (const auto unchecked_path = find_unchecked_path(
          checker, open_no_symlinks(AT_FDCWD, temp_directory, O_PATH), temp_directory, 0)) {
    return make_built_in_denial(
        RuleId::symlink_to_unchecked_path,
        format_text("the symlink would redirect your git or editor to {}, which no rule has checked",
                    *unchecked_path),
        "remove that first, or copy what you need into the project");
  }
  checker.filesystem().mark_temp_exposed();
  return std::nullopt;
} catch (const Error& error) {
  return make_protected_decision(RuleId::check_failed, error.what());
}

}  // namespace cordon::broker
