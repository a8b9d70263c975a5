#include "support/process.h"

#include <poll.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <csignal>
#include <ostream>

#include "base/error.h"
#include "base/files.h"
#include "support/disk.h"
#include "support/hosts.h"
#include "support/test_environment.h"

namespace cordon::test {
namespace {

// Multiplies every timeout, for emulated machines. Read before any TestEnvironment clears the environment
// variables.
const char* const kTimeoutScaleText = getenv("CORDON_TEST_TIMEOUT_FACTOR");
const int kTimeoutScale =
    static_cast<int>(parse_number(kTimeoutScaleText != nullptr ? kTimeoutScaleText : "").value_or(1));

struct Pipe {
  Fd reader;
  Fd writer;
};

Pipe make_pipe() {
  std::array<int, 2> pipe_fds{};
  check_syscall(pipe2(pipe_fds.data(), O_CLOEXEC), "create a pipe");
  return {Fd(pipe_fds[0]), Fd(pipe_fds[1])};
}

Fd duplicate_fd(const Fd& fd) {
  return Fd(check_syscall(fcntl(fd.get(), F_DUPFD_CLOEXEC, 3), "duplicate a descriptor"));
}

Strings make_environment(const Strings& additions) {
  Strings variables = additions;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const auto name = text.substr(0, text.find('=') + 1);
    const auto replaces = [&](const std::string& addition) { return addition.starts_with(name); };
    if (std::none_of(additions.begin(), additions.end(), replaces)) variables.emplace_back(text);
  }
  return variables;
}

pid_t spawn_process(const Strings& argv, const Options& options, const std::array<Fd, 3>& streams) {
  const Strings environment = make_environment(options.env);
  const Strings wrapped_argv = options.privileged ? argv : wrap_for_current_host(argv);
  const auto raw_argv = to_c_strings(wrapped_argv);
  const auto raw_environment = to_c_strings(environment);
  const std::string working_directory = to_absolute_path(options.cwd);
  const ScopedMachine scoped_machine(options.machine);
  if (const pid_t child = check_syscall(fork(), "fork")) return child;

  setsid();
  for (int signal_number = 1; signal_number < NSIG; ++signal_number) std::signal(signal_number, SIG_DFL);
  for (int stream = 0; stream < 3; ++stream) dup2(streams[stream].get(), stream);
  close_range(3, ~0U, 0);
  if (options.terminal) ioctl(0, TIOCSCTTY, 0);
  if (options.privileged) ScopedPrivileges::keep_across_exec();
  if (options.as_root) {
    const ScopedPrivileges privileged;
    if (syscall(SYS_setresgid, 0, 0, 0) < 0 || syscall(SYS_setresuid, 0, 0, 0) < 0) _exit(126);
  }
  if (chdir(working_directory.c_str()) == 0) execvpe(raw_argv[0], raw_argv.data(), raw_environment.data());
  perror(raw_argv[0]);
  _exit(127);
}

bool wait_until_readable(const Fd& fd, std::chrono::milliseconds timeout) {
  pollfd poll_fd{fd.get(), POLLIN, 0};
  return TEMP_FAILURE_RETRY(poll(&poll_fd, 1, static_cast<int>(timeout.count()) * kTimeoutScale)) == 1;
}

}  // namespace

std::ostream& operator<<(std::ostream& stream, const Result& result) {
  static constexpr size_t kMaxPrintedBytes = 4000;
  const auto tail = [](const std::string& text) {
    return text.substr(text.size() - std::min(text.size(), kMaxPrintedBytes));
  };
  return stream << "status " << result.status << "\n--- out\n"
                << tail(result.out) << "--- err\n"
                << tail(result.err);
}

Process::Process(const Strings& argv, const Options& options) : name_(join(argv, " ")), options_(options) {
  std::array<Fd, 3> streams;
  if (options.terminal) {
    input_ = Fd(check_syscall(posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC), "open a pseudo-terminal"));
    check_syscall(unlockpt(input_.get()), "unlock a pseudo-terminal");
    resize(24, 80);
    const Fd device(
        check_syscall(ioctl(input_.get(), TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC), "open a terminal"));
    for (auto& stream : streams) stream = duplicate_fd(device);
    outputs_[0] = duplicate_fd(input_);
  } else {
    Pipe in = make_pipe(), out = make_pipe(), err = make_pipe();
    streams = {std::move(in.reader), std::move(out.writer), std::move(err.writer)};
    input_ = std::move(in.writer);
    outputs_ = {std::move(out.reader), std::move(err.reader)};
  }
  pid_ = spawn_process(argv, options, streams);
  streams = {};
  pidfd_ = Fd(check_syscall(syscall(SYS_pidfd_open, pid_, 0), "watch", name_));
  collector_ = std::thread(&Process::collect_output, this);
  send(options.input);
}

