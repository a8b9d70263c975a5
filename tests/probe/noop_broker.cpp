// usage: noop_broker PROGRAM ARG...
// Runs PROGRAM with its create, link and unlink syscalls trapped, and continues each one unchecked. No broker
// based on seccomp user notification can be faster, so the benchmarks use this program as the lower bound.
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace {

int install_notify_filter() {
  const sock_filter trap = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF);
  std::vector<sock_filter> code{BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr))};
  for (const uint32_t number :
       {SYS_unlink, SYS_unlinkat, SYS_link, SYS_rename, SYS_mkdir, SYS_mkdirat, SYS_utimensat}) {
    code.insert(code.end(), {BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1), trap});
  }
  code.insert(code.end(), {BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_openat, 0, 3),
                           BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, args[2])),
                           BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, O_CREAT, 0, 1), trap,
                           BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)});
  const sock_fprog program{static_cast<uint16_t>(code.size()), code.data()};
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  constexpr unsigned kFlags = SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV |
                              SECCOMP_FILTER_FLAG_SPEC_ALLOW;
  return static_cast<int>(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, kFlags, &program));
}

[[noreturn]] void continue_all_syscalls(int listener) {
  constexpr unsigned long kSynchronousWakeUp = 1;
  ioctl(listener, SECCOMP_IOW(4, uint64_t), kSynchronousWakeUp);
  for (;;) {
    seccomp_notif call{};
    if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &call) != 0) continue;
    seccomp_notif_resp response{call.id, 0, 0, SECCOMP_USER_NOTIF_FLAG_CONTINUE};
    ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &response);
  }
}

}  // namespace

int main(int argc, char** argv) {
  const int listener = install_notify_filter();
  if (argc < 2 || listener < 0) return 2;
  const pid_t broker_pid = fork();
  if (broker_pid == 0) continue_all_syscalls(listener);
  const pid_t command_pid = broker_pid < 0 ? -1 : fork();
  if (command_pid == 0) _exit(execvp(argv[1], argv + 1));
  int status = 1;
  if (command_pid > 0) waitpid(command_pid, &status, 0);
  if (broker_pid > 0) kill(broker_pid, SIGKILL);
  return status == 0 ? 0 : 1;
}
