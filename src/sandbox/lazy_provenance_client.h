// Connects one sandbox to the provenance service, which starts only if the broker asks for it or if rejected
// updates are stored. A service that has died is restarted in the same cases.
#pragma once

#include <functional>

#include "git/provenance/client.h"
#include "protocol/shared_flags.h"
#include "sandbox/restart_limiter.h"

namespace cordon {

class LazyProvenanceClient {
 public:
  using NoticeHandler = std::function<void(const Notice&)>;

  LazyProvenanceClient(const Policy& policy, SharedFlags& flags, NoticeHandler on_notice)
      : policy_(policy), flags_(flags), on_notice_(std::move(on_notice)) {}

  // Closes the broker's channel, so that its request fails, if the service may not restart yet.
  void attach_broker(const Fd& channel);

  // Call before each command. Prevents it from committing the old content of a file whose update was rejected
  // earlier.
  void enforce_rejected_updates();

  // Returns the rejected updates of all commands except `running`. Call after `Sandbox::flush` or after the
  // sandbox has exited. Throws if some may have been lost with a service that died.
  std::vector<RejectedFileUpdate> take_rejected_updates(const CommandIds& running);

 private:
  const ProvenanceClient* start_service();
  void record_death();

  const Policy& policy_;
  SharedFlags& flags_;
  NoticeHandler on_notice_;
  std::optional<ProvenanceClient> client_;
  RestartLimiter restart_limiter_;
  bool has_broker_ = false;  // The broker is attached to `client_`.
  bool has_died_ = false;
  bool has_unflushed_commands_ = false;
  bool may_have_lost_updates_ = false;
  std::string pending_notice_;  // Sent when the next command exits.
};

}  // namespace cordon
