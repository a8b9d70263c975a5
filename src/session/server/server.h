// The server process of a session: `cordon session serve`, which only a client starts.
#pragma once

namespace cordon {

// The first passed fd is the listening socket. If a pipe follows, the session ends when its write end closes.
// Forks: returns immediately in the parent, and after the session has ended in the child.
void serve_session();

}  // namespace cordon
