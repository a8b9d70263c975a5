// Resolves a path as the kernel would for the calling thread.
#pragma once

#include <string>

#include "broker/core/denial_queue.h"
#include "broker/core/resolved_path.h"
#include "broker/transport/syscall.h"

namespace cordon::broker {

struct LookupOptions {
  enum class LastComponent {
    entry,      // The syscall operates on the directory entry, as mkdir does.
    no_follow,  // O_NOFOLLOW: a symlink is not followed unless it has a trailing slash.
    follow,     // A symlink is followed.
  };
  LastComponent last_component = LastComponent::entry;
  bool allows_empty_path = false;  // AT_EMPTY_PATH
  bool resolves_in_root = false;   // RESOLVE_IN_ROOT
  bool is_creating = false;  // O_CREAT: a trailing slash ends the walk, since open cannot create a directory.
  bool records_symlinks = false;
};

class CaseFoldingCheck;
class LazyMountTrigger;
class MountEmulation;
class PrivateEntries;

class PathResolver {
 public:
  PathResolver(bool callers_may_chroot, LazyMountTrigger& mount_trigger, PrivateEntries& private_entries,
               DenialQueue& denials);

  ErrnoOr<ResolvedPath> resolve_path(const CallingThread& caller, int dir_fd, const std::string& path,
                                     LookupOptions lookup) const;

  // Resolves the directory fd and the path in arguments `index` and `index + 1` of `call`.
  ErrnoOr<ResolvedPath> resolve_path(const Syscall& call, size_t index, LookupOptions lookup) const;

  // Resolves `path` from `directory` as a syscall of the broker itself would, with the broker's root.
  ErrnoOr<ResolvedPath> resolve_as_broker(const CallingThread& caller, const Fd& directory,
                                          const std::string& path) const;

  // Applies the filter to every path that is resolved afterwards.
  void add_path_filter(const MountEmulation& mount_emulation) { mount_emulation_ = &mount_emulation; }
  void add_path_filter(const CaseFoldingCheck& case_folding_check) {
    case_folding_check_ = &case_folding_check;
  }

  // Returns the ResolvedPath of the open `file`, or its errno.
  ErrnoOr<ResolvedPath> resolve_fd(ErrnoOr<Fd> file) const;

 private:
  class PathWalker;
  ErrnoOr<ResolvedPath> walk_path(const CallingThread& caller, Fd directory, Fd caller_root,
                                  const std::string& path, LookupOptions lookup) const;
  ErrnoOr<ResolvedPath> validate_path(ResolvedPath resolved) const;
  std::string get_fd_path(const Fd& file) const;
  std::string get_directory_path(const Fd& directory) const;

  const MountEmulation* mount_emulation_ = nullptr;
  const CaseFoldingCheck* case_folding_check_ = nullptr;
  Fd root_;
  Fd self_fd_directory_;
  dev_t proc_device_;
  bool callers_may_chroot_;
  LazyMountTrigger& mount_trigger_;
  PrivateEntries& private_entries_;
  DenialQueue& denials_;
};

bool is_cordon_task(pid_t tid);  // Returns true for init or a broker thread.

// Returns true if `path` is a private /proc entry of init or the broker. The broker may inspect any sandbox
// process, but must not use that privilege on a calling thread's behalf.
bool is_private_cordon_proc_path(std::string_view path);

}  // namespace cordon::broker
