#include "git/provenance/client.h"

#include <sys/wait.h>

#include "base/error.h"
#include "base/installation.h"
#include "base/spawn.h"
#include "git/provenance/rejected_updates.h"

namespace cordon {

PendingRepositories find_pending_repositories(const Policy& policy) {
  const auto updates = load_rejected_updates(policy.settings.directories.state);
  if (updates.empty() || policy.files.is_disabled()) return {};
  const std::optional<Repository>& project = policy.host_paths.repository;
  const std::string project_identity = project ? read_directory_identity(project->git_directory) : "";
  PendingRepositories repositories;
  for (const RejectedUpdate& update : updates) {
    if (project && update.git_directory_identity == project_identity) {
      repositories.project = project;
    } else if (policy.files.find_writable_root(update.git_directory) != nullptr) {
      repositories.other_git_directories.insert(update.git_directory);
    }
  }
  return repositories;
}

ProvenanceClient::ProvenanceClient(const std::string& state_directory) {
  auto [client_end, service_end] = provenance::SupervisorChannel::make_pair();
  channel_ = std::move(client_end);
  pid_ = spawn_detached({get_helper_path("cordon-history"), state_directory}, {}, {service_end.fd()});
}

ProvenanceClient::~ProvenanceClient() {
  channel_.close();
  TEMP_FAILURE_RETRY(waitpid(pid_, nullptr, 0));
}

void ProvenanceClient::attach_broker(const Fd& channel) const {
  channel_.send(provenance::AttachBroker{attach_fd(channel)});
}

void ProvenanceClient::mark_rejected_updates(const PendingRepositories& repositories) const {
  if (repositories.project) {
    channel_.send(provenance::RelocateRepository{*repositories.project});
    mark_git_directory(repositories.project->git_directory);
  }
  for (const std::string& directory : repositories.other_git_directories) mark_git_directory(directory);
}

void ProvenanceClient::mark_git_directory(const std::string& git_directory) const {
  const auto reply =
      channel_.send(provenance::MarkRejectedUpdates{git_directory}) ? channel_.receive() : std::nullopt;
  if (!reply) fail("cordon-history exited while marking the rejected updates of {}", git_directory);
  if (!std::holds_alternative<provenance::Acknowledgement>(*reply))
    fail("cordon-history sent a rejected update before the command started");
}

std::optional<std::vector<RejectedFileUpdate>> ProvenanceClient::flush(
    const CommandIds& running_commands) const {
  channel_.send(provenance::FlushCommands{running_commands});
  for (std::vector<RejectedFileUpdate> files;;) {
    std::optional<provenance::SupervisorReply> reply = channel_.receive();
    if (!reply) return std::nullopt;
    if (std::holds_alternative<provenance::Acknowledgement>(*reply)) return files;
    files.push_back(std::get<RejectedFileUpdate>(std::move(*reply)));
  }
}

}  // namespace cordon
