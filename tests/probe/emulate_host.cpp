// usage: emulate_host HOST[:ABI] PROGRAM ARGUMENT...
// Runs PROGRAM and its descendants with the restrictions of HOST:
// native       no restriction
// ubuntu       a new user namespace grants no capability, as under Ubuntu's AppArmor rule
// docker       the syscalls that Docker's default seccomp profile denies are denied
// wsl-mirrored another process holds the seccomp listener and continues each `bind`, as in WSL
// opens-taken  like wsl-mirrored, but the listener traps `openat2`\n  linux-5.15   no
// SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV; use with ABI 1
// no-landlock  no Landlock
// bare-5.15    linux-5.15 and no-landlock combined
// no-sandbox   docker and no-landlock combined
// wsl1         syscalls added after Linux 4.4 return ENOSYS
// With ABI, the kernel appears to support that Landlock ABI version.
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <csignal>
#include <vector>

#include "base/error.h"
#include "base/files.h"
#include "base/pipe.h"
#include "base/spawn.h"
#include "ipc/channel.h"
#include "tracing.h"

namespace cordon {
namespace {

#ifdef __aarch64__
constexpr uint32_t kArchitecture = AUDIT_ARCH_AARCH64;
#else
constexpr uint32_t kArchitecture = AUDIT_ARCH_X86_64;
#endif
constexpr uint32_t kOtherNamespaces =
    CLONE_NEWNS | CLONE_NEWCGROUP | CLONE_NEWUTS | CLONE_NEWIPC | CLONE_NEWPID | CLONE_NEWNET;
const std::vector<uint32_t> kMountSyscalls{SYS_mount,      SYS_umount2,      SYS_pivot_root, SYS_open_tree,
                                           SYS_move_mount, SYS_fsopen,       SYS_fsconfig,   SYS_fsmount,
                                           SYS_fspick,     SYS_mount_setattr};
// Docker's profile is an allowlist. This list holds the unlisted syscalls that need no capability on an
// unrestricted host.
const std::vector<uint32_t> kDeniedByDocker{SYS_unshare,
                                            SYS_setns,
                                            SYS_pidfd_getfd,
                                            SYS_kcmp,
                                            SYS_process_madvise,
                                            SYS_add_key,
                                            SYS_request_key,
                                            SYS_keyctl,
                                            SYS_bpf,
                                            SYS_perf_event_open,
                                            SYS_io_uring_setup,
                                            SYS_io_uring_enter,
                                            SYS_io_uring_register,
                                            SYS_userfaultfd,
                                            SYS_fanotify_init,
                                            SYS_get_mempolicy,
                                            SYS_set_mempolicy,
                                            SYS_mbind,
                                            SYS_migrate_pages,
                                            SYS_move_pages,
                                            SYS_syslog,
                                            SYS_quotactl,
                                            SYS_open_by_handle_at};

class Filter {
 public:
  void add_rule(const std::vector<uint32_t>& calls, uint32_t action) {
    for (const uint32_t call : calls)
      append({load_word(offsetof(seccomp_data, nr)), skip_unless(BPF_JEQ, call, 1), return_action(action)});
  }

  // Compares the low 32 bits of a syscall argument with `value`.
  struct ArgumentCondition {
    size_t argument_index;
    uint16_t comparison;
    uint32_t value;
  };

  void add_conditional_rule(uint32_t call, const std::vector<ArgumentCondition>& conditions,
                            uint32_t action) {
    auto remaining_instructions = static_cast<uint8_t>(2 * conditions.size() + 1);
    append({load_word(offsetof(seccomp_data, nr)), skip_unless(BPF_JEQ, call, remaining_instructions)});
    for (const ArgumentCondition& condition : conditions) {
      append({load_word(offsetof(seccomp_data, args) + condition.argument_index * sizeof(uint64_t)),
              skip_unless(condition.comparison, condition.value, remaining_instructions -= 2)});
    }
    append({return_action(action)});
  }

