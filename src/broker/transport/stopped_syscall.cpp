#include "broker/transport/stopped_syscall.h"

#include <linux/audit.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <tuple>

#include "ipc/channel.h"

namespace cordon::broker {
namespace {

// No other thread uses the bytes just below a thread's stack pointer, even on Go's small stacks.
using ScratchBuffer = std::array<char, 128>;

constexpr int kSyscallStop = SIGTRAP | 0x80;

struct SyscallNumbers {
  long socketpair, recvmsg, dup3, close, getpid;
};
constexpr SyscallNumbers kNativeSyscalls{SYS_socketpair, SYS_recvmsg, SYS_dup3, SYS_close, SYS_getpid};
constexpr SyscallNumbers kI386Syscalls{360, 372, 330, 6, 20};

// A msghdr and its single control message, in the calling thread's word size.
template <typename Word>
struct RightsMessage {
  std::array<Word, 4> name_and_iov{};
  Word control;
  Word control_size = sizeof(Word) + 3 * sizeof(int);
  Word flags = 0;
  Word rights_size = 0;
  int level = 0;
  int type = 0;
  int descriptor = -1;
};

template <typename Word>
ErrnoOr<int> receive_fd_in_tracee(const CallingThread& caller, uint64_t scratch_address,
                                  const std::function<ErrnoOr<int>()>& receive) {
  RightsMessage<Word> rights_message{
      .control = static_cast<Word>(scratch_address + offsetof(RightsMessage<Word>, rights_size))};
  if (!caller.write_memory(scratch_address, &rights_message, sizeof rights_message)) return Errno(EFAULT);
  RETURN_IF_ERROR(receive());
  if (!caller.read_memory(scratch_address, &rights_message, sizeof rights_message)) return Errno(EFAULT);
  if (rights_message.descriptor < 0) return Errno(EMFILE);
  return rights_message.descriptor;
}

// The filter traps a close of `kStagedFileFd`, and a socket created by transfer_fd may have that number.
bool is_stopped_at_close(pid_t thread) {
  __ptrace_syscall_info call{};
  if (ptrace(PTRACE_GET_SYSCALL_INFO, thread, sizeof call, &call) <= 0) return false;
  const SyscallNumbers& syscalls = (call.arch & __AUDIT_ARCH_64BIT) == 0 ? kI386Syscalls : kNativeSyscalls;
  return std::cmp_equal(call.seccomp.nr, syscalls.close);
}

}  // namespace

StoppedSyscall::StoppedSyscall(pid_t thread, uint32_t architecture, int number, bool is_signalled,
                               StopWaiter wait_for_stop)
    : thread_(thread),
      architecture_(architecture),
      number_(number),
      is_32_bit_((architecture & __AUDIT_ARCH_64BIT) == 0),
      is_signalled_(is_signalled),
      is_entering_(!is_signalled),
      registers_(thread, is_32_bit_),
      wait_for_stop_(std::move(wait_for_stop)) {}

seccomp_notif StoppedSyscall::to_notification(uint64_t id) const {
  seccomp_notif notification{
      .id = id, .pid = static_cast<uint32_t>(thread_), .data = {number_, architecture_}};
  std::ranges::copy(registers_.get_arguments(), notification.data.args);
  return notification;
}

bool StoppedSyscall::run_to_next_stop() {
  for (long signal = 0; !is_terminated_;) {
    ptrace(PTRACE_SYSCALL, thread_, nullptr, std::exchange(signal, 0));
    const std::optional<int> status = wait_for_stop_(thread_);
    is_terminated_ = !status;
    if (is_terminated_) break;
    const int event = *status >> 16;
    if (WSTOPSIG(*status) == kSyscallStop) return true;
    if (event == PTRACE_EVENT_STOP) {
      must_stop_again_ = true;
    } else if (event == 0 && WSTOPSIG(*status) == SIGSTOP) {
      signal = SIGSTOP;
    } else if (event != PTRACE_EVENT_SECCOMP || !is_stopped_at_close(thread_)) {
      // The thread's code was modified concurrently, and the syscall that it is about to make is not the
      // broker's.
      syscall(SYS_tkill, thread_, SIGKILL);
      is_terminated_ = true;
    }
  }
  return false;
}

ErrnoOr<int> StoppedSyscall::run_syscall(long number, const Registers::Arguments& arguments) {
  if (is_terminated_) return Errno(ESRCH);
  if (!saved_signal_mask_) {
    uint64_t all_signals = UINT64_MAX;
    ptrace(PTRACE_GETSIGMASK, thread_, sizeof all_signals, &saved_signal_mask_.emplace());
    ptrace(PTRACE_SETSIGMASK, thread_, sizeof all_signals, &all_signals);
  }
  if (std::exchange(is_entering_, false)) {
    registers_.replace_syscall(number, arguments);
  } else {
    registers_.start_syscall(number, arguments);
    run_to_next_stop();
  }
  if (!run_to_next_stop()) return Errno(ESRCH);
  const auto result = static_cast<int>(Registers(thread_, is_32_bit_).get_result());
  if (result < 0) return Errno(-result);
  return result;
}

ErrnoOr<int> StoppedSyscall::transfer_fd(const CallingThread& caller, const Fd& file,
                                         uint64_t scratch_address, bool closes_on_exec) {
  const SyscallNumbers& syscalls = is_32_bit_ ? kI386Syscalls : kNativeSyscalls;
  RETURN_IF_ERROR(run_syscall(syscalls.socketpair,
                              {AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, scratch_address}));
  std::array<uint32_t, 2> ends{};
  if (!caller.read_memory(scratch_address, ends.data(), sizeof ends)) return Errno(EFAULT);
  const bool is_sent = Channel(caller.duplicate_thread_socket(static_cast<int>(ends[0])).value_or(Fd()))
                           .send({"file"}, {file.get()});
  // The received fd reuses this number, which was the lowest free one.
  std::ignore = run_syscall(syscalls.close, {ends[0]});
  const auto receive = [&] {
    return run_syscall(syscalls.recvmsg,
                       {ends[1], scratch_address, closes_on_exec ? uint64_t{MSG_CMSG_CLOEXEC} : 0});
  };
  const ErrnoOr<int> fd_number = !is_sent ? Errno(EMFILE)
                                 : is_32_bit_
                                     ? receive_fd_in_tracee<uint32_t>(caller, scratch_address, receive)
                                     : receive_fd_in_tracee<uint64_t>(caller, scratch_address, receive);
  std::ignore = run_syscall(syscalls.close, {ends[1]});
  return fd_number;
}

ErrnoOr<int> StoppedSyscall::inject_fd(const CallingThread& caller, const Fd& file, int fd_number,
                                       bool closes_on_exec) {
  ScratchBuffer saved;
  const uint64_t scratch_address = registers_.get_stack_pointer() - saved.size();
  ptrace(PTRACE_PEEKDATA, thread_, scratch_address, nullptr);  // Unlike the read below, this grows the stack.
  ErrnoOr<int> result = Errno(EFAULT);
  if (caller.read_memory(scratch_address, saved.data(), saved.size())) {
    result = transfer_fd(caller, file, scratch_address, closes_on_exec);
    if (!is_terminated_) std::ignore = caller.write_memory(scratch_address, saved.data(), saved.size());
  }
  if (result && fd_number >= 0 && fd_number != *result) {
    const SyscallNumbers& syscalls = is_32_bit_ ? kI386Syscalls : kNativeSyscalls;
    const auto received_fd = static_cast<uint64_t>(*result);
    result = run_syscall(syscalls.dup3, {received_fd, static_cast<uint64_t>(fd_number),
                                         closes_on_exec ? uint64_t{O_CLOEXEC} : 0});
    std::ignore = run_syscall(syscalls.close, {received_fd});
  }
  return result;
}

void StoppedSyscall::resume_with_reply(const Reply& reply) {
  if (has_errno(reply.result, CallingThread::kRestartOrInterrupt)) {
    // The kernel restarts only a syscall that has run, and only during signal delivery.
    std::ignore =
        run_syscall((is_32_bit_ ? kI386Syscalls : kNativeSyscalls).getpid, registers_.get_arguments());
    must_stop_again_ = true;
  }
  if (is_terminated_) return;
  const long result = reply.result ? *reply.result : -reply.result.error();
  if (reply.kind != Reply::Kind::proceed) {
    is_entering_ ? registers_.skip_syscall(result) : registers_.finish_syscall(number_, result);
  } else if (is_signalled_) {
    registers_.finish_syscall(number_, -ENOSYS);
  } else if (!is_entering_) {
    registers_.start_syscall(number_, registers_.get_arguments());
  }
  if (saved_signal_mask_)
    ptrace(PTRACE_SETSIGMASK, thread_, sizeof *saved_signal_mask_, &*saved_signal_mask_);
  if (must_stop_again_) ptrace(PTRACE_INTERRUPT, thread_, nullptr, nullptr);
  ptrace(PTRACE_CONT, thread_, nullptr, nullptr);
}

}  // namespace cordon::broker
