#include "agent/hook/run.h"

#include "agent/host_process.h"
#include "base/error.h"
#include "base/files.h"
#include "base/installation.h"
#include "report/report.h"
#include "session/client.h"
#include "settings/load.h"
#include "tools/config_secrets.h"

namespace cordon::hook {
namespace {

// Takes fd 3 and sets FD_CLOEXEC. The calling shell reads the pipe until EOF, so no other process may inherit
// it.
Fd take_directory_pipe() {
  constexpr int kDirectoryPipeFd = 3;
  if (fcntl(kDirectoryPipeFd, F_SETFD, FD_CLOEXEC) < 0)
    fail("--run is only for the commands that the hook writes");
  return Fd(kDirectoryPipeFd);
}

// An alias or a function can hold a token, like the start-up file that defines it.
std::string read_shell_definitions(const Config& config) {
  const std::string definitions = read_all(STDIN_FILENO, "the shell's functions");
  return config.credentials.hides_built_in_files() ? mask_config_secrets("/definitions.sh", definitions)
                                                   : definitions;
}

}  // namespace

// Never prompts, for a remote host or a rejected update, because Claude Code owns the terminal.
int run_confined_call(const Settings& settings, const BashCall& call, const RunRequest& request,
                      bool is_zsh) {
  const Fd directory_pipe = take_directory_pipe();
  const ShellWrapper line(call.line, call.directory, read_shell_definitions(settings));
  const Session session(settings, request.session, get_cordon_path());
  SessionCommand command = session.start_command(
      {.arguments = is_zsh ? Strings{"zsh", "-fc", line.script()} : make_bash_arguments(line.script()),
       .environment = from_c_strings(environ),
       .streams = {line.input_fd(), STDOUT_FILENO, STDERR_FILENO},
       .limits = request.limits,
       .command_line = call.line});
  const std::string advice =
      format_retry_advice(settings, decide_call(settings, call, true), "dangerouslyDisableSandbox");
  Report report(settings, {call.line}, advice);
  const int status = command.wait_for_result(report).finish(report);
  // An ignored settings entry may explain a denial.
  if (!request.quiet && report.shows_denials(status != 0)) {
    for (const std::string& notice : get_settings_notices(settings)) print_error(notice);
  }
  report.print_lines(status != 0, request.quiet);
  write_all(directory_pipe.get(), line.get_final_directory().value_or(""));
  return status;
}

int run_unconfined_call(const Settings& settings, const BashCall& call) {
  const Fd directory_pipe = take_directory_pipe();
  const ShellWrapper line(call.line, "");
  const int status =
      HostProcess(prepare_host_launch(settings, {PermissionAction::allow, ExecutionMode::retry}, call), line,
                  call.directory, -1)
          .wait();
  write_all(directory_pipe.get(), line.get_final_directory().value_or(""));
  return status;
}

}  // namespace cordon::hook
