#include "prompt/terminal_prompter.h"

#include <poll.h>
#include <sys/ttydefaults.h>
#include <termios.h>

#include <array>
#include <csignal>

#include "base/error.h"
#include "base/files.h"
#include "base/format.h"
#include "base/signal_source.h"
#include "base/system.h"
#include "prompt/process_tree_suspension.h"

namespace cordon {
namespace {

// Keystrokes intended for the command, and the terminal's replies to the command's queries, arrive within
// this interval.
constexpr int kInputDiscardMilliseconds = 400;
constexpr int kMaxPromptAttempts = 5;

// Resets the state that could hide or distort the prompt: an unterminated escape sequence, synchronized
// output, scroll margins, the character set, concealed text, disabled wrapping, and text below the cursor.
constexpr std::string_view kTerminalResetSequence =
    "\x18\x1b\\\x1b[?2026l\x1b"
    "7\x1b[r\x1b"
    "8\x0f\x1b(B\x1b[0m\x1b[?7h\n\x1b[J";
// Black on yellow as RGB values, since a program can redefine the palette.
constexpr std::string_view kHighlight = "\x1b[38;2;0;0;0;48;2;255;215;0m";
constexpr std::string_view kResetAttributes = "\x1b[0m";
constexpr std::string_view kHostPromptText = "Allow it? [y] for this run, [a] always, [N] no: ";
constexpr std::string_view kRequestPromptText = "Allow it? [y] this once, [N] no: ";

Fd open_terminal() {
  // An agent that runs cordon through pipes has a controlling terminal too, and draws its own UI on it.
  return isatty(STDERR_FILENO) == 0 ? Fd() : open_controlling_terminal(O_RDWR);
}

// Makes this process group the foreground group and sets canonical mode. The destructor restores both.
class TerminalPrompt {
 public:
  TerminalPrompt(int terminal_fd, int cancel_fd)
      : terminal_fd_(terminal_fd), cancel_fd_(cancel_fd), saved_group_(tcgetpgrp(terminal_fd)) {
    check_syscall(tcgetattr(terminal_fd_, &saved_modes_), "read the terminal attributes");
    check_syscall(tcsetpgrp(terminal_fd_, getpgrp()), "set the terminal's foreground process group");
    termios canonical_modes = saved_modes_;
    canonical_modes.c_iflag = (saved_modes_.c_iflag & IUTF8) | ICRNL;
    canonical_modes.c_oflag = OPOST | ONLCR;
    canonical_modes.c_lflag = ICANON | ECHO | ECHOE | ECHOK | ECHOCTL;
    canonical_modes.c_cc[VERASE] = CERASE;
    canonical_modes.c_cc[VKILL] = CKILL;
    canonical_modes.c_cc[VEOF] = CEOF;
    // A stopped command cannot handle SIGINT, so Ctrl-C ends the line and is forwarded later.
    canonical_modes.c_cc[VEOL] = CINTR;
    tcsetattr(terminal_fd_, TCSANOW, &canonical_modes);
    tcflow(terminal_fd_, TCOON);
  }
  TerminalPrompt(const TerminalPrompt&) = delete;

  ~TerminalPrompt() {
    tcsetattr(terminal_fd_, TCSANOW, &saved_modes_);
    tcsetpgrp(terminal_fd_, saved_group_);
  }

