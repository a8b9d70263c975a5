// The Model Context Protocol server on stdin and stdout, with one JSON-RPC message per line.
#pragma once

#include "agent/mcp/tools.h"

namespace cordon::mcp {

// Returns when the client disconnects or a termination signal arrives, after ending every command.
void run_server(const ServerOptions& options);

}  // namespace cordon::mcp
