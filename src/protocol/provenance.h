// The two channels of the provenance service, which records where a repository's commits were created.
// The broker and the supervisor send requests, and the service replies. All three run outside the command's
// control and trust each other, but the command has written the files that the paths and fds refer to.
#pragma once

#include <optional>
#include <string>

#include "base/error.h"
#include "base/text.h"
#include "git/format/repository.h"
#include "ipc/typed_channel.h"
#include "policy/events.h"

namespace cordon {

// A write that was not applied, although git or another program believes that it succeeded.
struct RejectedFileUpdate {
  std::string path;
  std::string repair_command;   // A shell command that applies the update outside the sandbox. May be empty.
  bool is_untrusted = false;    // If false, a rule denied the update, and that denial has been reported.
  std::string diff;             // Empty unless the user can be prompted.
  std::string saved_copy_path;  // A copy of git's version, with its mode. Empty for a removal.
  std::string fingerprint;      // The fingerprint of the file that `diff` is based on.
  CommandId command = kUnknownCommand;
  bool is_removal = false;  // `repair_command` removes the file.
  // The error, if any, that keeps the service from recognizing the commits that the host adds to the
  // repository.
  std::string provenance_error;
};

namespace provenance {

inline constexpr size_t kMaxVersionSize = 64 << 20;

// Service to broker: one reply to each request, which is either the request's `Reply` or `RequestFailed`.

struct Acknowledgement {};
struct Registration {
  AttachedFd log_lock;  // While this fd is open, the service expects further changes to the refs.
};
struct VersionDecision {
  bool is_trusted = false;
};
struct RefDecision {
  bool is_allowed = false;
  std::string text;  // The reason for a denial, or else a notice, which may be empty.
};
struct RequestFailed {
  std::string message;
  int error_number = 0;
};

using BrokerReply = std::variant<Acknowledgement, Registration, VersionDecision, RefDecision, RequestFailed>;

// Broker to service.

struct WorktreePath {
  std::string path;
  Repository repository;
  AttachedFd common_dir_fd;
  AttachedFd git_dir_fd;
};

// The content of a file before git's update.
struct OldVersion {
  std::string fingerprint;
  AttachedFd copy;
};

enum class UpdateCondition {
  none,
  optional,   // If the update is rejected, the file is omitted and the update is not reported.
  truncated,  // The new version may be incomplete.
};
constexpr UpdateCondition get_last_enumerator(UpdateCondition) {
  return UpdateCondition::truncated;
}

// Sent before a ref changes.
struct RegisterRepository {
  using Reply = Registration;
  AttachedFd common_dir_fd;
  bool is_new = false;  // No ref was written by the host.
};

// Asks whether `file` may be replaced with `new_content`, or unlinked if that is absent.
struct CheckVersion {
  using Reply = VersionDecision;
  WorktreePath file;
  std::optional<OldVersion> old_version;
  std::optional<AttachedFd> new_content;
  CommandId command = kUnknownCommand;
  UpdateCondition condition = UpdateCondition::none;
};

// `file` is being unlinked, which needs no approval.
struct RecordRemoval {
  using Reply = Acknowledgement;
  WorktreePath file;
  std::optional<OldVersion> old_version;
};

// A rule has denied git's update of `file`.
struct RecordDeniedCheckout {
  using Reply = Acknowledgement;
  WorktreePath file;
  CommandId command = kUnknownCommand;
  UpdateCondition condition = UpdateCondition::none;
};

// A deferred write to `path`, which need not be in a worktree, has failed after its syscall succeeded.
struct RecordFailedWrite {
  using Reply = Acknowledgement;
  std::string path;
  CommandId command = kUnknownCommand;
};

// Sent before a ref changes, while rejected updates exist. Denied if the commit would revert one of them.
struct CheckRef {
  using Reply = RefDecision;
  std::string ref_path;
  std::string object_id;
};

// Supervisor or broker to service: makes git skip the rejected updates in the worktree of `git_directory`.
// The supervisor sends it before a command, and the broker after an index has changed.
struct MarkRejectedUpdates {
  using Reply = Acknowledgement;
  std::string git_directory;
};

using BrokerRequest = std::variant<RegisterRepository, CheckVersion, RecordRemoval, RecordDeniedCheckout,
                                   RecordFailedWrite, CheckRef, MarkRejectedUpdates>;
using BrokerChannel = TypedChannel<BrokerRequest, BrokerReply>;  // The broker's end.

// Returns the `Expected` in `reply`. Throws the service's error, or EPROTO for a reply of another type.
template <typename Expected>
Expected unwrap_reply(BrokerReply reply) {
  if (auto* expected = std::get_if<Expected>(&reply)) return std::move(*expected);
  if (const auto* failure = std::get_if<RequestFailed>(&reply))
    throw Error(failure->message, failure->error_number);
  throw Error("cordon-history sent a reply that does not match the request", EPROTO);
}

// Supervisor to service.

// Passes the service's end of a `BrokerChannel`. Has no reply.
struct AttachBroker {
  AttachedFd channel;
};

// Updates the paths in the records that were stored before `repository` moved. Has no reply.
struct RelocateRepository {
  Repository repository;
};

// Sent after a command. The service replies with each rejected update of the commands that have ended, then
// with an `Acknowledgement`.
struct FlushCommands {
  CommandIds running_commands;
};

using SupervisorRequest = std::variant<AttachBroker, RelocateRepository, MarkRejectedUpdates, FlushCommands>;
using SupervisorReply = std::variant<Acknowledgement, RejectedFileUpdate>;
using SupervisorChannel = TypedChannel<SupervisorRequest, SupervisorReply>;  // The supervisor's end.

}  // namespace provenance
}  // namespace cordon
