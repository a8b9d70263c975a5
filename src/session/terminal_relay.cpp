#include "session/terminal_relay.h"

#include "base/error.h"
#include "base/files.h"
#include "base/pipe.h"
#include "base/spawn.h"

namespace cordon {
namespace {

using RelayBuffer = std::array<char, 65536>;

// A read from a background process group would stop this process with SIGTTIN, even if the command needs no
// input.
bool may_read_terminal() {
  const pid_t foreground = tcgetpgrp(STDIN_FILENO);
  return foreground < 0 || foreground == getpgrp();
}

// Without a reader on `pipe`, a background server would be killed by SIGPIPE at its next log line.
void drain_in_background(const Fd& pipe) {
  if (fork() != 0) return;
  setsid();
  dup2(pipe.get(), STDIN_FILENO);
  close(STDOUT_FILENO);
  close(STDERR_FILENO);
  close_fds_except({});
  RelayBuffer buffer;
  for (const int chdir_result = chdir("/");
       chdir_result == 0 && read(STDIN_FILENO, buffer.data(), buffer.size()) > 0;)
    continue;
  _exit(0);
}

}  // namespace

TerminalRelay::TerminalRelay() {
  if (isatty(STDIN_FILENO) != 0) {
    Pipe pipe;
    command_fds_[0] = std::move(pipe.reader);
    input_ = std::move(pipe.writer);
    fcntl(input_.get(), F_SETFL, O_NONBLOCK);
    streams_[0] = command_fds_[0].get();
  }
  // One pipe for both stdout and stderr preserves their ordering.
  for (const int stream_fd : {STDOUT_FILENO, STDERR_FILENO}) {
    if (isatty(stream_fd) == 0) continue;
    if (!output_) {
      Pipe pipe;
      output_ = std::move(pipe.reader);
      command_fds_[1] = std::move(pipe.writer);
    }
    streams_.at(stream_fd) = command_fds_[1].get();
    terminal_fd_ = stream_fd;
  }
}

void TerminalRelay::watch(Poller& poller) {
  if (!pending_input_.empty()) {
    poller.watch(input_.get(), POLLOUT, [this](short /*revents*/) { write_input(); });
  } else if (input_ && may_read_terminal()) {
    poller.watch_readable(STDIN_FILENO, [this] { read_input(); });
  }
  poller.watch_readable(output_.get(), [this] { forward_output(); });
}

void TerminalRelay::read_input() {
  RelayBuffer buffer;
  const ssize_t count = read(STDIN_FILENO, buffer.data(), buffer.size());
  if (count > 0) {
    pending_input_.assign(buffer.data(), count);
  } else if (count == 0 || errno != EAGAIN) {
    close_input();
  }
}

void TerminalRelay::write_input() {
  const ssize_t count = write(input_.get(), pending_input_.data(), pending_input_.size());
  if (count > 0) {
    pending_input_.erase(0, count);
  } else if (count == 0 || errno != EAGAIN) {
    close_input();
  }
}

void TerminalRelay::close_input() {
  pending_input_.clear();
  input_.reset();
}

void TerminalRelay::forward_output() {
  RelayBuffer buffer;
  const ssize_t count = read(output_.get(), buffer.data(), buffer.size());
  if (count <= 0 || !write_all(terminal_fd_, {buffer.data(), static_cast<size_t>(count)})) output_.reset();
}

void TerminalRelay::drain_output() {
  // Enough to read a pipe of the maximum unprivileged size, plus EOF.
  constexpr int kMaxDrainReads = 17;
  close_input();
  for (int count = 0; count < kMaxDrainReads && output_; ++count) {
    Poller poller;
    watch(poller);
    if (!poller.wait_and_dispatch(0)) break;
  }
  if (output_) drain_in_background(output_);
}

}  // namespace cordon
