#include "broker/git/config_files.h"

#include "base/error.h"
#include "base/files.h"
#include "base/paths.h"
#include "git/format/config_keys.h"
#include "git/format/gitfile.h"
#include "git/format/index.h"
#include "git/format/layout.h"

namespace cordon::broker {
namespace {

// Git gives a submodule a core.worktree that only duplicates the information in its gitfile. The setting is
// dropped, because that directory could later be replaced by a symlink to any path.
bool can_drop_core_worktree(const ResolvedPath& config, std::string_view old_text, std::string_view text) {
  const std::string_view directory = get_parent_directory(config.path);
  const auto configured_worktree = get_configured_worktree(text);
  if (!directory.contains("/modules/") || configured_worktree == get_configured_worktree(old_text))
    return false;
  return !configured_worktree ||
         resolve_gitfile(join_path(join_path(directory, *configured_worktree), ".git"), kGitfilePrefix) ==
             directory;
}

std::optional<AccessDecision> install_config_text(const ResolvedPath& config, std::string old_text,
                                                  std::string text, mode_t mode, FileUpdates updates) {
  if (can_drop_core_worktree(config, old_text, text)) {
    old_text = strip_worktree_setting(old_text);
    text = strip_worktree_setting(text);
  }
  if (auto change = validate_git_config(old_text, text))
    return make_built_in_denial(RuleId::git_config_key, std::move(change->reason), std::move(change->remedy));
  // An index can be crafted to list different paths when it is parsed with the other object ID size.
  const auto has_entry = [&](const char* name) { return might_exist(name, config.dir_fd.get()); };
  if (get_object_id_size(text) != get_object_id_size(old_text) &&
      (has_entry("index") || has_entry("worktrees")))
    return make_protected_decision(RuleId::git_object_format,
                                   "the object format of a repository that has an index cannot change");
  if (updates == FileUpdates::apply) replace_file(config.component, text, mode & 0777, config.dir_fd.get());
  return std::nullopt;
}

std::optional<AccessDecision> install_validated_config(const ResolvedPath& source, const ResolvedPath& config,
                                                       std::string old_text, FileUpdates updates) {
  const auto& status = source.get_status();
  if (!status || !S_ISREG(status->st_mode))
    return make_protected_decision(RuleId::git_config_file, "git's config must be a regular file");
  return install_config_text(config, std::move(old_text),
                             read_file(source.component, source.dir_fd.get()).value_or(""), status->st_mode,
                             updates);
}

}  // namespace

std::optional<AccessDecision> adopt_git_config(const ResolvedPath& config, FileUpdates updates) {
  return install_validated_config(config, config, "", updates);
}

std::optional<AccessDecision> install_git_config(const ResolvedPath& source, const ResolvedPath& config) {
  const auto& old_status = config.get_status();
  if (old_status && !S_ISREG(old_status->st_mode))
    return make_protected_decision(RuleId::git_config_file, "git's config must be a regular file");
  return install_validated_config(
      source, config, read_file(config.component, config.dir_fd.get()).value_or(""), FileUpdates::apply);
}

void populate_git_config(AccessChecker& checker, const std::string& path, const Fd& staged_file) {
  struct stat status{};
  check_syscall(fstat(staged_file.get(), &status), "stat", path);
  if (status.st_size == 0) return;
  const ResolvedPath config = resolve_canonical_path(path);
  const auto deny_reason = checker.find_deny_reason(config, FileChange::write);
  if (deny_reason && deny_reason->kind != DenyReason::Kind::git_config)
    throw Error(deny_reason->decision.rule);
  if (!config.get_status() || config.get_status()->st_size != 0)
    fail("it was replaced while it was being written");
  if (const auto denial = install_config_text(config, "", read_all(staged_file.get(), path), status.st_mode,
                                              FileUpdates::apply))
    throw Error(denial->rule);
}

}  // namespace cordon::broker
