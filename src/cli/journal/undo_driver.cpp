#include "cli/journal/undo_driver.h"

#include <sys/wait.h>

#include <csignal>

#include "base/error.h"
#include "base/files.h"
#include "base/installation.h"
#include "base/paths.h"
#include "journal/lost_content.h"
#include "journal/store_space.h"
#include "session/run.h"

namespace cordon::journal {
namespace {

constexpr size_t kMaxPrintedFailures = 20;

[[noreturn]] void supervise_executor(const Settings& settings, int channel_fd, const RunRequest::Undo& undo) {
  try {
    check_syscall(chdir(settings.directories.working.c_str()), "enter", settings.directories.working);
    _exit(run_confined(settings,
                       {.arguments = {get_helper_path(undo::kExecutorHelper), std::to_string(channel_fd)},
                        .passed_fds = {channel_fd},
                        .undo = &undo}));
  } catch (const std::exception& error) {
    print_error(error.what());
    _exit(kSandboxErrorStatus);
  }
}

class UndoDriver {
 public:
  UndoDriver(const ProjectJournal& journal, const UndoPlan& plan, undo::ChannelToExecutor channel)
      : journal_(journal), channel_(std::move(channel)) {
    uint64_t restored_bytes = 0;
    for (const PlannedStep& planned : plan.steps) {
      if (planned.saved_change != nullptr) restored_bytes += planned.saved_change->before.value().state.size;
    }
    const DiskSpace disk = read_disk_space(journal.directory());
    moves_blobs_ = disk.available_bytes < restored_bytes + disk.reserve_bytes;
  }

  // Returns the error, which is empty on success. Throws if the executor is gone.
  std::string perform_step(const PlannedStep& planned) {
    if (planned.saved_change == nullptr) return send_step(planned.step);
    const CombinedChange& change = *planned.saved_change;
    const Fd blob = journal_.open_blob(change.blob_entry, change);
    if (!blob) return "its old content is not in the journal";
    undo::Step step = planned.step;
    const std::string blob_path = ProjectJournal::get_blob_path(change.blob_entry, change);
    if (!moves_blobs_ || planned.is_exempt || !try_link_blob(blob, blob_path, step.path)) {
      step.content = attach_fd(blob);
      return send_step(step);
    }
    if (std::string error = send_step(step); !error.empty()) return error;
    unlinkat(journal_.directory().get(), blob_path.c_str(), 0);
    step.action = undo::Action::set_attributes;
    return send_step(step);
  }

  void finish(bool is_complete) const {
    channel_.send({is_complete ? undo::Action::exit_complete : undo::Action::exit_incomplete});
  }

 private:
  // Without room for a copy, the saved inode itself returns. The broker checks its rename to `path`.
  bool try_link_blob(const Fd& blob, const std::string& blob_path, const std::string& path) const {
    struct stat status{};
    const Fd directory =
        open_no_symlinks(AT_FDCWD, std::string(get_parent_directory(path)), O_PATH | O_DIRECTORY);
    return directory && fstat(blob.get(), &status) == 0 && status.st_nlink == 1 &&
           linkat(journal_.directory().get(), blob_path.c_str(), directory.get(), undo::kIncompleteName, 0) ==
               0;
  }

  std::string send_step(const undo::Step& step) const {
    const std::optional<undo::StepResult> result = channel_.send(step) ? channel_.receive() : std::nullopt;
    if (!result) fail("the undo was interrupted; run it again to complete it");
    return result->error;
  }

  const ProjectJournal& journal_;
  undo::ChannelToExecutor channel_;
  bool moves_blobs_ = false;
};

bool perform_steps(UndoDriver driver, const UndoPlan& plan, const std::string& project) try {
  size_t failure_count = 0;
  for (const PlannedStep& planned : plan.steps) {
    // A protected file may name others, which were writable while it was gone.
    const std::string error = planned.is_exempt && failure_count > 0
                                  ? "it is protected, and returns only after all other files"
                                  : driver.perform_step(planned);
    if (!error.empty() && ++failure_count <= kMaxPrintedFailures)
      print_error(format_text("{}: {}", get_display_path(planned.step.path, project), error));
  }
  driver.finish(failure_count == 0);
  return failure_count == 0;
} catch (const Error& error) {
  print_error(error.what());
  return false;
}

}  // namespace

bool perform_plan(const ProjectJournal& journal, const Settings& settings, const UndoPlan& plan,
                  const RunRequest::Undo& undo) {
  auto [channel, executor_channel] = undo::ChannelToExecutor::make_pair();
  signal(SIGCHLD, SIG_DFL);
  const pid_t supervisor = check_syscall(fork(), "start the undo's sandbox");
  if (supervisor == 0) {
    channel.close();
    supervise_executor(settings, executor_channel.fd(), undo);
  }
  executor_channel.close();
  const bool has_succeeded =
      perform_steps({journal, plan, std::move(channel)}, plan, settings.directories.project);
  int status = 0;
  check_syscall(TEMP_FAILURE_RETRY(waitpid(supervisor, &status, 0)), "wait for the undo's sandbox");
  return has_succeeded && status == 0;
}

}  // namespace cordon::journal
