#include "broker/git/deferred_writes.h"

#include <sys/eventfd.h>

#include <algorithm>
#include <tuple>

#include "base/error.h"
#include "base/file_state.h"
#include "base/files.h"

namespace cordon::broker {
namespace {

using namespace std::chrono_literals;

constexpr size_t kMaxPendingChanges = 256;
constexpr auto kRemovalTimeout = 20ms;

}  // namespace

std::optional<Reply> DeferredWrites::open_staged_file(const Syscall& call, const std::string& path,
                                                      const std::string& directory, int flags, mode_t mode,
                                                      FinishCallback on_finish) {
  const int access = (flags & O_ACCMODE) == O_RDWR ? O_RDWR : O_WRONLY;
  Fd file = open_no_symlinks(AT_FDCWD, directory, O_TMPFILE | access | (flags & O_APPEND), mode);
  Fd staged_file(file ? open(get_proc_fd_path(file).c_str(), O_RDONLY | O_CLOEXEC) : -1);
  if (!staged_file || is_open_for_writing(staged_file) != true || pending_.size() >= kMaxPendingChanges)
    return std::nullopt;
  std::erase_if(pending_,
                [&](const PendingChange& other) { return !other.staged_file && other.path == path; });
  removed_files_.mark_recreated(path);
  const bool is_reserved_fd_free = has_errno(call.caller->duplicate_fd(kStagedFileFd), EBADF);
  add_pending_change({path, std::move(on_finish), std::move(staged_file), call.caller,
                      is_reserved_fd_free ? file.duplicate() : Fd()});
  Reply reply = Reply::from_file(std::move(file), flags);
  if (is_reserved_fd_free) reply.preferred_fd = kStagedFileFd;
  return reply;
}

void DeferredWrites::enable_early_flush(EarlyFlush early_flush) {
  pending_.back().early_flush = std::move(early_flush);
}

void DeferredWrites::try_early_flush(const PendingChange& pending) try {
  if (pending.early_flush.flush) pending.early_flush.flush(pending.staged_file);
} catch (const Error&) {
  return;  // The writer has not finished. `on_finish` reports any error that remains at close.
}

void DeferredWrites::release_leases(const std::string& path) {
  for (const PendingChange& pending : pending_) {
    if (pending.path == path && pending.early_flush.release_lease) pending.early_flush.release_lease();
  }
}

// Git stats a file, or another program reads it, immediately after close, so the staged file is finished
// before close returns.
Reply DeferredWrites::handle_close(const Syscall& call) {
  const auto closed = std::ranges::find_if(pending_, [&](const PendingChange& pending) {
    return pending.writer && pending.caller->process() == call.caller->process();
  });
  if (closed == pending_.end()) return Reply::proceed();
  std::ignore = call.inject_fd(Fd(eventfd(0, EFD_CLOEXEC)), kStagedFileFd, true);
  closed->writer.reset();
  finish_before_syscall(call);
  return Reply::proceed();
}

void DeferredWrites::defer_removal(const std::string& path, const Syscall& call, FinishCallback on_finish) {
  removed_files_.mark_removed(path, call.caller->get_command());
  add_pending_change({path, std::move(on_finish), Fd(), call.caller});
}

void DeferredWrites::add_pending_change(PendingChange pending) {
  flush_thread_.start();
  pending.caller->get_command();
  pending_.push_back(std::move(pending));
  flush_thread_.wake_up();
}

void DeferredWrites::finish_ready_changes(const std::function<bool(const PendingChange&)>& is_removal_due) {
  for (PendingChange& pending : pending_) {
    if (pending.writer && !pending.caller->duplicate_fd(kStagedFileFd)) pending.writer.reset();
  }
  std::erase_if(pending_, [&](const PendingChange& pending) {
    // Once the staged file has no writers, only the broker could reopen it for writing.
    if (pending.staged_file ? is_open_for_writing(pending.staged_file) != false : !is_removal_due(pending)) {
      if (pending.early_flush.is_due && pending.early_flush.is_due()) try_early_flush(pending);
      return false;
    }
    const auto previous_caller = context_.current_caller.exchange_thread(pending.caller);
    try {
      pending.on_finish(pending.staged_file);
    } catch (const Error& error) {
      context_.denials.deny(Access::write, pending.path,
                            make_protected_decision(RuleId::staged_write_rejected, error.what()));
      record_failed_write(pending.path);
    }
    context_.current_caller.exchange_thread(previous_caller);
    return true;
  });
  context_.denials.send_queued();
}

void DeferredWrites::finish_before_syscall(const Syscall& call) {
  if (pending_.empty()) return;
  finish_ready_changes([&](const PendingChange& removal) {
    return call.operation != Operation::open || call.caller->thread() != removal.caller->thread();
  });
}

void DeferredWrites::finish_due_changes() {
  const Clock::time_point now = Clock::now();
  finish_ready_changes(
      [&](const PendingChange& removal) { return now - removal.start_time > kRemovalTimeout; });
}

int DeferredWrites::get_poll_timeout_ms() const {
  return pending_.empty() ? -1 : Clock::now() - pending_.back().start_time < 1s ? 1 : 100;
}

void DeferredWrites::finish_ended_commands(const CommandIds& running_commands) {
  const auto has_ended = [&](CommandId command) { return !std::ranges::contains(running_commands, command); };
  for (PendingChange& pending : pending_) {
    if (has_ended(pending.caller->get_command())) pending.writer.reset();
  }
  finish_ready_changes(
      [&](const PendingChange& removal) { return has_ended(removal.caller->get_command()); });
  for (const PendingChange& pending : pending_) {
    if (has_ended(pending.caller->get_command())) try_early_flush(pending);
  }
}

void DeferredWrites::record_failed_write(const std::string& path) try {
  provenance_client_.send_request(provenance::RecordFailedWrite{path, context_.current_caller.get_command()});
} catch (const Error&) {
  // The supervisor reports the exit of the provenance service.
}

}  // namespace cordon::broker
