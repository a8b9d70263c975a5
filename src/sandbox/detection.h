// Detects whether the calling process is itself confined.
#pragma once

namespace cordon {

// Asks the kernel, so the result does not depend on the environment. It serves for error messages: what keeps
// a command from changing its grants is that the settings files and trust records are protected.
bool is_inside_sandbox();

}  // namespace cordon
