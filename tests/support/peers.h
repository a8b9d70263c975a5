// The sandboxes that cordon is compared with, from bench/peers.json. Each function returns an argv prefix
// that runs a program in that sandbox, with the project writable and otherwise default settings.
#pragma once

#include "base/text.h"

namespace cordon::test {

// Also writes srt's settings file.
Strings make_srt_launcher(bool allows_service, const Strings& hidden_paths);

// Codex can only enable the whole network, which in a TestEnvironment consists of svc.test.
Strings make_codex_launcher(bool allows_service);

}  // namespace cordon::test
