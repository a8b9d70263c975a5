// Decides which protected paths an undo may change. The planner and the broker both ask.
#pragma once

#include "policy/fs/file_rules.h"

namespace cordon::journal {

// For a `change` to `path` that `reason` denies. Returns true if the path is protected only because of who
// might write it, so that a version from outside may return. No rule of the user's is overridden.
inline bool is_restorable(const DenyReason& reason, const FileRules& rules, std::string_view path,
                          FileChange change, FilesystemView& filesystem) {
  using enum RuleId;
  const RuleId id = reason.decision.rule_id;
  return id == git_hooks || id == git_config_file || id == gitfile || id == git_directory_symlink ||
         id == git_repository_removal || rules.accepts_trusted_version(path, change, filesystem);
}

}  // namespace cordon::journal