  // Returns nullopt if the command has run since `suspension` began, because it could have altered the
  // displayed prompt.
  std::optional<PromptAnswer> read_answer(const AccessPrompt& prompt,
                                          const std::optional<ProcessTreeSuspension>& suspension) {
    const bool is_request = std::holds_alternative<HttpRequestAccess>(prompt.subject);
    write_text(format_text("{}{}cordon: the command wants {}{}\n", kTerminalResetSequence, kHighlight,
                           prompt.describe_request(), kResetAttributes));
    write_text(format_text("{}{}\n", suspension ? "It is paused meanwhile. " : "",
                           is_request
                               ? "Its headers and body are not shown."
                               : "\"Always\" is saved in " + escape_unprintable(prompt.settings_file) + "."));
    while (true) {
      pollfd cancellation{cancel_fd_, POLLIN, 0};
      if (poll(&cancellation, 1, kInputDiscardMilliseconds) != 0) return PromptAnswer::unavailable;
      if (suspension && !suspension->is_intact()) return std::nullopt;
      tcflush(terminal_fd_, TCIFLUSH);
      write_text(is_request ? kRequestPromptText : kHostPromptText);
      const std::optional<std::string> line = read_line();
      if (!line || !line->ends_with('\n')) write_text("\n");
      if (!line) return PromptAnswer::unavailable;
      was_interrupted_ = line->ends_with(static_cast<char>(CINTR));
      const std::string word = to_ascii_lower(trim(*line));
      if (word.empty() || word == "n" || word == "no" || was_interrupted_) return PromptAnswer::no;
      const bool is_always = !is_request && (word == "a" || word == "always");
      if (!is_always && word != "y" && word != "yes") continue;
      if (!suspension || suspension->is_intact())
        return is_always ? PromptAnswer::always : PromptAnswer::this_run;
      write_text("cordon: the answer was discarded because the command ran during the prompt\n");
      return std::nullopt;
    }
  }

  void write_text(std::string_view text) const { write_all(terminal_fd_, text); }

  // Returns the process group that a Ctrl-C was intended for, or 0.
  pid_t interrupted_group() const { return was_interrupted_ ? saved_group_ : 0; }

 private:
  std::optional<std::string> read_line() const {
    std::array<pollfd, 2> poll_fds{{{terminal_fd_, POLLIN, 0}, {cancel_fd_, POLLIN, 0}}};
    if (poll(poll_fds.data(), poll_fds.size(), -1) < 0 || poll_fds[1].revents != 0) return std::nullopt;
    std::array<char, 4096> line{};  // The kernel's maximum line length in canonical mode.
    const ssize_t size = read(terminal_fd_, line.data(), line.size());
    return size < 0 ? std::nullopt : std::optional(std::string(line.data(), size));
  }

  int terminal_fd_;
  int cancel_fd_;
  pid_t saved_group_;
  termios saved_modes_{};
  bool was_interrupted_ = false;
};

}  // namespace

bool TerminalPrompter::is_available() const {
  return open_terminal() &&
         (!proc_ || root_pid_ != ProcessTree::kWholeSandbox || is_sandbox_procfs(proc_.get()));
}

PromptAnswer TerminalPrompter::request_approval(const AccessPrompt& prompt, int cancel_fd) {
  if (!is_available()) return PromptAnswer::unavailable;
  const Fd terminal = open_terminal();
  for (int attempt = 0; attempt < kMaxPromptAttempts; ++attempt) {
    // A background job must not take the terminal from the user's shell.
    if (tcgetpgrp(terminal.get()) != getpgrp() && !(proc_ && is_sandbox_in_foreground(proc_, root_pid_)))
      return PromptAnswer::unavailable;
    std::optional<ProcessTreeSuspension> suspension;
    if (proc_) suspension.emplace(proc_, root_pid_);
    TerminalPrompt terminal_prompt(terminal.get(), cancel_fd);
    const std::optional<PromptAnswer> answer = terminal_prompt.read_answer(prompt, suspension);
    // A command that does not share this terminal receives Ctrl-C only as a signal that cordon forwards.
    if (const pid_t group = terminal_prompt.interrupted_group(); group > 0) {
      proc_ ? static_cast<void>(killpg(group, SIGINT)) : SignalSource::inject_signal(SIGINT);
    }
    if (answer) return *answer;
  }
  fail("the command resumed during each of {} prompt attempts", kMaxPromptAttempts);
}

}  // namespace cordon
