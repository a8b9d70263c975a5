#include "sandbox/detection.h"

#include <sys/prctl.h>

#include "seccomp/sandbox_probe.h"

namespace cordon {

bool is_inside_sandbox() {
  return prctl(kSandboxProbeOption, 0, 0, 0, 0) < 0 && errno == kSandboxProbeError;
}

}  // namespace cordon
