// The supervisor's client of the provenance service, a helper process that starts when the broker first needs
// it.
#pragma once

#include <sys/types.h>

#include <set>
#include <vector>

#include "policy/policy.h"
#include "protocol/provenance.h"

namespace cordon {

// The repositories that a sandbox can change and that have stored rejected updates.
struct PendingRepositories {
  std::optional<Repository> project;  // May have been moved since its updates were stored.
  std::set<std::string> other_git_directories;

  bool is_empty() const { return !project && other_git_directories.empty(); }
};

PendingRepositories find_pending_repositories(const Policy& policy);

class ProvenanceClient {
 public:
  explicit ProvenanceClient(const std::string& state_directory);
  ~ProvenanceClient();
  ProvenanceClient(const ProvenanceClient&) = delete;
  ProvenanceClient& operator=(const ProvenanceClient&) = delete;

  // Returns true if the service has closed its channel. It sends nothing unless asked.
  bool has_exited() const { return channel_.is_ready(); }

  void attach_broker(const Fd& channel) const;
  // Call before a command. Makes git skip the rejected updates in `repositories`.
  void mark_rejected_updates(const PendingRepositories& repositories) const;
  // Call after a command, once the broker has flushed. Returns the rejected updates of all commands except
  // `running_commands`, or nullopt if the service has exited.
  std::optional<std::vector<RejectedFileUpdate>> flush(const CommandIds& running_commands) const;

 private:
  void mark_git_directory(const std::string& git_directory) const;

  provenance::SupervisorChannel channel_;
  pid_t pid_;
};

}  // namespace cordon
