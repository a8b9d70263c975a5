// Entry point of the provenance service. It starts when a sandbox first changes a repository's refs or a
// protected file, or before a command in a project with rejected updates. It receives the state directory as
// its argument and inherits a channel to the supervisor.
#include <csignal>

#include "base/error.h"
#include "base/files.h"
#include "base/format.h"
#include "base/poller.h"
#include "base/spawn.h"
#include "git/provenance/service/repository_tracker.h"
#include "git/provenance/service/version_tracker.h"
#include "protocol/provenance.h"

namespace cordon::provenance {
namespace {

TrackedPath make_tracked_path(WorktreePath file, std::optional<OldVersion> old_version,
                              CommandId command = kUnknownCommand,
                              UpdateCondition condition = UpdateCondition::none) {
  return {.path = std::move(file.path),
          .repository = std::move(file.repository),
          .common_dir_fd = file.common_dir_fd.take(),
          .git_dir_fd = file.git_dir_fd.take(),
          .fingerprint = old_version ? old_version->fingerprint : "",
          .current_content = old_version ? old_version->copy.take() : Fd(),
          .command = command,
          .condition = condition};
}

class ProvenanceService {
 public:
  explicit ProvenanceService(const std::string& state_directory)
      : repositories_(state_directory),
        rejections_(state_directory),
        versions_(state_directory, rejections_) {}

  void serve() {
    // After the supervisor exits, the broker may still request index marks until init kills it.
    constexpr int kBrokerExitTimeoutMs = 2000;
    while (supervisor_.fd() >= 0 || broker_.fd() >= 0) {
      Poller poller;
      poller.watch_readable(broker_.fd(), [this] { handle_broker_request(); });
      poller.watch_readable(supervisor_.fd(), [this] { handle_supervisor_request(); });
      if (!poller.wait_and_dispatch(supervisor_.fd() >= 0 ? Poller::kNoTimeout : kBrokerExitTimeoutMs)) break;
    }
    rejections_.unmark_all();
  }

 private:
  void handle_supervisor_request() {
    std::optional<SupervisorRequest> message = supervisor_.receive();
    if (!message) return supervisor_.close();
    dispatch_message(
        *message, [this](AttachBroker& request) { broker_ = BrokerChannel::Peer(request.channel.take()); },
        [this](const RelocateRepository& request) { rejections_.relocate(request.repository); },
        [this](const MarkRejectedUpdates& request) { supervisor_.send(handle_request(request)); },
        [this](const FlushCommands& request) { flush(request.running_commands); });
  }

  void flush(const CommandIds& running_commands) {
    repositories_.flush();
    try {
      running_commands.empty() ? rejections_.unmark_all() : rejections_.save();
    } catch (const Error&) {
      // The updates stay in memory for the next attempt to save them, and must still be reported.
    }
    for (RejectedFileUpdate& update : versions_.flush(running_commands, repositories_)) {
      if (supervisor_.send(update)) continue;
      // The message exceeds the channel's limit. Without a diff there is no prompt, but the update is
      // reported.
      update.diff.clear();
      update.provenance_error.clear();
      supervisor_.send(std::move(update));
    }
    supervisor_.send(Acknowledgement{});
  }

  void handle_broker_request() try {
    std::optional<BrokerRequest> message = broker_.receive();
    if (!message) return broker_.close();
    broker_.send(std::visit(
        [this]<typename Request>(Request& request) -> BrokerReply {
          typename Request::Reply reply = handle_request(std::move(request));
          return reply;
        },
        *message));
  } catch (const Error& error) {
    broker_.send(RequestFailed{error.what(), error.error_number()});
  }

  Registration handle_request(RegisterRepository request) {
    return {AttachedFd::adopt(repositories_.open(request.common_dir_fd.take(), request.is_new))};
  }

  VersionDecision handle_request(CheckVersion request) {
    return {
        versions_.authorize_version(make_tracked_path(std::move(request.file), std::move(request.old_version),
                                                      request.command, request.condition),
                                    request.new_content ? request.new_content->take() : Fd())};
  }

  Acknowledgement handle_request(RecordRemoval request) {
    versions_.record_removal(make_tracked_path(std::move(request.file), std::move(request.old_version)));
    return {};
  }

  Acknowledgement handle_request(RecordDeniedCheckout request) {
    versions_.record_denial(
        make_tracked_path(std::move(request.file), std::nullopt, request.command, request.condition));
    return {};
  }

  Acknowledgement handle_request(const RecordFailedWrite& request) {
    versions_.record_denial({.path = request.path, .command = request.command});
    return {};
  }

  Acknowledgement handle_request(const MarkRejectedUpdates& request) {
    rejections_.mark(request.git_directory);
    return {};
  }

  RefDecision handle_request(const CheckRef& request) {
    const auto check = rejections_.check_ref(request.ref_path, request.object_id);
    if (!check) return {.is_allowed = true};
    const RejectedUpdate& update = check->update;
    const std::string advice =
        "review git's version, and install it outside the sandbox with: " +
        format_restore_command(update.path, update.worktree, update.saved_version_path);
    if (check->would_undo)
      return {.is_allowed = false,
              .text = format_text("the commit would undo git's update of {}, which was rejected; {}",
                                  update.path, advice)};
    if (versions_.has_unreported_rejection(update.path)) return {.is_allowed = true};
    return {
        .is_allowed = true,
        .text = format_text("{} still has a rejected update, so the commit contains git's version instead "
                            "of the file on disk; {}",
                            update.path, advice)};
  }

  SupervisorChannel::Peer supervisor_{Fd(kFirstPassedFd)};
  BrokerChannel::Peer broker_;
  RepositoryTracker repositories_;
  RejectionTracker rejections_;
  VersionTracker versions_;
};

}  // namespace
}  // namespace cordon::provenance

int main(int argc, char** argv) try {
  if (argc != 2) cordon::fail("this is an internal helper that cordon starts; do not run it directly");

  signal(SIGPIPE, SIG_IGN);  // A sandboxed worker may exit at any time.
  umask(077);
  cordon::raise_soft_limits();
  cordon::provenance::ProvenanceService(argv[1]).serve();
  return 0;
} catch (const std::exception& error) {
  cordon::print_error(error.what());
  return cordon::kSandboxErrorStatus;
}
