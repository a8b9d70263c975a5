#include <csignal>
#include <cstdlib>

#include "agent/hook/audit.h"
#include "agent/hook/configure.h"
#include "agent/hook/decide.h"
#include "agent/hook/run.h"
#include "agent/hook/stored_call.h"
#include "base/error.h"
#include "base/files.h"
#include "base/format.h"
#include "base/installation.h"
#include "base/paths.h"
#include "cli/subcommands.h"
#include "settings/base_directories.h"
#include "settings/config/config.h"

namespace cordon {
namespace {

int print_configuration(hook::AgentProgram agent) {
  print_text(hook::add_cordon_configuration(agent, "", "", get_cordon_path()));
  return 0;
}

// Returns one message for each setting under which the agent's commands would run unconfined, or not at all.
Strings find_installation_problems(hook::AgentProgram agent) {
  try {
    const Settings settings = load_settings(find_base_directories(), {});
    Strings problems = agent == hook::AgentProgram::claude
                           ? hook::audit_claude_settings(settings, get_cordon_path())
                           : Strings();
    if (const SandboxConfig sandbox(settings); !sandbox.is_enabled()) {
      problems.push_back(
          format_text("nothing will be confined, since sandbox.enabled is false ({}); remove that key",
                      sandbox.find_enabled_setting()->origin().describe()));
    }
    return problems;
  } catch (const Error& error) {
    return {format_text("every command will be blocked: {}", error.what())};
  }
}

int install_configuration(hook::AgentProgram agent) {
  // The file may be a symlink into the user's dotfiles.
  const std::string file =
      resolve_path(hook::get_configuration_path(agent, find_base_directories())).real_path;
  const std::string old_contents = read_file(file).value_or("");
  const std::string new_contents =
      hook::add_cordon_configuration(agent, old_contents, file, get_cordon_path());
  if (new_contents != old_contents) {
    const auto status = get_file_status(file);
    create_directories(std::string(get_parent_directory(file)), 0700);
    replace_file(file, new_contents, status ? status->st_mode & 0777 : 0600);
  }
  print_line((new_contents == old_contents ? "already installed in " : "installed in ") + file);
  for (const std::string& problem : find_installation_problems(agent)) print_error("warning: " + problem);
  return 0;
}

int run_rewritten_command(const CommandLine& command_line) {
  const auto& hook = command_line.hook;
  if (!hook.project.starts_with('/')) fail("--run is only for the commands that the hook writes");
  const BashCall call{.line = command_line.script,
                      .directory = hook.directory.empty() ? find_base_directories().working : hook.directory};
  const Settings settings = load_settings(find_base_directories(hook.project), command_line.settings);
  if (hook.run == "outside") {
    reject_sandbox_only_limits(command_line.limits);
    return hook::run_unconfined_call(settings, call);
  }
  return hook::run_confined_call(
      settings, call,
      {.quiet = command_line.quiet, .limits = command_line.limits, .session = hook.conversation}, hook.zsh);
}

// No shell has sourced hook-run.sh in this case, so this function provides the script's two fds: an empty
// stdin for the shell definitions, and a file on fd 3 for the final directory. The caller's shell cannot
// follow a `cd`.
int run_stored_call(const std::string& id) {
  constexpr int kDirectoryFd = 3;
  const BaseDirectories directories = find_base_directories();
  const CommandLine stored = parse_command_line(hook::take_stored_call(directories, id)).value();
  check_syscall(
      dup2(Fd(check_syscall(open("/dev/null", O_RDONLY | O_CLOEXEC), "open /dev/null")).get(), STDIN_FILENO),
      "redirect standard input");
  const Fd directory_file(check_syscall(
      fcntl(create_memory_file("").get(), F_DUPFD_CLOEXEC, kDirectoryFd + 1), "duplicate a descriptor"));
  check_syscall(dup2(directory_file.get(), kDirectoryFd), "duplicate a descriptor");
  const int status = run_rewritten_command(stored);
  check_syscall(lseek(directory_file.get(), 0, SEEK_SET), "read the final directory");
  const std::string directory = read_all(directory_file.get(), "the final directory");
  if (!directory.empty() && directory != directories.working && !stored.quiet)
    print_error(format_text("a cd does not persist between commands; the next command starts in {}",
                            directories.working));
  return status;
}

// Blocks the tool call after a timeout, because Claude Code runs the original command if its own hook timeout
// expires.
void start_decision_timeout() {
  constexpr unsigned kTimeoutSeconds = 20;
  signal(SIGALRM, [](int) {
    write_all(STDERR_FILENO, "cordon: the hook reached no decision in 20 seconds\n");
    _exit(kBlockingStatus);
  });
  alarm(kTimeoutSeconds);
}

}  // namespace

int execute_hook(const CommandLine& command_line) {
  const auto& hook = command_line.hook;
  if (hook.call.empty() && command_line.words.size() > 1 && command_line.words[1] == "--call")
    fail("--call needs the id of a stored call");
  try {
    // Other options are ignored with --call, because Claude Code's exclusion matches any arguments that
    // follow it.
    if (!hook.call.empty()) return run_stored_call(hook.call);
    if (!hook.run.empty()) return run_rewritten_command(command_line);
  } catch (const Error& error) {
    if (getenv("SANDBOX_RUNTIME") == nullptr) throw;
    fail(
        "{}; Claude Code's own sandbox is on, and cordon cannot start inside it: run `cordon hook --install "
        "claude`, or remove sandbox.enabled from its settings",
        error.what());
  }
  if (!hook.print.empty() || !hook.install.empty()) {
    if (command_line.words.size() > 3) fail("--print and --install take no other option");
    return hook.print.empty() ? install_configuration(hook::parse_agent_name(hook.install))
                              : print_configuration(hook::parse_agent_name(hook.print));
  }
  if (isatty(STDIN_FILENO) != 0)
    fail("Claude Code runs this hook; `cordon hook --install claude` sets that up");
  start_decision_timeout();
  const Json event = parse_json(read_all(STDIN_FILENO, "the hook's input"), "the hook's input");
  if (const auto response = hook::handle_event(event, command_line.settings, command_line.words))
    print_text(to_json(*response) + "\n");
  return 0;
}

}  // namespace cordon
