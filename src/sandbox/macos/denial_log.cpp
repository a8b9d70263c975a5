#include "sandbox/macos/denial_log.h"

#include <poll.h>
#include <sys/wait.h>

#include <array>
#include <csignal>

#include "base/format.h"
#include "base/line_splitter.h"
#include "base/macos/sandbox_processes.h"
#include "base/pipe.h"
#include "sandbox/macos/seatbelt/violations.h"

namespace cordon {

DenialLog::DenialLog(const Policy& policy, std::string sandbox_tag)
    : policy_(policy), filesystem_(policy), sandbox_tag_(std::move(sandbox_tag)) {
  const Strings arguments{get_system_program_path("log"),
                          "stream",
                          "--style",
                          "ndjson",
                          "--predicate",
                          format_text("processID == 0 AND eventMessage ENDSWITH \"{}\"", sandbox_tag_)};
  Pipe pipe;
  reader_pid_ = check_syscall(fork(), "fork the system log reader");
  if (reader_pid_ == 0) {
    dup2(pipe.writer.get(), STDOUT_FILENO);
    execve(arguments[0].c_str(), to_c_strings(arguments).data(), to_c_strings({}).data());
    _exit(kSandboxErrorStatus);
  }
  log_pipe_ = std::move(pipe.reader);
}

DenialLog::~DenialLog() {
  kill(reader_pid_, SIGKILL);
  TEMP_FAILURE_RETRY(waitpid(reader_pid_, nullptr, 0));
}

std::vector<Denial> DenialLog::take_denials(std::chrono::milliseconds timeout) {
  using namespace std::chrono;
  const auto deadline = steady_clock::now() + timeout;
  std::vector<Denial> denials;
  const auto parse_log_line = [&](const std::string& line) {
    try {
      if (auto denial = seatbelt::parse_logged_denial(line, sandbox_tag_, policy_, filesystem_))
        denials.push_back(std::move(*denial));
    } catch (const Error&) {
      return;  // A denial whose path cannot be examined is not reported.
    }
  };
  do {
    pollfd poll_fd{log_pipe_.get(), POLLIN, 0};
    const auto remaining_ms = std::max<long>(ceil<milliseconds>(deadline - steady_clock::now()).count(), 0);
    if (!log_pipe_ || TEMP_FAILURE_RETRY(poll(&poll_fd, 1, static_cast<int>(remaining_ms))) <= 0) break;
    std::array<char, 65536> buffer;
    const ssize_t count = read(log_pipe_.get(), buffer.data(), buffer.size());
    if (count <= 0) log_pipe_.reset();
    split_lines({buffer.data(), static_cast<size_t>(std::max<ssize_t>(count, 0))}, partial_line_,
                buffer.size(), parse_log_line);
  } while (steady_clock::now() < deadline);
  return denials;
}

}  // namespace cordon
