// Ensures that a repository is registered with the provenance service before it gets a new ref or object. The
// service relies on this to distinguish the host's commits from a command's.
#pragma once

#include <exception>
#include <optional>
#include <vector>

#include "broker/core/resolved_path.h"
#include "policy/fs/file_rules.h"

namespace cordon::broker {

// Thrown before a syscall has had any effect. Registration blocks on other processes, so it must happen
// outside the broker lock, after which the syscall is handled again.
struct RepositoryNotRegistered : std::exception {};

class RefMonitor {
 public:
  explicit RefMonitor(const FileRules& rules) : rules_(rules) {}

  // Both methods throw RepositoryNotRegistered.
  void on_change(const ResolvedPath& resolved);
  void on_repository_moved_in(const std::string& repository);  // From an unmonitored directory.

  // Returns true if the refs of a repository in `directory` are monitored.
  bool is_monitored(std::string_view directory) const;

  struct Repository {
    Fd dir_fd;
    bool is_new;
  };
  Repository take_unregistered() { return std::move(unregistered_); }
  bool is_registered(const Fd& directory) const;
  void add_registered(Fd directory, Fd registration_fd);

  // Lets the provenance service close its logs. Returns true if any repository was registered.
  bool release_repositories();
  bool is_full() const;

 private:
  struct RegisteredRepository {
    Fd dir_fd;  // Prevents reuse of the inode number.
    Fd registration_fd;
    dev_t device;
    ino_t inode;
  };
  void require_registration(const std::string& directory, bool is_new);

  const FileRules& rules_;
  std::vector<RegisteredRepository> registered_;
  Repository unregistered_{};
  // The `objects` directory of a registered repository, if the last change was in it.
  std::string active_object_directory_;
};

// Returns true if `directory` is a repository with its own refs, counting the entry `added_name` that is
// about to be created.
bool has_ref_store(const std::string& directory, std::string_view added_name = "");

}  // namespace cordon::broker
