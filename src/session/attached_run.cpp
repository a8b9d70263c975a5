#include "session/attached_run.h"

#include "base/installation.h"
#include "base/poller.h"
#include "base/spawn.h"
#include "base/standard_streams.h"
#include "prompt/terminal_prompter.h"
#include "session/client.h"
#include "session/terminal_relay.h"

namespace cordon {

CommandResult run_in_session(const Settings& settings, const RunRequest& request, JobControl& job_control,
                             Report& report) {
  const std::shared_ptr<Prompter> prompter =
      request.prompter ? request.prompter : std::make_shared<TerminalPrompter>(Fd());
  TerminalRelay relay;
  SessionCommand command =
      Session(settings, request.session, get_cordon_path())
          .start_command({request.arguments, get_process_environment(), "", relay.streams(), request.limits,
                          prompter->is_available(), get_current_umask(), request.passed_fds});
  relay.close_command_fds();
  if (request.releases_streams) release_standard_streams();

  const SessionCommand::PromptHandler on_prompt = [&](const std::optional<AccessPrompt>& prompt) {
    if (prompt) command.send_answer(*prompt, prompter->request_approval(*prompt, job_control.signal_fd()));
  };
  std::optional<CommandResult> result;
  while (!result) {
    Poller poller;
    relay.watch(poller);
    poller.watch_readable(job_control.signal_fd(), [&] {
      if (const int signal_number = job_control.take_signal()) command.send_signal(signal_number);
    });
    poller.watch_readable(command.fd(), [&] { result = command.receive_event(report, on_prompt); });
    poller.wait_and_dispatch();
  }
  relay.drain_output();
  return std::move(*result);
}

}  // namespace cordon
