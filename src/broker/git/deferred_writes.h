// Changes that can be validated only after their syscall has returned. Git writes a file in place, so it gets
// a staged file (O_TMPFILE) that is validated on close. If the close is not trapped or the fd was duplicated,
// the staged file is checked before each later syscall, and periodically by a background thread.
#pragma once

#include <chrono>
#include <functional>
#include <list>
#include <optional>

#include "broker/core/broker_context.h"
#include "broker/git/provenance_client.h"
#include "broker/git/removed_files.h"
#include "broker/transport/syscall.h"

namespace cordon::broker {

class DeferredWrites {
 public:
  DeferredWrites(const BrokerContext& context, FlushThread& flush_thread, ProvenanceClient& provenance_client,
                 RemovedFiles& removed_files)
      : context_(context),
        flush_thread_(flush_thread),
        provenance_client_(provenance_client),
        removed_files_(removed_files) {}

  // Receives the staged file, open for reading, once it has no writers. If the callback throws Error, the
  // path is recorded as a rejected update.
  using FinishCallback = std::function<void(const Fd& staged_file)>;

  // Creates a staged file for `path` in `directory`. `flags` and `mode` are as for open(2). Returns nullopt
  // if staging is not possible there.
  std::optional<Reply> open_staged_file(const Syscall& call, const std::string& path,
                                        const std::string& directory, int flags, mode_t mode,
                                        FinishCallback on_finish);
  // A staged file whose content is installed as a copy can be flushed while it still has writers.
  struct EarlyFlush {
    std::function<bool()> is_due;
    // Runs when `is_due` returns true, and when the owning command ends. Errors are ignored.
    FinishCallback flush;
    std::function<void()> release_lease;
  };
  void enable_early_flush(EarlyFlush early_flush);  // Applies to the most recently opened staged file.
  // Call before the broker itself opens `path`, which would otherwise block on the broker's own lease.
  void release_leases(const std::string& path);
  Reply handle_close(const Syscall& call);

  // Git replaces a file by unlinking it first, so the unlink is deferred in case a staged file for `path`
  // follows.
  void defer_removal(const std::string& path, const Syscall& call, FinishCallback on_finish);

  // These three finish the changes that are ready. They may block on the provenance service, so they must not
  // be called under the broker lock.
  void finish_before_syscall(const Syscall& call);
  void finish_due_changes();
  void finish_ended_commands(const CommandIds& running_commands);

  // Returns the time until finish_due_changes should next be called, or -1 if no change is pending.
  int get_poll_timeout_ms() const;

 private:
  using Clock = std::chrono::steady_clock;
  struct PendingChange {
    std::string path;
    FinishCallback on_finish;
    Fd staged_file;  // Empty for a removal.
    std::shared_ptr<const CallingThread> caller;
    // The caller's open file description, held while the caller has it at `kStagedFileFd`. The kernel
    // releases a file only when its last holder returns from a syscall, so the last holder must be the
    // broker.
    Fd writer;
    Clock::time_point start_time = Clock::now();
    EarlyFlush early_flush;
  };

  void add_pending_change(PendingChange pending);
  void finish_ready_changes(const std::function<bool(const PendingChange&)>& is_removal_due);
  static void try_early_flush(const PendingChange& pending);
  void record_failed_write(const std::string& path);

  const BrokerContext& context_;
  FlushThread& flush_thread_;
  ProvenanceClient& provenance_client_;
  RemovedFiles& removed_files_;
  std::list<PendingChange> pending_;
};

}  // namespace cordon::broker
