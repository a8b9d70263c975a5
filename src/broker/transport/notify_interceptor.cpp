// Receives trapped syscalls as seccomp user notifications.
#include <poll.h>
#include <sys/ioctl.h>

#include <algorithm>

#include "base/error.h"
#include "broker/transport/interceptor.h"

namespace cordon::broker {
namespace {

// Since Linux 6.6: the calling thread and the broker wake each other on the same CPU.
constexpr unsigned long kSetListenerFlags = SECCOMP_IOW(4, uint64_t);
constexpr unsigned long kSynchronousWakeUp = 1;

class NotifyInterceptor : public SyscallInterceptor {
 public:
  explicit NotifyInterceptor(Fd listener) : listener_(std::move(listener)) {
    // Failure on an older kernel only costs speed.
    ioctl(listener_.get(), kSetListenerFlags, kSynchronousWakeUp);
  }

  std::optional<seccomp_notif> receive_syscall() override {
    for (;;) {
      seccomp_notif notification{};
      if (ioctl(listener_.get(), SECCOMP_IOCTL_NOTIF_RECV, &notification) == 0) return notification;
      if (errno != ENOENT && errno != EINTR) fail_errno("receive a seccomp notification");
      pollfd poll_fd{listener_.get(), POLLIN, 0};
      if (poll(&poll_fd, 1, 0) > 0 && (poll_fd.revents & POLLHUP) != 0) return std::nullopt;
    }
  }

  // Does not use SECCOMP_ADDFD_FLAG_SEND, which would resume the calling thread before the broker has closed
  // its own fd.
  ErrnoOr<int> inject_fd(const Syscall& call, const Fd& file, int fd_number, bool closes_on_exec) override {
    const seccomp_notif_addfd request{
        call.id, fd_number < 0 ? 0 : uint32_t{SECCOMP_ADDFD_FLAG_SETFD}, static_cast<uint32_t>(file.get()),
        static_cast<uint32_t>(std::max(fd_number, 0)), closes_on_exec ? uint32_t{O_CLOEXEC} : 0};
    const int injected_fd = ioctl(listener_.get(), SECCOMP_IOCTL_NOTIF_ADDFD, &request);
    if (injected_fd < 0) return Errno(errno);
    return injected_fd;
  }

  bool is_waiting(const Syscall& call) override {
    return ioctl(listener_.get(), SECCOMP_IOCTL_NOTIF_ID_VALID, &call.id) == 0;
  }

  void send_reply(const Syscall& call, Reply reply) override {
    inject_reply_fd(call, reply);
    seccomp_notif_resp response{call.id, reply.result.value_or(0), -reply.result.error_or(0), 0};
    if (reply.kind == Reply::Kind::proceed) response.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
    // Unless it was killed, the calling thread would block forever. Init terminates the sandbox when the
    // broker exits.
    if (TEMP_FAILURE_RETRY(ioctl(listener_.get(), SECCOMP_IOCTL_NOTIF_SEND, &response)) != 0 &&
        errno != ENOENT && errno != EINPROGRESS)
      _exit(kSandboxErrorStatus);
  }

 private:
  Fd listener_;
};

}  // namespace

std::unique_ptr<SyscallInterceptor> make_notify_interceptor(Fd listener) {
  return std::make_unique<NotifyInterceptor>(std::move(listener));
}

}  // namespace cordon::broker
