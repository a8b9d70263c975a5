// Communicates with SSH agents, and runs the OpenSSH tools that perform all cryptography.
#pragma once

#include <optional>
#include <string>

#include "base/fd.h"
#include "base/text.h"
#include "ssh/messages.h"

namespace cordon::ssh {

// Returns one message without its length prefix, or nullopt at EOF or once the supervisor has exited.
std::optional<std::string> read_message(const Fd& socket);
bool write_message(const Fd& socket, std::string_view message);

// Sends `message` and returns the reply, or "" if `agent` is not connected or does not reply.
std::string query_agent(const Fd& agent, std::string_view message);

// Returns an invalid fd if no agent listens at `path`.
Fd connect_to_agent(const std::string& path);

// Runs an OpenSSH tool with `input` on stdin. Returns its stdout, or nullopt if it fails.
std::optional<std::string> run_openssh_tool(Strings arguments, std::string_view input = "");

// Returns "SHA256:...". For a certificate, this is the fingerprint of the certified key.
std::string compute_fingerprint(const PublicKey& key);

// An ssh-agent that only this object can reach. The agent exits when this object is destroyed or this process
// exits.
class PrivateAgent {
 public:
  // The socket is created under `state_directory`, where no sandboxed command can replace it.
  PrivateAgent(const std::string& state_directory, const std::string& key_file = "");

  std::string send_request(std::string_view message) const { return query_agent(socket_, message); }

 private:
  struct ChildProcess {
    ~ChildProcess();
    Fd liveness_fd;
    pid_t pid = 0;
  };

  ChildProcess process_;
  Fd socket_;
};

}  // namespace cordon::ssh
