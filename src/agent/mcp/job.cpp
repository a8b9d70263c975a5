#include "agent/mcp/job.h"

#include <algorithm>
#include <array>

#include "agent/mcp/plain_command.h"
#include "base/error.h"
#include "base/format.h"
#include "base/paths.h"
#include "base/pipe.h"
#include "supervisor/command_log.h"

namespace cordon::mcp {
namespace {

constexpr size_t kReadSize = 64 << 10;
constexpr int kMaxFinalReads = 16;

}  // namespace

Job::Job(const BashArguments& arguments, const SandboxOptions& sandbox_options)
    : line_(arguments.call.line, arguments.call.directory == sandbox_options.settings.directories.working
                                     ? ""
                                     : arguments.call.directory),
      settings_(sandbox_options.settings),
      report_(sandbox_options.settings, {arguments.call.line}, sandbox_options.advice) {
  const Fd output = open_pipe();
  SessionRequest request{.arguments = make_bash_arguments(line_.script()),
                         .environment = from_c_strings(environ),
                         .streams = {line_.input_fd(), output.get(), output.get()},
                         .limits = sandbox_options.limits,
                         .can_prompt = sandbox_options.can_prompt,
                         .umask = get_current_umask(),
                         .command_line = arguments.call.line};
  const std::string& directory = arguments.call.directory;
  Fd null_fd;
  // Bypasses bash only if the directory is accessible: only the shell wrapper can report a deleted directory
  // and recover from it.
  if (auto plain = parse_plain_command(arguments.call.line, directory, request.environment);
      plain && is_within(directory, sandbox_options.settings.directories.working) &&
      access(directory.c_str(), X_OK) == 0) {
    null_fd = Fd(check_syscall(open("/dev/null", O_RDONLY | O_CLOEXEC), "open", "/dev/null"));
    request.arguments = std::move(plain->arguments);
    request.environment = std::move(plain->environment);
    request.working_directory = directory;
    request.streams[0] = null_fd.get();
  }
  confined_.emplace(sandbox_options.session.start_command(request));
  set_deadline(arguments.timeout);
}

Job::Job(const BashArguments& arguments, const HostLaunch& launch) : line_(arguments.call.line, "") {
  unconfined_.emplace(launch, line_, arguments.call.directory, open_pipe().get());
  report_.add_notice("the command ran outside the sandbox");
  set_deadline(arguments.timeout);
}

Fd Job::open_pipe() {
  Pipe pipe;
  pipe_ = std::move(pipe.reader);
  fcntl(pipe_.get(), F_SETFL, O_NONBLOCK);
  return std::move(pipe.writer);
}

void Job::set_deadline(std::optional<Milliseconds> timeout) {
  if (!timeout) return;
  timeout_ = *timeout;
  deadline_ = Clock::now() + timeout_;
}

void Job::watch(Poller& poller) {
  poller.watch_readable(pipe_.get(), [this] { read_output(); });
  if (confined_) poller.watch_readable(confined_->fd(), [this] { handle_session_event(confined_.value()); });
  if (unconfined_) poller.watch_readable(unconfined_->fd(), [this] { finish(unconfined_.value().wait()); });
}

void Job::stop_if_timed_out() {
  if (Clock::now() < deadline_) return;
  stop(format_text("timed out after {} ms and was killed; set a longer timeout, or run_in_background",
                   timeout_.count()));
}

bool Job::read_output() {
  std::array<char, kReadSize> buffer;
  const ssize_t size = read(pipe_.get(), buffer.data(), buffer.size());
  if (size == 0) pipe_.reset();
  if (size > 0) output_.append_bytes({buffer.data(), static_cast<size_t>(size)});
  return size > 0;
}

void Job::handle_session_event(SessionCommand& command) {
  try {
    result_ = command.receive_event(
        report_, [this](const std::optional<AccessPrompt>& access_prompt) { prompt_ = access_prompt; });
  } catch (const Error& error) {
    report_.add_error(error.what());
    return finish(kSandboxErrorStatus);
  }
  if (!result_) return;
  prompt_.reset();
  confined_.reset();
  deadline_ = Clock::time_point::max();
  if (!stop_cause_.empty() || format_update_prompt().empty()) answer_update_prompt(false);
}

void Job::answer_update_prompt(bool is_accepted) {
  std::optional<CommandResult> result = std::exchange(result_, std::nullopt);
  if (!result) return;
  if (is_accepted) install_approved_updates(settings_.value(), *result, report_);
  finish(result->finish(report_));
}

void Job::finish(int status) {
  // The command's last bytes are in the pipe by now, but a background process may write indefinitely, so the
  // reads are bounded.
  for (int read_count = 0; read_count < kMaxFinalReads && pipe_ && read_output(); ++read_count) continue;
  status_ = status;
  deadline_ = Clock::time_point::max();
  prompt_.reset();
  confined_.reset();
  unconfined_.reset();
}

void Job::stop(std::string cause) {
  if (has_ended() || !stop_cause_.empty()) return;
  stop_cause_ = std::move(cause);
  deadline_ = Clock::time_point::max();
  if (confined_) confined_->stop();
  if (unconfined_) unconfined_->stop();
  if (!confined_ && !unconfined_) answer_update_prompt(false);
}

void Job::answer_prompt(const AccessPrompt& prompt, PromptAnswer answer) {
  if (!confined_ || prompt_ != prompt) return;
  confined_->send_answer(prompt, answer);
  prompt_.reset();
}

Json Job::take_result(Strings messages) {
  if (!stop_cause_.empty()) {
    messages.push_back(stop_cause_);
  } else if (status_ && *status_ != 0) {
    messages.push_back(format_text("exit status {}", *status_));
  }
  Strings report = report_.format_lines(has_ended() && has_failed());
  for (const std::string& line : report) {
    if (!std::ranges::contains(reported_lines_, line)) messages.push_back(line);
  }
  reported_lines_ = std::move(report);
  return build_tool_result(output_.take_text(has_ended()), messages, has_ended() && has_failed());
}

}  // namespace cordon::mcp
