// cordon-journal, which serves `cordon log`, `diff` and `undo`, and evicts from the store. A separate
// executable keeps libgit2 off the launch path.
#include <sys/resource.h>

#include "base/error.h"
#include "base/spawn.h"
#include "cli/journal/actions.h"
#include "ipc/message_file.h"
#include "journal/eviction.h"
#include "journal/layout.h"
#include "protocol/settings_encoding.h"
#include "protocol/zygote.h"

namespace cordon::journal {
namespace {

int evict_in_background(const Settings& settings) {
  // Ends an eviction that blocks on a network filesystem. The next one continues its work.
  constexpr unsigned kTimeoutSeconds = 600;
  constexpr int kLowPriority = 10;
  if (check_syscall(fork(), "start the journal's eviction") != 0) return 0;
  alarm(kTimeoutSeconds);
  setpriority(PRIO_PROCESS, 0, kLowPriority);
  evict_from_store(
      open_no_symlinks(AT_FDCWD, get_store_directory(settings.directories), O_PATH | O_DIRECTORY),
      SandboxConfig(settings));
  return 0;
}

int run_action(const JournalRequest& request) try {
  const Settings settings = decode_settings(request.encoded_settings);
  switch (request.action) {
    case JournalAction::log:
      return print_log(settings, request.options);
    case JournalAction::diff:
      return print_diff(settings, request.options);
    case JournalAction::undo:
      return run_undo(settings, request.options);
    case JournalAction::evict:
      return evict_in_background(settings);
  }
  return kSandboxErrorStatus;
} catch (const std::exception& error) {
  print_error(error.what());
  return kSandboxErrorStatus;
}

}  // namespace
}  // namespace cordon::journal

int main(int argc, char** argv) try {
  using namespace cordon;
  const auto request_fd = argc == 2 ? parse_number(argv[1]) : std::nullopt;
  if (!request_fd) fail("this is an internal helper that cordon starts; do not run it directly");
  const auto request = decode_from_file<JournalRequest>(AttachedFd::adopt(Fd(static_cast<long>(*request_fd))),
                                                        "the request", kMaxProgramSize);
  if (!request.captures_output) return journal::run_action(request);

  const Fd status_pipe(kJournalStatusFd);
  check_syscall(fcntl(kJournalStatusFd, F_SETFD, FD_CLOEXEC), "take the status pipe");
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO})
    check_syscall(dup2(kJournalOutputFd, stream), "redirect the output");
  close(kJournalOutputFd);
  const int status = journal::run_action(request);
  write_all(status_pipe.get(), std::to_string(status));
  return status;
} catch (const std::exception& error) {
  cordon::print_error(error.what());
  return cordon::kSandboxErrorStatus;
}
