// What each platform provides to `Sandbox`. CMake picks linux/backend.cpp or macos/backend.cpp.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "policy/env/command_environment.h"
#include "policy/policy.h"
#include "protocol/shared_flags.h"
#include "protocol/zygote.h"
#include "sandbox/command.h"
#include "sandbox/init_handle.h"
#include "sandbox/temp_directory.h"

namespace cordon {

// The supervisor's resources for one launch. Destroying them shuts init down, and then removes the temp
// directory.
struct LaunchedSandbox {
  explicit LaunchedSandbox(const Policy& policy) : temp_directory(policy.host_paths.temp) {}

  // Creates `start`, and returns the end that the command's process must inherit.
  StartChannel::Peer open_start_channel();
  // Blocks until init reports the sandbox's processes. Throws init's error if its setup has failed.
  void receive_process_info();

  TempDirectory temp_directory;
  std::optional<TempDirectory> temp_layers;  // See `get_temp_layer_directory`.
  StartChannel start;
  InitHandle init;

  // For the proxy.
  std::vector<Fd> listeners;
  Fd broker_channel;  // Invalid without a broker.

  // See `message::SandboxStarted`.
  Fd processes;
  pid_t root_pid = 0;
  pid_t command_pid = 0;

  // For a session's commands: the arguments of `build_command_environment`.
  Variables variables;
  std::string git_excludes;
};

class SandboxBackend {
 public:
  virtual ~SandboxBackend() = default;

  // Starts init and the command's process, which blocks until it receives `Ready` on the start channel.
  // Throws `HostUnsupported` or `Error` if a step fails.
  virtual std::unique_ptr<LaunchedSandbox> launch(const Policy& policy, const Command& command,
                                                  SharedFlags& flags) = 0;
  // Called after `Ready` was sent, for work that must not delay the command.
  virtual void finish_launch() {}

  virtual bool is_command_stopped(const LaunchedSandbox& sandbox) const = 0;

  // Returns when no sandboxed process remains. Does not throw.
  virtual void shut_down(LaunchedSandbox& sandbox) = 0;
};

// Starts the setup that needs no policy. Throws like `launch`.
std::unique_ptr<SandboxBackend> create_sandbox_backend();

// For a canonical `path` that `policy` allows a command to write. Returns the denial, if any, of a rule that
// the backend adds to the policy. Starts no sandbox and changes no file.
std::optional<AccessDecision> predict_backend_write_denial(const Policy& policy, const std::string& path);

}  // namespace cordon