  long install(unsigned flags = 0) {
    append({return_action(SECCOMP_RET_ALLOW)});
    const sock_fprog program{static_cast<uint16_t>(code_.size()), code_.data()};
    check_syscall(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), "set no_new_privs");
    return check_syscall(
        syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW | flags, &program),
        "filter calls");
  }

 private:
  static sock_filter load_word(size_t offset) {
    return BPF_STMT(BPF_LD | BPF_W | BPF_ABS, static_cast<uint32_t>(offset));
  }
  static sock_filter return_action(uint32_t action) { return BPF_STMT(BPF_RET | BPF_K, action); }
  static sock_filter skip_unless(uint16_t comparison, uint32_t value, uint8_t skip_count) {
    return {static_cast<uint16_t>(BPF_JMP | BPF_K | comparison), 0, skip_count, value};
  }
  void append(std::initializer_list<sock_filter> instructions) { code_.insert(code_.end(), instructions); }

  std::vector<sock_filter> code_{load_word(offsetof(seccomp_data, arch)),
                                 BPF_JUMP(BPF_JMP | BPF_K | BPF_JEQ, kArchitecture, 1, 0),
                                 return_action(SECCOMP_RET_ALLOW)};
};

enum TraceReason : uint32_t { kLandlockVersionQuery = 1, kCommandStart };

// Answers Landlock ABI queries with `version`. Detaches from the sandboxed command, so that debuggers work
// inside the sandbox.
[[noreturn]] void run_tracer(long version) {
  int status = 0;
  for (pid_t task = 0; (task = waitpid(-1, &status, __WALL)) > 0;) {
    if (!WIFSTOPPED(status)) continue;
    const int event = status >> 16;
    unsigned long reason = 0;
    if (event == PTRACE_EVENT_SECCOMP) ptrace(PTRACE_GETEVENTMSG, task, 0, &reason);
    if (reason == kLandlockVersionQuery) skip_syscall(task, version);
    const bool is_group_stop = event == PTRACE_EVENT_STOP && WSTOPSIG(status) != SIGTRAP;
    ptrace(reason == kCommandStart ? PTRACE_DETACH
           : is_group_stop         ? PTRACE_LISTEN
                                   : PTRACE_CONT,
           task, 0, event == 0 ? WSTOPSIG(status) : 0);
  }
  _exit(0);
}

// Uses ptrace, because a seccomp filter cannot return a positive value and a listener would occupy the only
// one, which cordon needs. The tracer is not the program's parent, so the program keeps its PID, signals and
// exit status.
void limit_landlock_abi(long version, bool is_listener_available, Filter& filter) {
  const pid_t program = getpid();
  prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
  Pipe attached;
  if (check_syscall(fork(), "fork") == 0) {
    if (fork() != 0) _exit(0);
    setsid();
    const long options =
        PTRACE_O_TRACESECCOMP | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE;
    if (ptrace(PTRACE_SEIZE, program, 0, options) == 0) write_all(attached.writer.get(), "attached");
    close_range(0, ~0U, 0);
    run_tracer(version);
  }
  attached.writer.reset();
  if (read_all(attached.reader.get(), "the tracer's ready message").empty()) fail("cannot trace the program");
  wait(nullptr);
  filter.add_conditional_rule(SYS_landlock_create_ruleset, {{2, BPF_JSET, 1}},
                              SECCOMP_RET_TRACE | kLandlockVersionQuery);
  if (is_listener_available) {
    filter.add_conditional_rule(SYS_seccomp,
                                {{1, BPF_JSET, SECCOMP_FILTER_FLAG_NEW_LISTENER}, {2, BPF_JGT, 0}},
                                SECCOMP_RET_TRACE | kCommandStart);
  } else {
    // The broker calls PR_SET_SECUREBITS before it starts the command, which the broker must trace itself.
    filter.add_conditional_rule(SYS_prctl, {{0, BPF_JEQ, PR_SET_SECUREBITS}},
                                SECCOMP_RET_TRACE | kCommandStart);
  }
}

