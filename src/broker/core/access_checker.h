// Answers the broker's policy queries, given the current state of the filesystem. Reports nothing.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <unordered_set>

#include "broker/core/resolved_path.h"
#include "policy/events.h"
#include "policy/fs/cached_filesystem_view.h"

namespace cordon::broker {

class AccessChecker {
 public:
  // For `undo_exemptions`, see `Command`.
  explicit AccessChecker(const Policy& policy, const Strings* undo_exemptions = nullptr)
      : policy_(policy), undo_exemptions_(undo_exemptions), filesystem_(policy) {}

  const Policy& policy() const { return policy_; }
  const FileRules& rules() const { return policy_.files; }
  CachedFilesystemView& filesystem() { return filesystem_; }

  // Returns nullopt if `path` may be read. The result is attributed to no command.
  std::optional<Denial> find_read_denial(const std::string& path, bool is_routine = false) const;

  std::optional<DenyReason> find_deny_reason(const ResolvedPath& resolved, FileChange change);
  enum class Exemptions { apply, ignore };
  std::optional<DenyReason> find_deny_reason(std::string_view path, FileChange change,
                                             Exemptions exemptions = Exemptions::apply);
  bool can_install_trusted_version(std::string_view path, FileChange change);
  bool is_exempt(std::string_view path) const {
    return undo_exemptions_ != nullptr && std::ranges::binary_search(*undo_exemptions_, path);
  }
  // Returns true if a rule denies `change`, regardless of any exemption. Returns false if the check fails.
  bool is_protected(std::string_view path, FileChange change);

  // Returns true if `root` is deleted when the command ends, and no symlink leads host programs into it.
  bool is_private_ephemeral_root(const WritableRoot* root) {
    return root != nullptr && root->kind == WritableRoot::Kind::ephemeral && !filesystem_.is_temp_exposed();
  }

  std::string find_owning_directory(std::string_view path) {
    return rules().find_owner_directory(path, filesystem_);
  }

  // After this call, an fd whose path was unlinked may refer to an installed staged file or a recorded ref,
  // so changes through such an fd are denied unless it is open for writing.
  void distrust_unlinked_paths() { trusts_unlinked_paths_ = false; }

  // Returns true if the policy was checked when `file` was opened for writing. That is not the case for an
  // inherited standard stream.
  bool was_checked_at_open(const Fd& file) const;

 private:
  std::optional<DenyReason> find_deny_reason_for_fd(const ResolvedPath& resolved, FileChange change);

  const Policy& policy_;
  const Strings* undo_exemptions_;
  CachedFilesystemView filesystem_;
  bool trusts_unlinked_paths_ = true;
  std::unordered_set<uint64_t> writable_mounts_;  // IDs of the sandbox's writable mounts seen so far.
};

}  // namespace cordon::broker
