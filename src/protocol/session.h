// The messages between a session server and its clients: `cordon run --session`, the hook, the MCP server and
// libcordon.
//
// Both ends run outside the sandbox as the same user, which each checks with `is_same_user`, so each trusts
// the other's content. A malformed message fails only the connection on which it arrives.
//
// A connection starts with one `Request` and one `Reply`. After `CommandAccepted`, it carries
// `CommandControl` and `CommandEvent` messages.
#pragma once

#include <sys/types.h>

#include <array>
#include <cstdint>
#include <string>
#include <variant>

#include "ipc/typed_channel.h"
#include "protocol/prompt.h"
#include "protocol/provenance.h"
#include "protocol/zygote.h"

namespace cordon::session {

// Part of every session's address, so that a client never connects to a server that cannot decode its
// `Request`. Increment it when `Request` or `Reply` changes. The other messages need no version, because a
// server answers `SessionSuperseded` to the client of another executable.
inline constexpr int kProtocolVersion = 3;

// The part of a `RunCommand` that may exceed the size limit of a message.
struct CommandPayload {
  std::string encoded_settings;
  Strings arguments;
  Strings environment;
  std::string working_directory;
  mode_t umask;
  std::string command_line;  // For the journal, if `arguments` only wrap it.
};

// An entry that `cordon allow --scope session` has added. It names its key, because the grants pass to the
// next server, which may be another version of cordon.
struct Grant {
  std::string key_name;
  std::string value;

  bool operator==(const Grant&) const = default;
};
inline constexpr const char* kGrantOrigin = "cordon allow --scope session";

struct RunCommand {
  size_t context_hash;  // See `compute_context_hash`.
  std::string session_name;
  bool can_prompt;
  std::string restart_reason;  // From the `SessionSuperseded` that an earlier attempt received, if any.
  // The members of `Limits`.
  int64_t timeout_ms;
  uint64_t memory_bytes;
  uint64_t process_count;
  std::array<AttachedFd, 3> streams;
  AttachedFd payload_file;  // A regular file that contains an encoded `CommandPayload`.
  std::vector<PassedFd> passed_fds;
  std::vector<Grant> inherited_grants;  // From the same `SessionSuperseded` as `restart_reason`.
};
struct DescribeSession {};
// Has no reply: the server closes the connection after it has destroyed the sandbox.
struct StopSession {};
// Takes effect at the session's next command. The reply is a `SessionInfo` or a `CommandRejected`.
struct UpdateGrants {
  std::vector<Grant> added;
  std::vector<Grant> removed;
};
// Asks for a copy that the host may read and edit, if the session has a private version of `path`. The reply
// is `FileExported`.
struct ExportFile {
  std::string path;  // A path as commands see it, or the `copy_path` of an earlier reply.
  std::string root;  // An ancestor of `path`. The copy keeps its relative path, in a new directory there.
};
using Request = std::variant<RunCommand, DescribeSession, StopSession, UpdateGrants, ExportFile>;

// Sent before the command starts, so the client may safely retry until it has received this reply.
struct CommandAccepted {};
// The session's sandbox cannot run the command. The address is free once the connection closes.
struct SessionSuperseded {
  std::string reason;  // A clause such as "the settings have changed".
  std::vector<Grant> grants;
};
struct CommandRejected {
  std::string message;
  bool is_host_unsupported;  // The error is a `HostUnsupported`.
};
struct SessionInfo {
  std::string name;
  std::string working_directory;
  long pid;
  long running_commands;
  long idle_seconds;
  std::vector<Grant> grants;
};
struct FileExported {
  std::string path;       // The path as commands see it.
  std::string copy_path;  // Empty if commands see the host's file at `path`, or if there is an `error`.
  std::string error;
};
using Reply = std::variant<CommandAccepted, SessionSuperseded, CommandRejected, SessionInfo, FileExported>;

struct AnswerPrompt {
  AccessPrompt prompt;
  PromptAnswer answer;
};
struct SignalCommand {
  int signal_number;
};
struct StopCommand {};
using CommandControl = std::variant<AnswerPrompt, SignalCommand, StopCommand>;

// The last `AccessPrompt` no longer needs an answer from this client.
struct PromptClosed {};
// The command's `RejectedFileUpdate` messages immediately precede this one.
struct CommandExited {
  int wait_status;
};
// The command could not start, or the session ended while it was running.
struct CommandFailed {
  std::string message;
};
using CommandEvent = std::variant<Denial, Notice, AccessPrompt, PromptClosed, RejectedFileUpdate,
                                  CommandExited, CommandFailed>;

// The two ends of a connection until `CommandAccepted`.
using ClientChannel = TypedChannel<Request, Reply>;
using ServerChannel = ClientChannel::Peer;
// The two ends of the same connection afterwards.
using ClientCommandChannel = TypedChannel<CommandControl, CommandEvent>;
using ServerCommandChannel = ClientCommandChannel::Peer;

// Hashes the inputs other than the settings that determine a sandbox: the file identity of `program`, and
// this process's environment variables that name credentials, root certificates or a parent proxy.
size_t compute_context_hash(const std::string& program);

}  // namespace cordon::session
