#include "git/sanitize/linux/confined_parser.h"

#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>
#include <cstring>
#include <optional>
#include <thread>
#include <vector>

#include "base/error.h"
#include "base/linux/capabilities.h"

namespace cordon {
namespace {

constexpr unsigned kParserTimeoutSeconds = 60;
constexpr size_t kMaxParserErrorSize = 1024;
constexpr int kParserErrorStatus = 1;  // The output is an error message.
constexpr std::chrono::milliseconds kFirstRetryDelay{10};
constexpr std::chrono::milliseconds kLastRetryDelay{320};

#if defined(__x86_64__)
constexpr uint32_t kNativeArchitecture = AUDIT_ARCH_X86_64;
#else
constexpr uint32_t kNativeArchitecture = AUDIT_ARCH_AARCH64;
#endif

// The first exception calls futex through pthread_once. AddressSanitizer calls sigaltstack for each one.
constexpr auto kParserSyscalls = std::to_array<uint32_t>(
    {SYS_brk, SYS_mmap, SYS_mremap, SYS_munmap, SYS_futex, SYS_sigaltstack, SYS_exit_group});

// Memory that a child writes and that its parent reads after the child has exited: a size, then that many
// bytes.
class SharedOutput {
 public:
  explicit SharedOutput(size_t capacity)
      : capacity_(capacity),
        memory_(static_cast<char*>(mmap(nullptr, sizeof(size_t) + capacity, PROT_READ | PROT_WRITE,
                                        MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0))) {
    if (memory_ == MAP_FAILED) fail_errno("map memory for its parser");
  }
  ~SharedOutput() { munmap(memory_, sizeof(size_t) + capacity_); }
  SharedOutput(const SharedOutput&) = delete;
  SharedOutput& operator=(const SharedOutput&) = delete;

  // Stores the full size of `bytes` even if they do not fit, so that `load` rejects them.
  void store(std::string_view bytes) const {
    const size_t size = bytes.size();
    std::memcpy(memory_, &size, sizeof size);
    bytes.copy(memory_ + sizeof size, capacity_);
  }

  std::string load(size_t max_size) const {
    size_t size = 0;
    std::memcpy(&size, memory_, sizeof size);
    if (size > std::min(max_size, capacity_)) fail("its parser returned more than {} bytes", max_size);
    return {memory_ + sizeof size, size};
  }

 private:
  size_t capacity_;
  char* memory_;
};

// The filter is written by hand because the static executable does not link libseccomp.
void install_parser_filter() {
  constexpr sock_filter kDeny = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM);
  std::vector<sock_filter> code{BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, arch)),
                                BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, kNativeArchitecture, 1, 0), kDeny,
                                BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr))};
  for (const uint32_t number : kParserSyscalls) {
    code.push_back(BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1));
    code.push_back(BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW));
  }
  code.push_back(kDeny);
  const sock_fprog program{static_cast<uint16_t>(code.size()), code.data()};
  check_syscall(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program), "install its parser's seccomp filter");
}

// The seccomp filter prevents the parser from cancelling the alarm.
void start_parser_timeout() {
  sigset_t other_signals;
  sigfillset(&other_signals);
  sigdelset(&other_signals, SIGALRM);
  signal(SIGALRM, SIG_DFL);
  check_syscall(sigprocmask(SIG_SETMASK, &other_signals, nullptr), "set its parser's signal mask");
  alarm(kParserTimeoutSeconds);
}

[[noreturn]] void confine_and_parse(const std::function<std::string()>& parse, const SharedOutput& output) {
  try {
    check_syscall(close_range(0, ~0U, 0), "close its parser's fds");
    start_parser_timeout();
    drop_capabilities();
    set_no_new_privileges();
    install_parser_filter();
    output.store(parse());
    _exit(0);
  } catch (const std::exception& error) {
    output.store(std::string_view(error.what()).substr(0, kMaxParserErrorSize));
    _exit(kParserErrorStatus);
  }
}

// Returns the child's wait status, or nullopt if it cannot be forked. A SIGSTOP for all of the sandbox's
// processes also reaches the child, and must not block the caller.
std::optional<int> fork_parser_and_wait(const std::function<std::string()>& parse,
                                        const SharedOutput& output) {
  const pid_t pid = fork();
  if (pid < 0) return std::nullopt;
  if (pid == 0) confine_and_parse(parse, output);
  for (int status = 0;; kill(pid, SIGCONT)) {
    check_syscall(TEMP_FAILURE_RETRY(waitpid(pid, &status, WUNTRACED)), "wait for its parser");
    if (!WIFSTOPPED(status)) return status;
  }
}

}  // namespace

std::string run_confined_parser(const std::function<std::string()>& parse, size_t max_output_size) {
  const SharedOutput output(std::max(max_output_size, kMaxParserErrorSize));
  std::optional<int> status = fork_parser_and_wait(parse, output);
  // At a limit, the supervisor kills every process of the sandbox until it finds none. That can include the
  // parser, which starts as soon as the command is dead. A fork fails while another command holds all of the
  // user's process slots.
  for (auto delay = kFirstRetryDelay;
       (!status || status == W_EXITCODE(0, SIGKILL)) && delay <= kLastRetryDelay; delay *= 2) {
    std::this_thread::sleep_for(delay);
    status = fork_parser_and_wait(parse, output);
  }
  if (!status) fail_errno("start its parser");
  if (WIFSIGNALED(*status)) fail("its parser was terminated by signal {}", WTERMSIG(*status));
  if (status != 0) throw Error(output.load(kMaxParserErrorSize));
  return output.load(max_output_size);
}

}  // namespace cordon
