// Manages this process's standard streams.
#pragma once

namespace cordon {

// Opens /dev/null on each closed standard stream, so that later fds do not reuse 0 to 2. Those streams close
// again on exec.
void reserve_standard_fds();

// Redirects standard input and output to /dev/null if they are pipes or sockets, whose peer waits for the
// last close.
void release_standard_streams();

}  // namespace cordon