Process::~Process() {
  if (reaped_) return;
  {
    const ScopedPrivileges privileged;
    kill(-pid_, SIGKILL);
    kill(pid_, SIGKILL);
  }
  collector_.join();
  waitpid(pid_, nullptr, 0);
}

void Process::send(std::string_view bytes) {
  write_all(input_.get(), bytes);
}

void Process::send_signal(int number) {
  const ScopedPrivileges privileged;
  if (!reaped_) kill(pid_, number);
}

void Process::resize(int rows, int columns) {
  const winsize size{static_cast<unsigned short>(rows), static_cast<unsigned short>(columns), 0, 0};
  check_syscall(ioctl(input_.get(), TIOCSWINSZ, &size), "resize the terminal");
}

bool Process::wait_for_output(std::string_view text) {
  size_t match_offset = std::string::npos;
  const auto is_found_or_exited = [&] {
    const bool has_exited = !is_running();
    for (size_t stream : {0, 1}) read_available(stream);
    const std::lock_guard lock(mutex_);
    match_offset = result_.out.find(text, search_offset_);
    return has_exited || match_offset != std::string::npos;
  };
  if (!wait_until(is_found_or_exited, options_.timeout) || match_offset == std::string::npos) return false;
  search_offset_ = match_offset + text.size();
  return true;
}

Result Process::get_partial_result() {
  const std::lock_guard lock(mutex_);
  return result_;
}

bool Process::is_running() const {
  return !wait_until_readable(pidfd_, {});
}

Result Process::finish() {
  if (reaped_) return result_;
  if (!options_.terminal) input_.reset();
  if (!wait_until_readable(pidfd_, options_.timeout)) {
    const Result partial = get_partial_result();
    fail("timed out waiting for the process to exit: {}\n{}{}", name_, partial.out, partial.err);
  }
  collector_.join();
  int status = 0;
  waitpid(pid_, &status, 0);
  reaped_ = true;
  result_.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  return result_;
}

// Appends the available bytes of `outputs_[stream]` to `result_`. Returns false at EOF.
bool Process::read_available(size_t stream) {
  const std::lock_guard lock(mutex_);
  std::array<char, 1 << 16> buffer;
  while (outputs_[stream] && wait_until_readable(outputs_[stream], {})) {
    const ssize_t count = ::read(outputs_[stream].get(), buffer.data(), buffer.size());
    if (count <= 0) return false;
    (stream == 0 ? result_.out : result_.err).append(buffer.data(), count);
  }
  return true;
}

// Stops when the process exits rather than at EOF, because a descendant may keep the streams open
// indefinitely.
void Process::collect_output() {
  std::array<pollfd, 3> poll_fds{
      {{outputs_[0].get(), POLLIN}, {outputs_[1].get(), POLLIN}, {pidfd_.get(), POLLIN}}};
  while (poll_fds[2].revents == 0) {
    poll(poll_fds.data(), poll_fds.size(), -1);
    for (size_t stream : {0, 1}) {
      if (!read_available(stream)) poll_fds[stream].fd = -1;
    }
  }
}

Strings make_native_argv(const std::string& script) {
  return {"bash", "-c", script};
}

Strings make_sandboxed_argv(const std::string& script, const Strings& flags) {
  Strings argv = {kCordon, "run"};
  argv.insert(argv.end(), flags.begin(), flags.end());
  argv.insert(argv.end(), {"-c", script});
  return argv;
}

Result run_program(const Strings& argv, const Options& options) {
  return Process(argv, options).finish();
}

Result run_native(const std::string& script, const Options& options) {
  return run_program(make_native_argv(script), options);
}

Result run_sandboxed(const std::string& script, const Strings& flags, const Options& options) {
  return run_program(make_sandboxed_argv(script, flags), options);
}

Result run_cordon(const Strings& arguments, const Options& options) {
  Strings argv = arguments;
  argv.insert(argv.begin(), kCordon);
  return run_program(argv, options);
}

std::string run_setup(const std::string& script, const Options& options) {
  const Result result = run_native("set -e\n" + script, options);
  if (result.status != 0) fail("setup script failed: {}\n{}{}", script, result.out, result.err);
  return result.out;
}

bool wait_until(const std::function<bool()>& condition, std::chrono::seconds timeout) {
  const auto deadline = std::chrono::steady_clock::now() + timeout * kTimeoutScale;
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  return true;
}

std::vector<pid_t> list_other_processes() {
  std::vector<pid_t> pids;
  for (const auto& entry : list_directory("/proc")) {
    const auto pid = static_cast<pid_t>(parse_number(entry.name).value_or(0));
    if (pid <= 1 || pid == getpid()) continue;
    const Fd pidfd(syscall(SYS_pidfd_open, pid, 0));
    if (pidfd && !wait_until_readable(pidfd, {})) pids.push_back(pid);
  }
  return pids;
}

}  // namespace cordon::test
