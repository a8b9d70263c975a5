// All that the filesystem handlers know of git. `GitProtection`, in broker/git, implements it.
//
// Each group of methods is declared in the order in which its handler calls them. A method that returns an
// errno has already queued any denial, and a `try_` method returns nullopt or false if git's rules do not
// apply. A method that blocks on the provenance service takes the broker lock as `lock`, and releases it
// first. Before a syscall has had any effect, a method may throw an exception that makes the broker handle
// the syscall again.
#pragma once

#include <functional>
#include <optional>

#include "base/files.h"
#include "base/linux/broker_lock.h"
#include "broker/fs/open_request.h"
#include "policy/fs/file_rules.h"

namespace cordon::broker {

// Returns the bytes to install, or throws an Error that explains why `bytes` is rejected.
using ContentFilter = std::function<std::string(std::string_view bytes)>;

class GitDelegate {
 public:
  virtual ~GitDelegate() = default;

  // Every syscall that adds a directory entry.

  // Returns true if a new entry called `name` could turn its directory into a repository or worktree.
  virtual bool could_create_repository(std::string_view name) const = 0;
  // For a new entry that the policy allows. If the entry would turn its directory into a repository, the
  // directory's contents must pass git's rules too.
  virtual std::optional<DenyReason> check_new_entry(const ResolvedPath& resolved) = 0;
  // Returns true unless the calling thread is git, and must report that it cannot write `skills_directory`.
  virtual bool can_omit_skills(const Syscall& call, std::string_view skills_directory) = 0;

  // open of an existing file.

  // Returns true if git has unlinked `path` and the broker has deferred the removal.
  virtual bool is_logically_removed(const std::string& path) const = 0;
  // Returns true if a denied read of `resolved` does not affect the calling thread's result.
  virtual bool is_routine_read(const Syscall& call, const ResolvedPath& resolved) const = 0;
  // For a write that the policy allows. Returns the filter that the content must pass, which may be empty.
  virtual ErrnoOr<ContentFilter> check_write(const OpenRequest& request, const ResolvedPath& resolved) = 0;
  // Returns true if writes to `path` are checked even though the policy allows them.
  virtual bool has_write_checks(const std::string& path) = 0;
  virtual Reply open_through_filter(OpenRequest& request, const ResolvedPath& resolved,
                                    ContentFilter filter) = 0;
  // For an allowed read-only open. Returns the file that the calling thread reads instead, or an empty Fd.
  virtual Fd open_substitute(const Syscall& call, const ResolvedPath& resolved) = 0;

  // open that creates a file, or that the policy denies.

  // `deny_reason` is the result of the checks on the new entry.
  virtual std::optional<Reply> try_create_file(OpenRequest& request, const ResolvedPath& resolved,
                                               const std::optional<DenyReason>& deny_reason) = 0;
  // Stages a file that git checks out, and installs it only if it is a trusted version.
  virtual std::optional<Reply> try_check_out(const OpenRequest& request, const ResolvedPath& resolved,
                                             const DenyReason& deny_reason,
                                             std::optional<BrokerLock>& lock) = 0;
  // Stages a gitfile or a git-lfs hook, and installs it only if its content is valid.
  virtual std::optional<Reply> try_open_validated(const OpenRequest& request, const ResolvedPath& resolved,
                                                  const DenyReason& deny_reason) = 0;

  // mkdir, mknod and symlink.

