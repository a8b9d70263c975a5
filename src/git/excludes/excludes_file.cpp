#include "git/excludes/excludes_file.h"

#include <cstdlib>
#include <ranges>

#include "base/error.h"
#include "base/files.h"
#include "base/format.h"
#include "base/paths.h"
#include "git/format/config.h"
#include "git/format/layout.h"
#include "policy/fs/backup_names.h"
#include "settings/base_directories.h"

namespace cordon {
namespace {

// Returns gitignore lines for the paths that `rule` matches in `project`, each starting with `prefix`.
std::string make_gitignore_patterns(const PathSpec& rule, const std::string& project,
                                    std::string_view prefix) {
  const bool matches_any_depth = rule.glob.starts_with("**/") && is_within(project, rule.real_path);
  if (!matches_any_depth && !is_within(rule.real_path, project)) return "";
  const std::string base_directory =
      matches_any_depth ? "" : escape_for_gitignore(get_relative_path(rule.real_path, project));
  std::string lines;
  for (const std::string& glob : expand_glob_braces(rule.glob)) {
    const std::string pattern = join_path(base_directory, glob);
    if (!pattern.empty() && !pattern.contains('\n')) lines += std::string(prefix) + pattern + "\n";
  }
  return lines;
}

// Returns gitignore lines for the backup copies of the files that `patterns` matches, which are hidden too.
std::string make_backup_patterns(std::string_view patterns) {
  // Git matches each file against each line, so a long list would slow every `git status`.
  constexpr size_t kMaxPatterns = 50;
  std::string lines;
  for (const std::string_view pattern : split(patterns, '\n') | std::views::take(kMaxPatterns)) {
    const std::string_view name = get_basename(pattern);
    const std::string_view directory = pattern.substr(0, pattern.size() - name.size());
    if (name.ends_with('*')) continue;
    for (const std::string_view prefix : {"", "[.#]"}) {
      for (const std::string_view suffix : get_backup_suffix_globs())
        lines += format_text("{}{}{}{}\n", directory, prefix, name, suffix);
    }
  }
  return lines;
}

// The command can read the result, so `path` is read only if the policy lets the command read it too.
std::string read_file_if_visible(const Policy& policy, const std::string& path) {
  const std::string canonical_path = resolve_path(path).real_path;
  const Fd file = open_no_symlinks(AT_FDCWD, canonical_path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
  struct stat status{};
  const bool is_regular_file = file && fstat(file.get(), &status) == 0 && S_ISREG(status.st_mode);
  return is_regular_file && !is_within(canonical_path, "/proc") &&
                 !policy.files.read_rules().is_hidden(canonical_path)
             ? read_all(file.get(), canonical_path)
             : "";
}

std::string read_user_excludes(const Policy& policy) {
  const BaseDirectories& directories = policy.settings.directories;
  std::string file = get_config_directory(directories) + "/git/ignore";
  Strings configs = policy.host_paths.global_git_configs;
  if (policy.host_paths.repository)
    configs.push_back(policy.host_paths.repository->common_directory + "/config");
  for (const std::string& config_path : configs) {
    for (const GitSetting& setting : parse_git_config(read_file_if_visible(policy, config_path)).settings) {
      if (setting.key() != "core.excludesfile") continue;
      const std::string value = setting.value.value_or("");
      file = value.starts_with("~/") ? directories.home + value.substr(1)
                                     : join_path(directories.project, value);
    }
  }
  return read_file_if_visible(policy, file);
}

}  // namespace

std::string write_git_excludes(const Policy& policy) {
  const std::string& project = policy.settings.directories.project;
  if (!policy.files.read_rules().can_hide_below(project)) return "";
  std::string hidden_patterns;
  for (const PathSetting& deny : policy.config().files.list_read_denies())
    hidden_patterns += make_gitignore_patterns(deny.path(), project, "/");
  if (hidden_patterns.empty()) return "";
  hidden_patterns += make_backup_patterns(hidden_patterns);
  for (const PathSetting& grant : policy.config().files.list_read_grants()) {
    if (!policy.files.read_rules().is_hidden(grant.path().real_path))
      hidden_patterns += make_gitignore_patterns(grant.path(), project, "!/");
  }
  constexpr const char* kExcludesFileName = "/.cordon-git-excludes";
  // The user's patterns come last, so that an allowRead entry does not make git add a file that the user
  // ignores.
  replace_file(policy.host_paths.temp + kExcludesFileName, hidden_patterns + read_user_excludes(policy),
               0600);
  return policy.host_paths.temp + kExcludesFileName;
}

}  // namespace cordon
