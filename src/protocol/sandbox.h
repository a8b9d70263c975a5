// The channel between the supervisor and a sandbox. Init and the broker share the sandbox's end, as does the
// command's process until exec; only init receives on it. On macOS the monitor process has the role of init.
//
// The sandbox's end is never open in untrusted code. The supervisor trusts the type of each message, but not
// the text of a denial or notice, nor an SSH client's connection, since the command controls those.
#pragma once

#include <sys/types.h>

#include <functional>

#include "base/error.h"
#include "ipc/typed_channel.h"
#include "policy/events.h"

namespace cordon {

// The host's configuration does not permit usable namespaces. The launch then continues without namespaces.
class NamespacesUnavailable : public Error {
 public:
  using Error::Error;
};

namespace message {

// An exception in the sender.
struct Failure {
  enum class Kind { error, host_unsupported, namespaces_unavailable };
  Kind kind;
  std::string text;
};
constexpr Failure::Kind get_last_enumerator(Failure::Kind) {
  return Failure::Kind::namespaces_unavailable;
}

// Init's first message, unless the setup fails.
struct SandboxStarted {
  // With `root_pid`, the arguments for a `ProcessTree`. Both PIDs belong to the namespace of `processes`.
  AttachedFd processes;
  pid_t root_pid;
  pid_t command_pid;
};

// The command changed state. The supervisor receives only stops and continuations.
struct CommandStatus {
  int wait_status;
};

// The command's processes are gone. Any that appear from now on are init's parsers, to which no limit
// applies.
struct CleanupStarted {};

// All sandboxed processes have exited.
struct SandboxEnded {
  int wait_status;  // The command's.
};

// From the broker: a shell returns the terminal's foreground to the supervisor's process group.
struct TerminalRequest {};

// From the broker: `command` has connected to the SSH agent socket.
struct SshClient {
  CommandId command;
  AttachedFd connection;
};

// From the broker: the provenance service's end of a new channel.
struct ProvenanceConnection {
  AttachedFd channel;
};

// From the broker: `command` has begun to change the project, and the segment `name` of the journal records
// that. The lock on `log` keeps other processes from treating the segment as abandoned.
struct SegmentOpened {
  CommandId command;
  std::string name;
  AttachedFd log;
};
// From the broker, in a session: it will write no more to the segment.
struct SegmentClosed {
  std::string name;
};

// Asks to complete the deferred work of all commands except `running`, and to report the resulting denials.
struct FlushRequest {
  CommandIds running;
};
struct FlushReply {};

// Asks to show the host as it is now, because a session's command is about to start. The first two fields are
// those of the command's `SharedLocations`.
struct RefreshRequest {
  Strings search_path;
  Strings variable_paths;
  bool has_processes;  // An earlier command's processes may remain.
};
struct RefreshReply {
  std::string restart_reason;  // Empty unless only a new sandbox can show the host as it is.
  std::vector<Notice> notices;
};

// Asks to signal the command.
struct SignalRequest {
  int signal_number;
};

// The sender has completed the step that the receiver waits for.
struct Ready {};

// The message type of a direction in which nothing is sent. It is incomplete, so any use fails to compile.
struct None;

using ToSupervisor = std::variant<Failure, SandboxStarted, CommandStatus, CleanupStarted, SandboxEnded,
                                  TerminalRequest, SshClient, ProvenanceConnection, FlushReply, RefreshReply,
                                  Denial, Notice, SegmentOpened, SegmentClosed>;
using ToSandbox = std::variant<FlushRequest, RefreshRequest, SignalRequest>;

// Runs `body`, and returns the exception that it throws, if any.
std::optional<Failure> catch_failure(const std::function<void()>& body);
// Throws the exception from which `catch_failure` made `failure`.
[[noreturn]] void throw_failure(const Failure& failure);

[[noreturn]] void fail_out_of_sequence(size_t message_index);

// Receives the next message, which must be an `Expected`. Returns nullopt if the peer has closed its end.
template <typename Expected, typename Outgoing, typename Incoming>
std::optional<Expected> receive_expected(const TypedChannel<Outgoing, Incoming>& channel) {
  std::optional<Incoming> received = channel.receive();
  if (!received) return std::nullopt;
  if (!std::holds_alternative<Expected>(*received)) fail_out_of_sequence(received->index());
  return std::get<Expected>(std::move(*received));
}

}  // namespace message

using ChannelToSupervisor = TypedChannel<message::ToSupervisor, message::ToSandbox>;
using ChannelToSandbox = ChannelToSupervisor::Peer;

// Runs `body` and sends any exception that it throws on `channel`. Returns whether `body` succeeded.
template <typename Outgoing, typename Incoming>
bool run_and_report_errors(const TypedChannel<Outgoing, Incoming>& channel,
                           const std::function<void()>& body) {
  const std::optional<message::Failure> failure = message::catch_failure(body);
  if (failure) channel.send(*failure);
  return !failure;
}

}  // namespace cordon
