// The objects that the filesystem handlers use, and the steps that all handlers that create an entry share.
#pragma once

#include "broker/core/broker_context.h"
#include "broker/emulation/special_files.h"
#include "broker/fs/git_delegate.h"
#include "broker/fs/hard_links.h"
#include "broker/fs/omitted_skills.h"
#include "broker/fs/path_resolver.h"
#include "broker/fs/private_entries.h"

namespace cordon::broker {

struct SyscallContext : BrokerContext {
  const PathResolver& resolver;
  GitDelegate& git;
  HardLinks& hard_links;
  OmittedSkills& omitted_skills;
  PrivateEntries& private_entries;
  SpecialFiles* special_files = nullptr;  // Null unless the sandbox has no namespaces.

  // Resolves `path`, which `call` may create, and acquires the broker lock into `held_lock` in the mode that
  // the creation requires.
  ErrnoOr<ResolvedPath> resolve_for_creation(const Syscall& call, const std::string& path,
                                             LookupOptions lookup,
                                             std::optional<BrokerLock>& held_lock) const;

  // Denies a path that leads through a hidden symlink. See LookupOptions::records_symlinks.
  ErrnoOr<void> check_followed_symlinks(const ResolvedPath& resolved) const;

  // Must return nullopt before any syscall adds `resolved` to its directory.
  std::optional<DenyReason> check_new_entry(const ResolvedPath& resolved, FileChange change) const;

  // Call before an allowed change to an existing inode. Records it in the journal for each of the inode's
  // hard links. For `link_count`, that lets undo restore the removed link as a link.
  enum class InodeChange { content, attributes, link_count };
  void record_inode_change(const ResolvedPath& resolved, InodeChange change) const;

  // For a change to `resolved` that `deny_reason` denies. Returns true, and adds a notice, if the calling
  // thread should continue without that file.
  bool try_omit_skill(const Syscall& call, const ResolvedPath& resolved, const DenyReason& deny_reason) const;
};

}  // namespace cordon::broker
