// In a session, the confined process stays alive as a zygote that forks each command, so that all commands
// share one Landlock domain and one broker. Each command has a subreaper, which adopts its orphans and so
// identifies its whole process tree.
#pragma once

#include "protocol/zygote.h"

namespace cordon {

[[noreturn]] void run_zygote(const StartChannel::Peer& request_channel);

}  // namespace cordon
