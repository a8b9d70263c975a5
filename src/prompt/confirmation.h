// A yes/no confirmation prompt on the controlling terminal.
#pragma once

#include <optional>

#include "base/text.h"

namespace cordon {

// Prints `lines`, escaped, with " [y/N] " after the last, and reads one line of input. Returns nullopt if
// stderr is not a terminal or cordon is not in the foreground process group. Returns false once `cancel_fd`
// is readable. Never reads stdin, which belongs to the command.
std::optional<bool> confirm_on_terminal(const Strings& lines, int cancel_fd = -1);

}  // namespace cordon