// Installs a seccomp listener for the syscall `call` and passes it to a holder process. The holder is not the
// program's child, and exits when the last filtered process does.
void occupy_listener(uint32_t call) {
  const auto [parent_channel, holder_channel] = Channel::make_pair();
  if (check_syscall(fork(), "fork") == 0) {
    if (fork() != 0) _exit(0);
    setsid();
    close_fds_except({holder_channel.fd()});
    close_range(0, STDERR_FILENO, 0);
    const Fd listener = std::move(holder_channel.receive().value().fds.at(0));
    for (pollfd poll_fd{listener.get(), POLLIN, 0}; poll(&poll_fd, 1, -1) > 0 && poll_fd.revents == POLLIN;) {
      seccomp_notif trapped{};
      if (ioctl(listener.get(), SECCOMP_IOCTL_NOTIF_RECV, &trapped) != 0) continue;
      seccomp_notif_resp response{trapped.id, 0, 0, SECCOMP_USER_NOTIF_FLAG_CONTINUE};
      ioctl(listener.get(), SECCOMP_IOCTL_NOTIF_SEND, &response);
    }
    _exit(0);
  }
  wait(nullptr);
  Filter filter;
  filter.add_rule({call}, SECCOMP_RET_USER_NOTIF);
  const Fd listener(filter.install(SECCOMP_FILTER_FLAG_NEW_LISTENER));
  parent_channel.send("listener", {listener.get()});
}

bool is_linux_5_15(std::string_view host) {
  return host.ends_with("-5.15");
}

void emulate_host(std::string_view host, Filter& filter) {
  const auto errno_action = [](int error) { return SECCOMP_RET_ERRNO | error; };
  if (host == "native") return;
  if (host == "wsl-mirrored") return occupy_listener(SYS_bind);
  if (host == "opens-taken") return occupy_listener(SYS_openat2);
  if (host == "wsl1")
    return filter.add_rule({SYS_landlock_create_ruleset, SYS_mount_setattr}, errno_action(ENOSYS));
  if (host == "no-landlock" || host == "bare-5.15" || host == "no-sandbox")
    filter.add_rule({SYS_landlock_create_ruleset}, errno_action(ENOSYS));
  if (is_linux_5_15(host))
    return filter.add_conditional_rule(SYS_seccomp, {{1, BPF_JSET, SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV}},
                                       errno_action(EINVAL));
  if (host == "no-landlock") return;
  if (host == "no-sandbox") host = "docker";
  if (host != "ubuntu" && host != "docker") fail("unknown host {}", host);
  const uint32_t denied_flags = host == "docker" ? kOtherNamespaces | CLONE_NEWUSER : kOtherNamespaces;
  filter.add_rule({SYS_clone3}, errno_action(ENOSYS));
  for (const uint32_t call : {SYS_clone, SYS_unshare})
    filter.add_conditional_rule(call, {{0, BPF_JSET, denied_flags}}, errno_action(EPERM));
  filter.add_rule(kMountSyscalls, errno_action(EPERM));
  if (host == "docker") filter.add_rule(kDeniedByDocker, errno_action(EPERM));
}

}  // namespace
}  // namespace cordon

int main(int argc, char** argv) {
  using namespace cordon;
  try {
    if (argc < 3) fail("usage: emulate_host HOST[:ABI] PROGRAM ARGUMENT...");
    const auto parts = split(argv[1], ':');
    Filter filter;
    emulate_host(parts.at(0), filter);
    const bool is_listener_available = parts[0] != "wsl-mirrored" && !is_linux_5_15(parts[0]);
    if (parts.size() > 1)
      limit_landlock_abi(static_cast<long>(parse_number(parts[1]).value()), is_listener_available, filter);
    filter.install();
    execvp(argv[2], argv + 2);
    fail_errno("run", argv[2]);
  } catch (const std::exception& error) {
    print_error(error.what());
    return 127;
  }
}
