// Receives trapped syscalls as ptrace stops. The broker traces every thread of the command.
#include <sys/ptrace.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <deque>
#include <map>
#include <mutex>

#include "base/error.h"
#include "broker/transport/interceptor.h"
#include "broker/transport/stopped_syscall.h"
#include "seccomp/continue_rules.h"
#include "seccomp/trap_conditions.h"

namespace cordon::broker {
namespace {

constexpr int kSeccompSignalCode = 1;  // SYS_SECCOMP

struct WaitEvent {
  pid_t thread;
  int status;

  int ptrace_event() const { return status >> 16; }
  // An exec also terminates the previous thread group leader, without a wait status.
  bool ends_thread() const { return !WIFSTOPPED(status) || ptrace_event() == PTRACE_EVENT_EXEC; }
};

class PtraceInterceptor : public SyscallInterceptor {
 public:
  std::optional<seccomp_notif> receive_syscall() override;

  ErrnoOr<int> inject_fd(const Syscall& call, const Fd& file, int fd_number, bool closes_on_exec) override {
    StoppedSyscall* stopped = find_stopped_syscall(call);
    if (stopped == nullptr) return Errno(ESRCH);
    return stopped->inject_fd(*call.caller, file, fd_number, closes_on_exec);
  }

  bool is_waiting(const Syscall& call) override { return find_stopped_syscall(call) != nullptr; }
  void send_reply(const Syscall& call, Reply reply) override;

 private:
  StoppedSyscall* find_stopped_syscall(const Syscall& call) {
    const std::lock_guard lock(mutex_);
    const auto found = stopped_syscalls_.find(call.id);
    return found == stopped_syscalls_.end() ? nullptr : &found->second;
  }

  void send_queued_replies();
  std::optional<WaitEvent> wait_for_event();
  std::optional<int> wait_for_thread_stop(pid_t thread);
  std::optional<StoppedSyscall> to_stopped_syscall(const WaitEvent& event);
  void remove_thread(pid_t thread);

