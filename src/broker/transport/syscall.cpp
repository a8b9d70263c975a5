#include "broker/transport/syscall.h"

#include <poll.h>
#include <sys/eventfd.h>

#include <csignal>
#include <thread>

#include "base/error.h"
#include "base/file_state.h"
#include "broker/transport/interceptor.h"

namespace cordon::broker {
namespace {

constexpr int kInterruptSignal = SIGUSR1;
constexpr int kSignalPollMilliseconds = 20;

struct BlockingOperation {
  Fd done_event{eventfd(0, EFD_CLOEXEC)};
  Reply reply = Reply::success();
  std::thread worker;
};

// Once its syscall has been received, a thread is woken only by fatal signals, so the broker polls for other
// pending signals on its behalf.
void monitor_blocking_operation(const Syscall& call, BlockingOperation& blocking_operation) {
  ErrnoOr<void> uninterrupted;
  for (;;) {
    std::array<pollfd, 2> poll_fds{
        {{blocking_operation.done_event.get(), POLLIN, 0}, {call.caller->pidfd(), POLLIN, 0}}};
    poll(poll_fds.data(), uninterrupted ? 2 : 1, uninterrupted ? kSignalPollMilliseconds : 1);
    if (poll_fds[0].revents != 0) break;
    if (uninterrupted) uninterrupted = call.check_interruption();
    if (!uninterrupted) pthread_kill(blocking_operation.worker.native_handle(), kInterruptSignal);
  }
  blocking_operation.worker.join();
  if (has_errno(blocking_operation.reply.result, EINTR) && !uninterrupted)
    blocking_operation.reply = uninterrupted;
  call.send_reply(std::move(blocking_operation.reply));
}

}  // namespace

Reply Reply::from_file(Fd file, uint64_t flags) {
  Reply reply = success();
  reply.file = std::move(file);
  reply.closes_on_exec = (flags & O_CLOEXEC) != 0;
  return reply;
}

Reply reopen_file(const Fd& file, uint64_t flags) {
  Fd opened(open(get_proc_fd_path(file).c_str(),
                 static_cast<int>(flags & ~(O_NOFOLLOW | O_CREAT)) | O_NOCTTY | O_CLOEXEC));
  if (!opened) return Errno(errno);
  return Reply::from_file(std::move(opened), flags);
}

Reply reopen_file(const ErrnoOr<Fd>& file, uint64_t flags) {
  RETURN_IF_ERROR(file);
  return reopen_file(*file, flags);
}

void init_interrupt_signal() {
  struct sigaction action{};
  action.sa_handler = [](int) {};
  check_syscall(sigaction(kInterruptSignal, &action, nullptr), "install the SIGUSR1 handler");
  sigset_t blocked;
  sigfillset(&blocked);
  check_syscall(sigprocmask(SIG_SETMASK, &blocked, nullptr), "block signals");
}

bool Syscall::is_waiting() const {
  return interceptor->is_waiting(*this);
}

ErrnoOr<void> Syscall::check_interruption(uint64_t signals) const try {
  if (!is_waiting()) return Errno(EINTR);
  return caller->check_pending_signals(signals);
} catch (const Error&) {
  return Errno(EINTR);
}

ErrnoOr<int> Syscall::inject_fd(const Fd& file, int fd_number, bool closes_on_exec) const {
  return interceptor->inject_fd(*this, file, fd_number, closes_on_exec);
}

void Syscall::send_reply(Reply reply) const {
  if (reply.kind != Reply::Kind::deferred) interceptor->send_reply(*this, std::move(reply));
}

Reply Syscall::run_async(std::function<Reply()> callback) const {
  const auto blocking_operation = std::make_shared<BlockingOperation>();
  check_syscall(blocking_operation->done_event.get(), "create an eventfd for a blocking syscall");
  blocking_operation->worker = std::thread([blocking_operation, work = std::move(callback)] {
    sigset_t interrupt_set;
    sigemptyset(&interrupt_set);
    sigaddset(&interrupt_set, kInterruptSignal);
    pthread_sigmask(SIG_UNBLOCK, &interrupt_set, nullptr);
    blocking_operation->reply = work();
    eventfd_write(blocking_operation->done_event.get(), 1);
  });
  try {
    std::thread([blocking_operation, call = *this] {
      monitor_blocking_operation(call, *blocking_operation);
    }).detach();
  } catch (const std::system_error&) {
    blocking_operation->worker.detach();
    throw;
  }
  return Reply::deferred();
}

}  // namespace cordon::broker
