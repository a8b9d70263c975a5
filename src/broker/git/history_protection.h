// Protects the project's objects, refs and reflogs from programs that treat them as ordinary files, such as
// `rm -rf .git`. Git is unrestricted. Another program is recognized as a git implementation by its behaviour:
// it may remove refs once it has taken a ref lock, and objects once it has written a pack. A malicious
// command can imitate that, or run git, so this prevents accidents, not attacks.
#pragma once

#include <map>
#include <optional>

#include "broker/core/access_checker.h"
#include "broker/core/denial_queue.h"
#include "broker/fs/git_delegate.h"
#include "git/format/history_files.h"

namespace cordon::broker {

class HistoryProtection {
 public:
  HistoryProtection(AccessChecker& checker, DenialQueue& denials) : checker_(checker), denials_(denials) {}

  bool is_history_path(std::string_view path);

  // Call before the calling thread creates a file at `resolved`.
  void record_creation(const Syscall& call, const ResolvedPath& resolved);

  ErrnoOr<void> check_removal(const Syscall& call, const ResolvedPath& resolved);
  ErrnoOr<void> check_rename(const Syscall& call, const ResolvedPath& from, const ResolvedPath& to);
  ErrnoOr<void> check_truncation(const Syscall& call, const ResolvedPath& resolved);
  // `resolved` must exist. Returns the filter that the written content must pass, which may be empty.
  ErrnoOr<ContentFilter> check_open(const Syscall& call, const ResolvedPath& resolved, uint64_t flags);

 private:
  struct Location {
    std::string git_directory;
    std::string name;  // Relative to `git_directory`.
    HistoryPart part;
  };
  struct RemovedFile {
    std::string path;
    std::string bytes;
    struct stat status;
  };
  // The operations that one process has performed in git directories.
  struct ProcessActivity {
    Fd pidfd;
    bool has_locked_ref = false;
    bool has_packed = false;
    bool was_denied = false;
    std::vector<RemovedFile> provisional_removals;  // Rolled back if the process is denied later.
  };

  std::optional<Location> find_location(std::string_view path, bool is_directory);
  std::optional<Location> find_location_in(const std::string& git_directory, std::string_view path,
                                           bool is_directory);
  std::optional<Location> find_submodule_location(const std::string& git_directory, std::string_view path,
                                                  bool is_directory);
  bool is_listed_in_gitmodules(const std::string& git_directory, const std::string& name) const;
  // Returns nullopt if `resolved` contains no history, or if the caller is git.
  std::optional<Location> find_protected_location(const Syscall& call, const ResolvedPath& resolved);
  ProcessActivity& get_activity(const Syscall& call);
  bool is_maintenance(const Syscall& call, const Location& location, const ResolvedPath& resolved);
  bool can_delete_without_lock(const Syscall& call);
  ContentFilter make_ref_filter(const Syscall& call, const Location& location, const ResolvedPath& resolved);
  Errno deny_and_roll_back(const Syscall& call, const ResolvedPath& resolved);

  AccessChecker& checker_;
  DenialQueue& denials_;
  std::map<pid_t, ProcessActivity> activities_;
};

}  // namespace cordon::broker
