// The socket on which a session server listens, which no sandbox can access, and how clients find it.
#pragma once

#include <string>

#include "base/fd.h"
#include "base/text.h"

namespace cordon::session {

// The address includes `kProtocolVersion`.
std::string get_session_address(std::string_view name, std::string_view working_directory);

// Returns an invalid fd if no server is listening on `address`.
Fd connect_to_address(const std::string& address);

// Returns an invalid fd if another process has just bound `address`.
Fd listen_on_address(const std::string& address);
bool is_listener(int fd);

// Returns the addresses of all of this user's sessions of this protocol version. Some may have ended.
Strings list_session_addresses();

// Returns whether the peer of `socket_fd` runs as this user. On Linux any user can connect to an abstract
// socket or bind its name.
bool is_same_user(int socket_fd);

}  // namespace cordon::session
