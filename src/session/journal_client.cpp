#include "session/journal_client.h"

#include <sys/wait.h>

#include "base/error.h"
#include "base/files.h"
#include "base/installation.h"
#include "base/pipe.h"
#include "base/spawn.h"
#include "ipc/message_file.h"
#include "protocol/settings_encoding.h"
#include "supervisor/command_log.h"

namespace cordon {
namespace {

constexpr size_t kMaxJournalOutputSize = size_t{1} << 30;

}  // namespace

std::string find_journal_helper(const std::string& cordon_path) {
  if (!CommandLog::is_supported()) fail("the journal, with log, diff and undo, is available only on Linux");
  return get_helper_path(kJournalHelper, cordon_path);
}

JournalReply call_journal_helper(const std::string& cordon_path, const Settings& settings,
                                 JournalAction action, const JournalOptions& options) {
  const Fd request = encode_to_file(JournalRequest{encode_settings(settings), action, options, true});
  const Fd output_file = create_memory_file("");
  check_syscall(fcntl(output_file.get(), F_SETFL, O_APPEND), "prepare the journal's output");
  // The embedding process may ignore SIGCHLD, or reap the helper itself.
  Pipe status_pipe;
  const pid_t pid =
      spawn_detached({find_journal_helper(cordon_path), std::to_string(kFirstPassedFd)},
                     get_process_environment(), {request.get(), output_file.get(), status_pipe.writer.get()});
  status_pipe.writer.reset();
  const auto status = parse_number(read_all(status_pipe.reader.get(), kJournalHelper));
  TEMP_FAILURE_RETRY(waitpid(pid, nullptr, 0));
  check_syscall(lseek(output_file.get(), 0, SEEK_SET), "read the journal's output");
  std::string output = read_all(output_file.get(), "the journal's output", kMaxJournalOutputSize);
  if (status && *status != kSandboxErrorStatus) return {static_cast<int>(*status), std::move(output)};
  constexpr std::string_view kPrefix = "cordon: ";
  if (!status) output += format_text("{} was killed", kJournalHelper);
  throw Error(std::string(trim(output).substr(output.starts_with(kPrefix) ? kPrefix.size() : 0)));
}

}  // namespace cordon
