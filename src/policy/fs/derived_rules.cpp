#include "policy/fs/derived_rules.h"

#include <algorithm>
#include <array>
#include <ctime>
#include <functional>

#include "base/dac_read_search.h"
#include "base/error.h"
#include "base/files.h"
#include "base/paths.h"
#include "git/format/config_keys.h"
#include "git/format/repository.h"
#include "tools/protected_names.h"

namespace cordon {
namespace {

constexpr int kMaxIncludeDepth = 10;  // The same limit as git's.
constexpr Protection kHooksRule{RuleId::git_hooks, "git runs its hooks on the host",
                                PathRule::TrustedVersions::subtree};
constexpr Protection kConfigRule{RuleId::git_config_file,
                                 "git reads this as configuration, which can name programs",
                                 PathRule::TrustedVersions::none};
constexpr Protection kProgramRule{RuleId::git_configured_program, "git's configuration runs this on the host",
                                  PathRule::TrustedVersions::single_file};
constexpr Protection kSymlinkTargetRule{RuleId::tool_symlink_target,
                                        "a symlink points editors, agents or shells to this path",
                                        PathRule::TrustedVersions::subtree};
constexpr Protection kSettingsRule{RuleId::settings_file, "settings files are protected",
                                   PathRule::TrustedVersions::none};

// The words of a command line also name data files and branches, which must stay writable.
bool could_be_program(const std::string& word, const std::string& path) {
  constexpr std::array kScriptExtensions{".sh",  ".bash", ".py", ".js", ".mjs",
                                         ".cjs", ".ts",   ".pl", ".rb", ".php"};
  struct stat status{};
  const bool exists = stat(path.c_str(), &status) == 0;
  if (!exists && !is_inaccessible_errno()) return true;
  if (exists && !S_ISREG(status.st_mode)) return false;
  return word.contains('/') || (status.st_mode & S_IXUSR) != 0 ||
         std::ranges::any_of(kScriptExtensions,
                             [&](const char* extension) { return word.ends_with(extension); });
}

// A command cannot write to another user's home directory, so `~name` can safely be treated as `home`.
std::string expand_home_in_word(const std::string& word, const std::string& home) {
  return word.starts_with('~') ? home + word.substr(std::min(word.find('/'), word.size())) : word;
}

}  // namespace

// A path that is inaccessible outside the writable roots is also inaccessible to the user's programs, so this
// returns false. Inside a writable root it throws: a command may have removed the permissions, which must not
// disable a rule.
bool DerivedRules::is_accessible(const std::string& path, int mode) const {
  if (faccessat(AT_FDCWD, path.c_str(), mode, AT_EACCESS | AT_SYMLINK_NOFOLLOW) == 0) return true;
  const int error = errno;
  if (is_missing_path_errno() || error == ELOOP ||
      (is_inaccessible_errno() &&
       policy_->files.find_host_writable_root(resolve_path(path).real_path) == nullptr))
    return false;
  errno = error;
  fail_errno("scan for protected paths in", path);
}

DerivedRules::Fingerprint DerivedRules::read_fingerprint(const std::string& path, bool tracks_content) const {
  struct stat status{};
  if (lstat(path.c_str(), &status) != 0) {
    if (is_missing_path_errno() || !is_accessible(path, F_OK)) return {};
    check_syscall(lstat(path.c_str(), &status), "scan for protected paths in", path);
  }
  if (!tracks_content && S_ISDIR(status.st_mode)) return {status.st_ino};
  return {status.st_ino, status.st_ctim.tv_sec, status.st_ctim.tv_nsec, status.st_size};
}

bool DerivedRules::track_source(const std::string& path, bool tracks_content) {
  const Fingerprint fingerprint = read_fingerprint(path, tracks_content);
  if (fingerprint.inode == 0) {
    missing_sources_[join_path(get_parent_directory(path), ".")].paths.push_back(path);
  } else {
    sources_.push_back({path, tracks_content, fingerprint});
  }
  return fingerprint.inode != 0;
}

bool DerivedRules::is_stale() {
  const ScopedDacReadSearch dac_read_search;
  for (auto& [directory, missing] : missing_sources_) {
    const Fingerprint fingerprint = read_fingerprint(directory, true);
    if (fingerprint == missing.directory_fingerprint || fingerprint.inode == 0) continue;
    if (std::ranges::any_of(missing.paths,
                            [&](const auto& path) { return read_fingerprint(path, false).inode != 0; }))
      return true;
    // File timestamps are coarse, so a recent ctime may stay the same after another change.
    if (fingerprint.seconds + 2 < time(nullptr)) missing.directory_fingerprint = fingerprint;
  }
  return std::ranges::any_of(sources_, [&](const SourceFile& source) {
    return read_fingerprint(source.path, source.tracks_content) != source.fingerprint;
  });
}

std::string DerivedRules::protect_path(const std::string& path, const Protection& protection) {
  CanonicalPath resolved = resolve_path(path);
  rules_.push_back({PathPattern(resolved.real_path),
                    protection.id,
                    protection.name,
                    {},
                    std::move(resolved.symlinks),
                    allows_removal_,
                    protection.trusted_versions,
                    owner_});
  return resolved.real_path;
}

std::string DerivedRules::protect_if_symlinked(const std::string& path, const Protection& protection) {
  const CanonicalPath resolved = resolve_path(path);
  const WritableRoot* root = policy_->files.find_writable_root(resolved.real_path);
  const bool is_tool_path = protection.id == RuleId::tool_symlink_target;
  const bool is_exempt = is_tool_path && root != nullptr && root->exempts_protected_name &&
                         root->rule.pattern.literal_prefix() == resolved.real_path;
  if (resolved.symlinks.empty() || is_exempt) return resolved.real_path;
  // A directory that is itself a skill has a symlink to itself. Protect only its SKILL.md, so that the whole
  // directory does not become read-only.
  const bool is_ancestor = is_tool_path && is_below(resolved.symlinks.front(), resolved.real_path);
  std::string real_path = protect_path(is_ancestor ? path + "/SKILL.md" : path, protection);
  if (is_tool_path)
    rules_.back().name +=
        ": " + abbreviate_home(resolved.symlinks.front(), policy_->settings.directories.home);
  return real_path;
}

void DerivedRules::protect_symlinks_in(const std::string& directory, const Protection& protection,
                                       int depth) {
  if (depth == 0 || !is_accessible(directory + "/", R_OK)) return;
  for (const DirectoryEntry& entry : list_directory(directory)) {
    const std::string path = join_path(directory, entry.name);
    if (entry.type == S_IFLNK && !entry.name.ends_with(".sample")) protect_if_symlinked(path, protection);
    if (entry.type == S_IFDIR) protect_symlinks_in(path, protection, depth - 1);
  }
}

void DerivedRules::add_tool_symlinks(const std::string& root_directory) {
  owner_ = root_directory;
  std::map<std::string, bool, std::less<>> parent_exists{{"", true}};
  for (const std::string& name : list_paths_run_by_tools()) {
    const auto [parent, is_new] = parent_exists.try_emplace(std::string(get_parent_directory(name)));
    if (is_new) parent->second = track_source(join_path(root_directory, parent->first), false);
    if (!parent->second) continue;
    const std::string path = join_path(root_directory, name);
    // The symlink may also be the parent, such as `.claude`, whose target does not yet contain this name.
    if (!track_source(path) &&
        (parent->first.empty() || !read_symlink(join_path(root_directory, parent->first))))
      continue;
    protect_symlinks_in(protect_if_symlinked(path, kSymlinkTargetRule), kSymlinkTargetRule, 2);
  }
}

void DerivedRules::add_nested_symlink(const std::string& path) {
  owner_ = policy_->settings.directories.project;
  if (!is_agent_directory(get_basename(path)))
    return protect_symlinks_in(protect_if_symlinked(path, kSymlinkTargetRule), kSymlinkTargetRule, 2);
  for (const std::string& name : list_paths_run_by_tools()) {
    if (equals_ignoring_case(get_parent_directory(name), get_basename(path)))
      protect_symlinks_in(protect_if_symlinked(join_path(path, get_basename(name)), kSymlinkTargetRule),
                          kSymlinkTargetRule, 2);
  }
}

void DerivedRules::add_git_config(const std::string& file, const std::string& worktree, int depth) {
  const std::string real_path = resolve_path(file).real_path;
  if (real_path != file) track_source(file);
  if (!track_source(real_path) || depth > kMaxIncludeDepth || real_path == "/dev/null") return;
  if (!is_accessible(real_path, R_OK)) return;
  for (const GitSetting& setting : parse_git_config(read_file(real_path).value_or("")).settings) {
    for (const auto& [kind, word] : find_path_references(setting)) {
      if (kind == GitReference::Kind::include) {
        const std::string path = join_path(get_parent_directory(file),
                                           expand_home_in_word(word, policy_->settings.directories.home));
        protect_path(path, kConfigRule);
        add_git_config(path, worktree, depth + 1);
        continue;
      }
      // When it receives a push, git runs programs from the git directory.
      Strings base_directories{worktree};
      if (!expand_home_in_word(word, "/").starts_with('/'))
        base_directories.insert(base_directories.end(), git_directories_.begin(), git_directories_.end());
      for (const std::string& base : base_directories) {
        const std::string path =
            join_path(base, expand_home_in_word(word, policy_->settings.directories.home));
        if (kind == GitReference::Kind::hooks) protect_hooks(path);
        if (kind == GitReference::Kind::program && could_be_program(word, path))
          protect_path(path, kProgramRule);
      }
    }
  }
}

void DerivedRules::protect_hooks(const std::string& path) {
  if (path == "/dev/null") return;
  // husky's hooks are in `_` and run the scripts in the parent of that directory.
  const std::string normalized_path = normalize_path(path);
  const std::string directory = protect_path(
      get_basename(normalized_path) == "_" ? std::string(get_parent_directory(normalized_path)) : path,
      kHooksRule);
  track_source(directory);
  protect_symlinks_in(directory, kHooksRule, 2);
}

void DerivedRules::add_git_directory(const std::string& git_directory, const std::string& worktree) {
  const std::string common_directory = find_common_directory(git_directory);
  // The rules of a new worktree must apply before its `commondir` file is written.
  if (common_directory == git_directory && get_basename(get_parent_directory(git_directory)) == "worktrees")
    add_git_directory(std::string(get_parent_directory(get_parent_directory(git_directory))), worktree);
  for (const std::string& directory : {git_directory, common_directory}) {
    if (directory != worktree && !std::ranges::contains(git_directories_, directory))
      git_directories_.push_back(directory);
  }
  track_source(common_directory + "/hooks");
  protect_symlinks_in(protect_if_symlinked(common_directory + "/hooks", kHooksRule), kHooksRule, 1);
  for (const std::string& file : {common_directory + "/config", git_directory + "/config.worktree"}) {
    protect_if_symlinked(file, kConfigRule);
    add_git_config(file, worktree, 0);
  }
}

void DerivedRules::add_repository(const std::string& worktree, bool skip_global_config) {
  owner_ = worktree;
  git_directories_.clear();
  track_source(join_path(worktree, ".git"), false);
  add_git_directory(find_git_directory(worktree), worktree);
  if (skip_global_config) return;
  for (const std::string& file : policy_->host_paths.global_git_configs) add_git_config(file, worktree, 0);
}

DerivedRules DerivedRules::from_host_paths(const Policy& policy) {
  const ScopedDacReadSearch dac_read_search;
  DerivedRules derived(policy);
  const BaseDirectories& directories = policy.settings.directories;
  for (const std::string& file : policy.settings.files) {
    derived.track_source(file);
    derived.protect_if_symlinked(file, kSettingsRule);
  }
  for (const std::string& file : policy.host_paths.global_git_configs) {
    const WritableRoot* root = policy.files.find_writable_root(resolve_path(file).real_path);
    // An allowWrite entry for exactly this file exempts it.
    if (root == nullptr || root->rule.pattern.literal_prefix() != resolve_path(file).real_path)
      derived.protect_path(file, kConfigRule);
  }

  // Include the home directory, because its shell startup files are often symlinks into a dotfiles project.
  Strings root_directories{directories.project, directories.home};
  for (const WritableRoot& root : policy.files.writable_roots()) {
    const std::string& root_directory = root.rule.pattern.literal_prefix();
    if (root.kind == WritableRoot::Kind::workspace &&
        !std::ranges::contains(root_directories, root_directory))
      root_directories.push_back(root_directory);
  }
  for (const std::string& root_directory : root_directories) {
    if (!derived.is_accessible(join_path(root_directory, "."), X_OK)) {
      derived.track_source(root_directory, false);  // The command may create this directory.
      continue;
    }
    derived.add_tool_symlinks(root_directory);
    if (root_directory == directories.project ||
        derived.track_source(join_path(root_directory, ".git"), false))
      derived.add_repository(root_directory, false);
  }
  for (const std::string& outer_project : directories.outer_projects)
    derived.add_repository(outer_project, false);
  return derived;
}

std::vector<PathRule> DerivedRules::from_nested_paths(const Policy& policy, const NestedPaths& paths,
                                                      FilesystemView& filesystem) {
  const ScopedDacReadSearch dac_read_search;
  std::vector<PathRule> rules;
  const auto add_for_each = [&](const Strings& candidates,
                                const std::function<DerivedRules(const std::string&)>& derive_rules) {
    for (const std::string& path : candidates) {
      // Skip directories created by the command: a clone in progress could otherwise not write the targets of
      // its symlinks.
      if (filesystem.is_created_by_command(get_parent_directory(path)) ||
          filesystem.is_created_by_command(path))
        continue;
      try {
        for (PathRule& rule : derive_rules(path).rules_) {
          if (!is_within(rule.pattern.literal_prefix(), path)) rules.push_back(std::move(rule));
        }
      } catch (const Error& error) {
        // Git on the host also fails on an unreadable config, so only resource exhaustion is an error.
        if (is_transient_error(error.error_number())) throw;
      }
    }
  };
  add_for_each(paths.worktrees,
               [&](const std::string& path) { return from_nested_repository(policy, path, true); });
  add_for_each(paths.bare_repositories, [&](const std::string& path) {
    DerivedRules derived = from_git_directory(policy, path);
    for (PathRule& rule : derived.rules_) rule.allows_removal = true;
    return derived;
  });
  add_for_each(paths.symlinks, [&](const std::string& path) {
    DerivedRules derived(policy);
    derived.allows_removal_ = true;
    derived.add_nested_symlink(path);
    return derived;
  });
  return rules;
}

DerivedRules DerivedRules::from_git_directory(const Policy& policy, const std::string& directory) {
  const ScopedDacReadSearch dac_read_search;
  DerivedRules derived(policy);
  derived.add_git_directory(directory, directory);
  return derived;
}

DerivedRules DerivedRules::from_new_worktree(const Policy& policy, const std::string& worktree,
                                             const std::string& git_directory) {
  const ScopedDacReadSearch dac_read_search;
  DerivedRules derived(policy);
  derived.add_git_directory(git_directory, worktree);
  for (const std::string& file : policy.host_paths.global_git_configs)
    derived.add_git_config(file, worktree, 0);
  return derived;
}

DerivedRules DerivedRules::from_bare_repository(const Policy& policy, const std::string& directory) {
  DerivedRules derived = from_new_worktree(policy, directory, directory);
  for (PathRule& rule : derived.rules_) rule.allows_removal = true;
  return derived;
}

DerivedRules DerivedRules::from_nested_repository(const Policy& policy, const std::string& worktree,
                                                  bool skip_global_config) {
  const ScopedDacReadSearch dac_read_search;
  DerivedRules derived(policy);
  derived.allows_removal_ = true;
  derived.add_repository(worktree, skip_global_config);
  return derived;
}

}  // namespace cordon
