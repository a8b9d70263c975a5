// usage: inject_fault error|kill TASK CALL PROGRAM ARGUMENT...
// Runs PROGRAM, and at syscall index CALL of task index TASK (both zero-based) either fails the syscall with
// ENOMEM or kills the task. A task is exempt once it executes another program. Prints the affected syscall's
// number to stderr, waits for every task, and exits with PROGRAM's status.
#include <sys/syscall.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <map>
#include <print>

#include "base/error.h"
#include "base/fd.h"
#include "base/text.h"
#include "tracing.h"

namespace cordon {
namespace {

constexpr auto kExemptSyscalls = std::to_array<uint64_t>(
    {SYS_exit, SYS_exit_group, SYS_getpid, SYS_getppid, SYS_gettid, SYS_getuid, SYS_geteuid, SYS_getgid,
     SYS_getegid, SYS_umask, SYS_brk, SYS_close, SYS_futex, SYS_rt_sigreturn, SYS_rt_sigprocmask,
     SYS_set_tid_address, SYS_kill, SYS_wait4, SYS_waitid});

struct Task {
  size_t index = SIZE_MAX;
  size_t syscall_count = 0;
};

int trace_and_inject(pid_t program, bool should_kill, size_t target_task_index, size_t target_syscall_index) {
  std::map<pid_t, Task> tasks;
  size_t started_task_count = 0;
  int result = 0;
  int status = 0;
  for (pid_t pid = 0; (pid = waitpid(-1, &status, __WALL)) > 0;) {
    if (!WIFSTOPPED(status)) {
      if (pid == program) result = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
      continue;
    }
    const int event = status >> 16;
    const bool is_syscall_stop = WSTOPSIG(status) == (SIGTRAP | 0x80);
    const auto [task, is_new] = tasks.try_emplace(pid);
    if (is_new && pid != program) task->second.index = ++started_task_count;
    if (event == PTRACE_EVENT_EXEC)
      task->second.index = pid == program && started_task_count == 0 ? 0 : SIZE_MAX;
    __ptrace_syscall_info call{};
    if (is_syscall_stop && task->second.index == target_task_index)
      ptrace(PTRACE_GET_SYSCALL_INFO, pid, sizeof call, &call);
    if (call.op == PTRACE_SYSCALL_INFO_ENTRY &&
        (should_kill || !std::ranges::contains(kExemptSyscalls, call.entry.nr)) &&
        task->second.syscall_count++ == target_syscall_index) {
      std::print(stderr, "inject_fault: hit call {}\n", call.entry.nr);
      should_kill ? static_cast<void>(kill(pid, SIGKILL)) : skip_syscall(pid, -ENOMEM);
    }
    ptrace(task->second.index == target_task_index ? PTRACE_SYSCALL : PTRACE_CONT, pid, 0,
           event == 0 && !is_syscall_stop ? WSTOPSIG(status) : 0);
  }
  return result;
}

}  // namespace
}  // namespace cordon

int main(int argc, char** argv) try {
  using namespace cordon;
  if (argc < 5) fail("usage: inject_fault error|kill TASK CALL PROGRAM ARGUMENT...");
  std::array<int, 2> start_pipe{};
  check_syscall(pipe2(start_pipe.data(), O_CLOEXEC), "create a pipe");
  const pid_t program = check_syscall(fork(), "fork");
  if (program == 0) {
    close(start_pipe[1]);
    if (char byte = 0; read(start_pipe[0], &byte, 1) == 0) execvp(argv[4], argv + 4);
    _exit(127);
  }
  const long options = PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEEXEC | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK |
                       PTRACE_O_TRACECLONE;
  check_syscall(ptrace(PTRACE_SEIZE, program, 0, options), "trace the program");
  close(start_pipe[1]);
  return trace_and_inject(program, argv[1] == std::string_view("kill"), parse_number(argv[2]).value(),
                          parse_number(argv[3]).value());
} catch (const std::exception& error) {
  cordon::print_error(error.what());
  return 127;
}