  pid_t tracer_tid_ = gettid();  // The kernel accepts ptrace requests only from this thread.
  std::deque<WaitEvent> backlog_;
  uint32_t syscall_count_ = 0;
  std::mutex mutex_;
  // Keyed by syscall ID: the TID in the upper 32 bits, a counter in the lower.
  std::map<uint64_t, StoppedSyscall> stopped_syscalls_;
  std::vector<std::pair<Syscall, Reply>> queued_replies_;
};

uint64_t get_first_syscall_id(pid_t thread) {
  return static_cast<uint64_t>(thread) << 32;
}

void PtraceInterceptor::remove_thread(pid_t thread) {
  const std::lock_guard lock(mutex_);
  stopped_syscalls_.erase(stopped_syscalls_.lower_bound(get_first_syscall_id(thread)),
                          stopped_syscalls_.lower_bound(get_first_syscall_id(thread + 1)));
}

// Waiting for `thread` alone could block forever: a thread group leader's exit is reported only after the
// other threads are reaped.
std::optional<int> PtraceInterceptor::wait_for_thread_stop(pid_t thread) {
  for (WaitEvent event{}; (event.thread = waitpid(-1, &event.status, __WALL)) > 0;) {
    if (event.thread == thread && !event.ends_thread()) return event.status;
    // An earlier stop with this TID belonged to another thread, and must not resume the current thread.
    if (event.ends_thread())
      std::erase_if(backlog_, [&](const WaitEvent& queued_event) {
        return queued_event.thread == event.thread && WIFSTOPPED(queued_event.status);
      });
    backlog_.push_back(event);
    if (event.thread == thread) break;  // Its StoppedSyscall is in use, and is removed later.
    if (event.ends_thread()) remove_thread(event.thread);
  }
  return std::nullopt;
}

void PtraceInterceptor::send_queued_replies() {
  std::unique_lock lock(mutex_);
  auto replies = std::exchange(queued_replies_, {});
  lock.unlock();
  for (auto& [call, reply] : replies) send_reply(call, std::move(reply));
}

std::optional<WaitEvent> PtraceInterceptor::wait_for_event() {
  sigset_t sigchld_set{};
  sigaddset(&sigchld_set, SIGCHLD);
  for (WaitEvent event{};; sigwaitinfo(&sigchld_set, nullptr)) {
    send_queued_replies();
    if (!backlog_.empty()) {
      event = backlog_.front();
      backlog_.pop_front();
      return event;
    }
    event.thread = waitpid(-1, &event.status, __WALL | WNOHANG);
    if (event.thread > 0) return event;
    if (event.thread < 0 && errno == ECHILD) return std::nullopt;
    check_syscall(event.thread, "wait for a traced thread");
  }
}

// A seccomp filter installed by the command can cause either kind of stop, with any SECCOMP_RET_DATA value.
std::optional<StoppedSyscall> PtraceInterceptor::to_stopped_syscall(const WaitEvent& event) {
  const auto wait_for_stop = [this](pid_t thread) { return wait_for_thread_stop(thread); };
  if (event.ptrace_event() == PTRACE_EVENT_SECCOMP) {
    __ptrace_syscall_info syscall_info{};
    ptrace(PTRACE_GET_SYSCALL_INFO, event.thread, sizeof syscall_info, &syscall_info);
    // An invalid syscall number gets ENOSYS, as it would without a tracer.
    const int syscall_number =
        syscall_info.seccomp.ret_data == kTrapMarker ? static_cast<int>(syscall_info.seccomp.nr) : -1;
    return StoppedSyscall(event.thread, syscall_info.arch, syscall_number, false, wait_for_stop);
  }
  siginfo_t signal{};
  if (event.ptrace_event() != 0 || WSTOPSIG(event.status) != SIGSYS ||
      ptrace(PTRACE_GETSIGINFO, event.thread, nullptr, &signal) != 0 ||
      signal.si_code != kSeccompSignalCode || signal.si_errno != kTrapMarker) {
    return std::nullopt;
  }
  const int index = find_trapped_syscall_index(signal.si_arch, signal.si_syscall);
  if (index < 0 || !is_trapped_by_sigsys(kTrappedSyscalls.at(index).operation)) return std::nullopt;
  return StoppedSyscall(event.thread, signal.si_arch, signal.si_syscall, true, wait_for_stop);
}

// Resumes the thread as if it were not traced.
void resume_transparently(const WaitEvent& event) {
  // Regardless of `event`, a syscall in a seccomp stop has not been checked yet. Its own event is still
  // pending.
  __ptrace_syscall_info syscall_info{};
  if (ptrace(PTRACE_GET_SYSCALL_INFO, event.thread, sizeof syscall_info, &syscall_info) <= 0 ||
      syscall_info.op == PTRACE_SYSCALL_INFO_SECCOMP)
    return;
  const long signal = WSTOPSIG(event.status);
  const bool is_group_stop = event.ptrace_event() == PTRACE_EVENT_STOP && signal != SIGTRAP;
  ptrace(is_group_stop ? PTRACE_LISTEN : PTRACE_CONT, event.thread, nullptr,
         event.ptrace_event() == 0 ? signal : 0);
}

std::optional<seccomp_notif> PtraceInterceptor::receive_syscall() {
  while (const std::optional<WaitEvent> event = wait_for_event()) {
    if (event->ends_thread()) remove_thread(event->thread);
    if (!WIFSTOPPED(event->status)) continue;
    std::optional<StoppedSyscall> call = to_stopped_syscall(*event);
    if (!call) {
      resume_transparently(*event);
      continue;
    }
    const seccomp_notif notification =
        call->to_notification(get_first_syscall_id(event->thread) | ++syscall_count_);
    const int index = find_trapped_syscall_index(notification.data.arch, notification.data.nr);
    if (index < 0 || !is_trapped_in_ptrace_mode(kTrappedSyscalls.at(index).operation)) {
      call->resume_with_reply(Errno(ENOSYS));
    } else if (notification.data.args[5] == kProbeArgument) {
      call->resume_with_reply(Errno(kProbeError));
    } else {
      const std::lock_guard lock(mutex_);
      stopped_syscalls_.emplace(notification.id, std::move(*call));
      return notification;
    }
  }
  return std::nullopt;
}

void PtraceInterceptor::send_reply(const Syscall& call, Reply reply) {
  if (gettid() != tracer_tid_) {
    const std::lock_guard lock(mutex_);
    queued_replies_.emplace_back(call, std::move(reply));
    tgkill(getpid(), tracer_tid_, SIGCHLD);
    return;
  }
  StoppedSyscall* stopped = find_stopped_syscall(call);
  if (stopped == nullptr) return;
  inject_reply_fd(call, reply);
  stopped->resume_with_reply(reply);
  remove_thread(static_cast<pid_t>(call.id >> 32));
}

}  // namespace

std::unique_ptr<SyscallInterceptor> make_ptrace_interceptor() {
  return std::make_unique<PtraceInterceptor>();
}

}  // namespace cordon::broker
