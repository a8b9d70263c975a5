// Runs a parser of untrusted bytes in a child process that can only compute. The child has no capabilities
// and no fds, and its seccomp filter allows little besides memory management. It inherits its input with the
// caller's memory, and returns its output through a shared mapping.
#pragma once

#include <functional>
#include <string>

namespace cordon {

// Returns the result of `parse`, which runs in a fork of this single-threaded process, possibly more than
// once. Throws an `Error` unless the child delivers a result of at most `max_output_size` bytes. If `parse`
// throws, the `Error` has the same message.
std::string run_confined_parser(const std::function<std::string()>& parse, size_t max_output_size);

}  // namespace cordon
