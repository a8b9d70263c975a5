// The supervisor's handle to a sandbox: launches it through the platform's backend, and turns its messages
// into events.
#pragma once

#include <sys/types.h>

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "sandbox/backend.h"
#include "sandbox/command_spawner.h"
#include "sandbox/lazy_provenance_client.h"

namespace cordon {

class Sandbox {
 public:
  // Starts the setup that needs no policy. The constructor and `build` throw `HostUnsupported` or `Error` if
  // a step fails.
  Sandbox() = default;
  ~Sandbox();  // Kills all sandboxed processes and removes the temp directory.
  Sandbox(const Sandbox&) = delete;
  Sandbox& operator=(const Sandbox&) = delete;

  // Call once, before any other method. `policy` must outlive all later calls.
  void build(const Policy& policy, const Command& command);

  // Unblocks the command.
  void start();

  const CommandSpawner& spawner() const { return *spawner_; }  // Only for a session.
  LazyProvenanceClient& provenance() { return *provenance_; }

  // Makes the sandbox show the host as it is now, for a command with `environment`. `has_processes` is
  // whether an earlier command's processes may remain.
  message::RefreshReply follow_host(const Strings& environment, bool has_processes);

  // Returns where the host has the session's own version of `path` in /tmp or /var/tmp, if there is one.
  // Commands control every component of the result below the layer's root.
  std::optional<std::string> find_private_file(std::string_view path) const;

  // Returns all pending denials, and completes the deferred work of all commands except `running`.
  std::vector<Denial> flush(const CommandIds& running);

  struct Event {
    enum class Kind { none, stopped, continued, terminal_requested, denial, ended };
    Kind kind;
    int status = 0;  // A wait status, as from waitpid.
    std::optional<Denial> denial;
  };

  // Readable when `receive_event` would not block.
  int event_fd() const { return launched_->init.channel().fd(); }

  // Throws like the constructor if a late setup step fails or the sandbox has failed.
  Event receive_event();

  void send_signal(int signal_number) const;
  bool is_command_stopped() const { return backend_->is_command_stopped(*launched_); }
  bool has_pending_denials() const { return !pending_denials_.empty(); }
  // Returns true once the command's processes are gone.
  bool is_cleaning_up() const { return is_cleaning_up_; }

  // `NetworkService` takes ownership of these fds.
  std::vector<Fd> listeners;
  Fd broker_channel;

  // Receives the server end of each connection to the SSH agent socket.
  std::function<void(const Fd&, CommandId)> on_ssh_client = [](const Fd&, CommandId) {};
  std::function<void(const Notice&)> on_notice = [](const Notice&) {};
  std::function<void(message::SegmentOpened&)> on_segment_opened = [](message::SegmentOpened&) {};
  std::function<void(const std::string& name)> on_segment_closed = [](const std::string&) {};

  // The arguments for a `ProcessTree` that contains all of the command's processes.
  const Fd& processes() const { return launched_->processes; }
  pid_t root_pid() const { return launched_->root_pid; }

 private:
  Event handle_message(message::ToSupervisor received);
  // Handles other messages until a `Reply` arrives, and keeps their denials for `flush`.
  template <typename Reply>
  Reply receive_reply();

  const Policy* policy_ = nullptr;
  Fd cache_lock_;
  SharedFlags::Mapping flags_ = SharedFlags::create();
  std::unique_ptr<SandboxBackend> backend_ = create_sandbox_backend();
  std::unique_ptr<LaunchedSandbox> launched_;
  std::optional<CommandSpawner> spawner_;
  std::optional<LazyProvenanceClient> provenance_;
  std::vector<Denial> pending_denials_;
  bool is_cleaning_up_ = false;
};

}  // namespace cordon
