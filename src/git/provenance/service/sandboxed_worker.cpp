#include "git/provenance/service/sandboxed_worker.h"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <csignal>

#include "base/error.h"
#include "base/file_state.h"
#include "base/files.h"
#include "base/linux/landlock.h"
#include "base/linux/minimal_root_fs.h"
#include "base/linux/syscall_allowlist.h"
#include "base/paths.h"
#include "base/spawn.h"

namespace cordon::provenance {
namespace {

constexpr unsigned kRequestTimeoutSeconds = 20;
constexpr rlim_t kMaxWorkerMemoryBytes = 2UL << 30;
constexpr size_t kMaxWorkerMessageSize = 256 << 20;
constexpr size_t kMaxFailureTextSize = 500;
constexpr const char* kGenericOperation = "reading git objects";

constexpr std::string_view kWorkerSyscalls =
    "recvfrom alarm setitimer read pread64 write lseek close fstat newfstatat statx access faccessat "
    "faccessat2 getdents64 "
    "brk mmap mremap munmap madvise futex getrandom getpid getuid geteuid clock_gettime gettimeofday "
    "exit_group";

void restrict_with_landlock(const Fd& directory, const Strings& readable_paths) {
  using namespace landlock;
  const Ruleset rules(kAllWriteRights | kExecute | kReadFile | kReadDirectory);
  for (const std::string& path : readable_paths) {
    if (const Fd readable_directory = open_no_symlinks(directory.get(), path, O_PATH | O_DIRECTORY))
      rules.allow(readable_directory.get(), kReadFile | kReadDirectory);
  }
  rules.enforce();
  check_syscall(fchdir(directory.get()), "chdir to the git directory");
}

void restrict_with_mounts(const Fd& directory, const Strings& readable_paths) {
  const std::string directory_path = read_symlink(get_proc_fd_path(directory)).value_or("");
  const MinimalRootFs root;
  // Only a mount in the current mount namespace can be cloned, so reopen the directory by path.
  const Fd reopened = open_no_symlinks(AT_FDCWD, directory_path, O_PATH | O_DIRECTORY);
  if (!is_same_file(directory, reopened)) fail("the git directory {} was moved or replaced", directory_path);
  for (const std::string& path : readable_paths) {
    if (const Fd readable_directory = open_no_symlinks(reopened.get(), path, O_PATH | O_DIRECTORY))
      root.bind_mount(readable_directory, normalize_path(join_path(directory_path, path)));
  }
  root.enter();
  check_syscall(chdir(directory_path.c_str()), "chdir to the git directory");
}

void confine_worker(const Fd& directory, const Strings& readable_paths, int socket_fd) {
  check_syscall(prctl(PR_SET_PDEATHSIG, SIGKILL), "set PR_SET_PDEATHSIG");
  check_syscall(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), "set no_new_privs");
  const rlimit memory_limit{kMaxWorkerMemoryBytes, kMaxWorkerMemoryBytes};
  setrlimit(RLIMIT_DATA, &memory_limit);  // Fails only if the limit is already lower.
  landlock::get_abi_version() > 0 ? restrict_with_landlock(directory, readable_paths)
                                  : restrict_with_mounts(directory, readable_paths);
  close_fds_except({socket_fd});

  SyscallAllowlist(kWorkerSyscalls).enforce();
}

// A message can be larger than a `Channel` allows, so it is sent over a stream socket, after its size.
void read_exactly(const Fd& socket_fd, void* buffer, size_t size) {
  if (size > 0 && recv(socket_fd.get(), buffer, size, MSG_WAITALL) != static_cast<ssize_t>(size))
    fail("the worker process crashed or exceeded its time or memory limit");
}

template <typename Variant>
Variant receive_framed(const Fd& socket_fd) {
  size_t size = 0;
  read_exactly(socket_fd, &size, sizeof size);
  if (size > kMaxWorkerMessageSize)
    fail("a message of {} bytes exceeds the limit of {}", size, kMaxWorkerMessageSize);
  std::string bytes(size, '\0');
  read_exactly(socket_fd, bytes.data(), size);
  return Codec<Variant>::decode(bytes);
}

// Ignores write errors; the next `receive_framed` reports them.
template <typename Variant>
void send_framed(const Fd& socket_fd, const Variant& message) {
  const std::string bytes = Codec<Variant>::encode(message).bytes;
  const size_t size = bytes.size();
  write_all(socket_fd.get(), std::string(reinterpret_cast<const char*>(&size), sizeof size) + bytes);
}

std::string sanitize_failure_text(std::string_view text) {
  return escape_unprintable(text.substr(0, kMaxFailureTextSize));
}

// No exception may unwind the worker's copy of the service's stack.
[[noreturn]] void run_worker(const Fd& directory, const Strings& readable_paths, const Fd& worker_end,
                             const std::function<WorkerReply(const WorkerRequest&)>& handler) try {
  try {
    confine_worker(directory, readable_paths, worker_end.get());
    for (;; alarm(0)) {
      const auto request = receive_framed<WorkerRequest>(worker_end);
      alarm(kRequestTimeoutSeconds);
      send_framed(worker_end, handler(request));
    }
  } catch (const WorkerError& error) {
    send_framed<WorkerReply>(worker_end, error.get_failure());
  } catch (const std::exception& error) {
    send_framed<WorkerReply>(worker_end, WorkerFailure{kGenericOperation, error.what()});
  }
  _exit(1);
} catch (...) {
  _exit(1);
}

}  // namespace

SandboxedWorker::SandboxedWorker(const Fd& directory, const Strings& readable_paths,
                                 const std::function<WorkerReply(const WorkerRequest&)>& handler)
    : directory_(directory.duplicate()) {
  std::array<int, 2> socket_fds{};
  check_syscall(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, socket_fds.data()),
                "create a socket pair");
  socket_ = Fd(socket_fds[0]);
  const Fd worker_end(socket_fds[1]);
  pid_ = check_syscall(fork(), "fork the worker that reads git objects");
  if (pid_ == 0) run_worker(directory, readable_paths, worker_end, handler);
}

SandboxedWorker::~SandboxedWorker() {
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

WorkerReply SandboxedWorker::exchange_messages(const WorkerRequest& request) const try {
  if (failure_) return *failure_;
  send_framed(socket_, request);
  return receive_framed<WorkerReply>(socket_);
} catch (const Error& error) {
  return WorkerFailure{kGenericOperation, error.what()};
}

void SandboxedWorker::throw_failure(const WorkerReply& reply) const {
  const auto* failure = std::get_if<WorkerFailure>(&reply);
  failure_ = failure != nullptr ? *failure
                                : WorkerFailure{kGenericOperation, "the reply does not match the request"};
  fail("{} failed for {}: {}", sanitize_failure_text(failure_->operation),
       read_symlink(get_proc_fd_path(directory_)).value_or("a repository"),
       sanitize_failure_text(failure_->cause));
}

}  // namespace cordon::provenance
