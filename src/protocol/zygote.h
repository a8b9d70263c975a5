// The channels from the supervisor to the first confined process, which executes the command or becomes a
// session's zygote, and to the subreaper of each session command.
//
// These peers run no untrusted code, but they run in the same Landlock domain or Seatbelt profile as
// commands, which can stop or kill them. A PID that they send is meaningful only inside the sandbox.
#pragma once

#include "protocol/sandbox.h"

namespace cordon {

// Far above the kernel's limit for exec arguments.
inline constexpr size_t kMaxProgramSize = 64 << 20;

// The arguments and process state with which a command starts. It is passed in a memory file, since it can
// exceed the size of a message.
struct Program {
  Strings arguments;
  Strings environment;
  std::string working_directory;
  mode_t umask = 0;

  std::string encode() const;
  static Program decode(std::string_view bytes);
};

// An fd beyond the standard streams that a session's command inherits.
struct PassedFd {
  int number;  // The fd's number in the command.
  AttachedFd file;
};

// `Channel::kMaxFds` less the other fds of a `SpawnRequest`.
inline constexpr size_t kMaxPassedFds = Channel::kMaxFds - 6;

namespace message {

struct SpawnRequest {
  AttachedFd input;
  AttachedFd output;
  AttachedFd error;
  AttachedFd program;                      // A file that contains an encoded `Program`.
  AttachedFd channel;                      // The peer of a `ChannelToSubreaper`.
  std::vector<AttachedFd> control_groups;  // The cgroup.procs file of each cgroup to join.
  std::vector<PassedFd> passed_fds;
};

// A subreaper's first message.
struct SubreaperStarted {
  pid_t pid;
};

struct CommandEnded {
  int wait_status;
  bool has_remaining_processes;
};

// From cordon-inside to the monitor process, on macOS: sandbox-exec has applied the profile, or cannot run.
using ToMonitor = std::variant<Ready, Failure>;
// `Ready` comes first and once: the supervisor's part of the setup is complete.
using ToZygote = std::variant<Ready, SpawnRequest>;
using FromSubreaper = std::variant<Failure, SubreaperStarted, CommandEnded>;

}  // namespace message

using StartChannel = TypedChannel<message::ToZygote, message::None>;
using ChannelToSubreaper = TypedChannel<message::SignalRequest, message::FromSubreaper>;
using ChannelToMonitor = TypedChannel<message::ToMonitor, message::None>;

}  // namespace cordon
