// `cordon log`, `diff` and `undo`, which execute cordon-journal.
#include "base/error.h"
#include "base/installation.h"
#include "cli/subcommands.h"
#include "ipc/message_file.h"
#include "protocol/settings_encoding.h"
#include "session/journal_client.h"

namespace cordon {
namespace {

[[noreturn]] void execute_journal_helper(const CommandLine& command_line, JournalAction action) {
  require_outside_sandbox("cordon " + command_line.words.at(0));
  const std::string helper = find_journal_helper(get_cordon_path());
  CommandLine quiet_line = command_line;
  quiet_line.quiet = true;
  const Fd request = encode_to_file(JournalRequest{
      encode_settings(load_cli_settings(quiet_line, TrustPrompt::skip)), action, command_line.journal});
  check_syscall(fcntl(request.get(), F_SETFD, 0), "pass the request to", helper);
  const Strings arguments{helper, std::to_string(request.get())};
  execv(helper.c_str(), to_c_strings(arguments).data());
  fail_errno("run", helper);
}

}  // namespace

int execute_log(const CommandLine& command_line) {
  execute_journal_helper(command_line, JournalAction::log);
}

int execute_diff(const CommandLine& command_line) {
  execute_journal_helper(command_line, JournalAction::diff);
}

int execute_undo(const CommandLine& command_line) {
  execute_journal_helper(command_line, JournalAction::undo);
}

}  // namespace cordon
