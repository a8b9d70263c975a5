#include "sandbox/lazy_provenance_client.h"

#include "base/format.h"

namespace cordon {

// The provenance log of a repository that the service had open stays open, so no commit becomes trusted. Only
// the rejections that it had yet to report are lost, and the broker sets the flag at the first rejection.
void LazyProvenanceClient::record_death() {
  may_have_lost_updates_ |= has_broker_ && has_unflushed_commands_ && flags_.has_rejected_updates;
  client_.reset();
  has_broker_ = false;
  has_died_ = true;
}

// Returns the running service, or null if it has died too often.
const ProvenanceClient* LazyProvenanceClient::start_service() {
  if (client_ && client_->has_exited()) record_death();
  if (client_) return &*client_;
  if (has_died_ && !restart_limiter_.try_count_restart()) {
    pending_notice_ = format_text(
        "cordon-history died after {} restarts within {} s, so git cannot change refs or protected files for "
        "up to that long",
        RestartLimiter::kMaxRestarts, RestartLimiter::kInterval.count());
    return nullptr;
  }
  if (has_died_) pending_notice_ = "cordon-history died, and was restarted";
  return &client_.emplace(policy_.settings.directories.state);
}

void LazyProvenanceClient::attach_broker(const Fd& channel) {
  // The broker replaces its channel only after EOF, which it can see before this process does.
  if (has_broker_) record_death();
  const ProvenanceClient* client = start_service();
  if (client == nullptr) return;
  client->attach_broker(channel);
  has_broker_ = true;
}

void LazyProvenanceClient::enforce_rejected_updates() {
  if (client_ && client_->has_exited()) record_death();
  has_unflushed_commands_ = true;
  const PendingRepositories repositories = find_pending_repositories(policy_);
  if (repositories.is_empty()) return;
  // With this flag, the broker denies each commit that no service has checked.
  flags_.has_rejected_updates = true;
  if (const ProvenanceClient* client = start_service()) client->mark_rejected_updates(repositories);
}

std::vector<RejectedFileUpdate> LazyProvenanceClient::take_rejected_updates(const CommandIds& running) {
  auto updates = client_ ? client_->flush(running) : std::vector<RejectedFileUpdate>();
  if (!updates) record_death();
  if (may_have_lost_updates_)
    fail("cordon-history exited, so rejected git updates may be unreported; check `git status`");
  has_unflushed_commands_ = !running.empty();
  if (!pending_notice_.empty()) on_notice_({std::exchange(pending_notice_, {})});
  return std::move(updates).value_or(std::vector<RejectedFileUpdate>());
}

}  // namespace cordon