  // Returns true if a symlink to `target` at `resolved` is safe wherever a regular file is.
  virtual bool is_symlink_probe(const ResolvedPath& resolved, std::string_view target) const = 0;
  // Called whether or not the creation is allowed.
  virtual void record_creation_attempt(const Syscall& call, const ResolvedPath& resolved) = 0;
  // These two return true if a directory that the policy denies may be created anyway.
  virtual bool can_create_checkout_directory(const Syscall& call, const ResolvedPath& resolved) = 0;
  virtual bool can_create_hooks_directory(const Syscall& call, const ResolvedPath& resolved,
                                          const DenyReason& deny_reason) = 0;
  // Called after a placeholder was created instead of a symlink.
  virtual void record_omitted_entry(const Syscall& call, const ResolvedPath& resolved,
                                    std::optional<BrokerLock>& lock) = 0;
  // Called before a creation is denied. May replace the decision in `deny_reason`.
  virtual void record_denied_entry(const Syscall& call, const ResolvedPath& resolved, DenyReason& deny_reason,
                                   std::optional<BrokerLock>& lock) = 0;

  // unlink and rmdir. `flags` is as for unlinkat(2).

  // Returns true if a removal that the policy denies goes on to try_remove.
  virtual bool can_remove_protected(const Syscall& call, const ResolvedPath& resolved, int flags) = 0;
  // Returns nullopt if the handler should remove `resolved`. Never does so for a file that has a
  // `deny_reason`.
  virtual std::optional<Reply> try_remove(const Syscall& call, const ResolvedPath& resolved, int flags,
                                          std::optional<DenyReason> deny_reason,
                                          std::optional<BrokerLock>& lock) = 0;
  // After ENOTEMPTY. Returns true if only deferred removals keep the directory from being empty.
  virtual bool try_defer_directory_removal(const Syscall& call, const ResolvedPath& resolved) = 0;

  // rename. An exchange checks each direction, with check_exchange in place of check_rename.

  // Fails if renaming `from` would commit a checkout that was denied in part.
  virtual ErrnoOr<void> begin_rename(const ResolvedPath& from) = 0;
  // Returns true if rename_validated may replace the destination that `deny_reason` protects.
  virtual bool can_validate_rename(const DenyReason& deny_reason) const = 0;
  // Performs the whole rename, if the content of `from` is valid for `to`.
  virtual ErrnoOr<void> rename_validated(const ResolvedPath& from, const ResolvedPath& to) = 0;
  virtual ErrnoOr<void> check_rename(const Syscall& call, const ResolvedPath& from,
                                     const ResolvedPath& to) = 0;
  virtual ErrnoOr<void> check_exchange(const Syscall& call, const ResolvedPath& from,
                                       const ResolvedPath& to) = 0;
  // Sanitizes the file, or the files directly in the directory, that git will read at `to`.
  virtual ErrnoOr<void> sanitize_moved_content(const ResolvedPath& from, const ResolvedPath& to) = 0;
  // For each entry at `relative_path` in the directory `from` that the policy allows to move.
  virtual ErrnoOr<void> check_moved_entry(const std::string& from, const std::string& to,
                                          const std::string& relative_path, mode_t type) = 0;
  // Follows check_moved_entry if different rules apply to the source and the destination.
  virtual void record_moved_entry(const Fd& directory, const DirectoryEntry& entry) = 0;
  // Called after all checks have passed, except for an exchange.
  virtual void prepare_rename(const Syscall& call, const ResolvedPath& from, const ResolvedPath& to) = 0;

  // link, after the policy has allowed both paths.

  virtual ErrnoOr<void> check_link(const Syscall& call, const ResolvedPath& from, const ResolvedPath& to) = 0;

  // access.

  // Returns true if the calling thread is git, and may replace the file at `path` despite `deny_reason`,
  // provided that the content is valid.
  virtual bool can_replace_protected(const Syscall& call, const std::string& path,
                                     const DenyReason& deny_reason) = 0;

  // Changes of attributes.

  // Returns true if a change that `deny_reason` denies may be made anyway. `status` describes the file.
  virtual bool can_change_attributes(const Syscall& call, const DenyReason& deny_reason,
                                     const struct stat& status) const = 0;
  // For a truncation that the policy allows.
  virtual ErrnoOr<void> check_truncation(const Syscall& call, const ResolvedPath& resolved) = 0;
};

}  // namespace cordon::broker
