// Emulation of hosts that lack kernel features. The suite runs on the host that CORDON_TEST_HOST names (see
// tests/probe/emulate_host.cpp for the values), or else natively.
#pragma once

#include <string>

#include "base/text.h"

namespace cordon::test {

// Returns the argv that runs `argv` on the emulated `host`.
Strings wrap_for_host(const std::string& host, const Strings& argv);

// Like `wrap_for_host`, for the selected host. Applied to every Process that is not privileged.
Strings wrap_for_current_host(const Strings& argv);

// Selects `host` until the current test ends. An empty `host` selects the suite's host.
void select_host(const std::string& host);

// Keeps the selected host, but limits its Landlock ABI to `version`.
void select_landlock_abi(int version);

bool host_has_namespaces();
bool host_has_listener();  // If false, the broker uses ptrace.
int get_host_landlock_abi();

// Returns the argv that runs `argv` on a host where no sandbox can start.
inline Strings wrap_for_unsupported_host(const Strings& argv) {
  return wrap_for_host("no-sandbox", argv);
}

// Skips the current test on hosts that do not support the namespace mode.
#define NEEDS_NAMESPACES(reason) \
  if (!::cordon::test::host_has_namespaces()) GTEST_SKIP() << (reason)

#define NEEDS_A_DEBUGGER()                  \
  if (!::cordon::test::host_has_listener()) \
  GTEST_SKIP() << "the broker already traces the command, so no debugger can attach"

}  // namespace cordon::test
