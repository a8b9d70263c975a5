#include "prompt/confirmation.h"

#include <poll.h>
#include <termios.h>

#include <array>

#include "base/files.h"

namespace cordon {

std::optional<bool> confirm_on_terminal(const Strings& lines, int cancel_fd) {
  // An agent that runs cordon through pipes has a controlling terminal too, and draws its own UI on it.
  if (isatty(STDERR_FILENO) == 0) return std::nullopt;
  const Fd terminal(open("/dev/tty", O_RDWR | O_CLOEXEC));
  if (!terminal || tcgetpgrp(terminal.get()) != getpgrp()) return std::nullopt;

  // Reset the terminal: an earlier command may have enabled concealed text or another character set.
  std::string text = "\x0f\x1b(B\x1b[0m\x1b[?7h";
  for (const std::string& line : lines)
    text += escape_unprintable(line) + (&line == &lines.back() ? " [y/N] " : "\n");
  // Discard type-ahead, which must not count as an answer.
  tcflush(terminal.get(), TCIFLUSH);
  if (!write_all(terminal.get(), text)) return std::nullopt;

  std::string answer;
  for (char c = 0; c != '\n' && c != '\r'; answer += c) {
    std::array<pollfd, 2> poll_fds{{{terminal.get(), POLLIN, 0}, {cancel_fd, POLLIN, 0}}};
    TEMP_FAILURE_RETRY(poll(poll_fds.data(), poll_fds.size(), -1));
    if (poll_fds[1].revents != 0 || TEMP_FAILURE_RETRY(read(terminal.get(), &c, 1)) != 1) {
      write_all(terminal.get(), "\n");
      return false;
    }
  }
  return equals_ignoring_case(trim(answer), "y") || equals_ignoring_case(trim(answer), "yes");
}

}  // namespace cordon
