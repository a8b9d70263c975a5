// Init's side of its two channels to the broker.
#pragma once

#include "sandbox/linux/init/state.h"

namespace cordon {

// Handles one request if there is one. Returns false if there is none. Never waits for a request.
bool handle_pending_broker_request(InitState& init);

// Returns once the broker has completed the deferred work of all commands except `running`. A command's last
// action may have been to close a staged file, which the broker must still process.
void flush_broker(InitState& init, const CommandIds& running);

}  // namespace cordon
