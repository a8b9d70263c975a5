// In an interactive shell on a real pseudo-terminal, a sandboxed command behaves like an unsandboxed one.
// Every test runs both with and without cordon.
#include <csignal>

#include "base/format.h"
#include "support/comparisons.h"
#include "support/hosts.h"

namespace cordon::test {
namespace {

class Terminal : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override { ASSERT_TRUE(wait_for_shell_prompt()); }

  // Passes `script` in a file, so that the terminal's echo is never mistaken for the script's output.
  void start_script(const std::string& script, const std::string& rest_of_line = "") {
    write_text("script", script);
    shell_.send(GetParam() + "bash script" + rest_of_line + "\n");
  }

  testing::AssertionResult wait_for_text(const std::string& text) {
    if (shell_.wait_for_output(text)) return testing::AssertionSuccess();
    return testing::AssertionFailure() << "no " << text << " in\n"
                                       << escape_unprintable(shell_.get_partial_result().out);
  }

  testing::AssertionResult wait_for_shell_prompt(int status = 0) {
    return wait_for_text(format_text("[status {}]", status));
  }

  // Waits until the process called `name` is stopped, or is not, according to `expect_stopped`. Returns false
  // on timeout.
  static bool wait_for_process_state(const std::string& name, bool expect_stopped) {
    const bool is_traced = !host_has_listener() && !GetParam().empty();
    return wait_until([&] {
      const std::string state = run_native("ps -o state= -C " + name).out;
      // For a traced process that job control has stopped, ps shows state "t" instead of "T".
      return !state.empty() && state.starts_with(is_traced ? "t" : "T") == expect_stopped;
    });
  }

  Process shell_{{"bash", "--norc", "--noediting", "-i"}, {.env = {"PS1=[status $?]"}, .terminal = true}};
};

TEST_P(Terminal, TheCommandHasTheTerminal) {
  start_script(
      "test -t 0 -a -t 1 -a -t 2 && test -c $(tty) && echo by-name > $(tty) && echo ask > /dev/tty\n"
      "read answer < /dev/tty; echo got-$answer > /dev/stderr");
  ASSERT_TRUE(wait_for_text("by-name\r\nask"));
  shell_.send("yes\n");
  EXPECT_TRUE(wait_for_text("got-yes"));
  EXPECT_TRUE(wait_for_shell_prompt());
}

TEST_P(Terminal, CtrlCEndsTheCommand) {
  start_script("exec sleep 1000");
  ASSERT_TRUE(wait_for_process_state("sleep", false));
  shell_.send("\x03");
  EXPECT_TRUE(wait_for_shell_prompt(130));
}

TEST_P(Terminal, CtrlCArrivesOnceAndMayBeHandled) {
  start_script(
      "n=0; trap 'echo caught-$((++n))' INT; echo ready; until read -t 0.05 line; do :; done; echo "
      "total-$n.");
  ASSERT_TRUE(wait_for_text("ready"));
  shell_.send("\x03");
  ASSERT_TRUE(wait_for_text("caught-1"));
  shell_.send("\n");
  EXPECT_TRUE(wait_for_text("total-1."));
  EXPECT_TRUE(wait_for_shell_prompt());
}

TEST_P(Terminal, CtrlCStopsAScriptThatLoopsOverCommands) {
  write_text("loop", "for i in 1 2; do " + GetParam() + "sleep 1000; done");
  shell_.send("bash loop\n");
  ASSERT_TRUE(wait_for_process_state("sleep", false));
  shell_.send("\x03");
  EXPECT_TRUE(wait_for_shell_prompt(130));
}

TEST_P(Terminal, CtrlZStopsTheCommandAndFgResumesIt) {
  start_script("exec sed -u s/in/out/");
  for (int round = 0; round < 2; ++round) {
    ASSERT_TRUE(wait_for_process_state("sed", false));
    shell_.send("in\n");
    ASSERT_TRUE(wait_for_text("out"));
    shell_.send("\x1a");
    ASSERT_TRUE(wait_for_shell_prompt(128 + SIGTSTP));
    ASSERT_TRUE(wait_for_process_state("sed", true));
    shell_.send("fg\n");
  }
  ASSERT_TRUE(wait_for_process_state("sed", false));
  shell_.send("\x04");
  EXPECT_TRUE(wait_for_shell_prompt());
}

TEST_P(Terminal, ABackgroundCommandStopsWhenItReadsAndLeavesTheKeysToTheShell) {
  start_script("exec sed -u s/in/out/", " &");
  ASSERT_TRUE(wait_for_process_state("sed", true));
  shell_.send("until jobs | grep -q Stopped; do sleep 0.01; done; echo $((6 * 7)); fg\n");
  ASSERT_TRUE(wait_for_text("42"));
  ASSERT_TRUE(wait_for_process_state("sed", false));
  shell_.send("in\n");
  EXPECT_TRUE(wait_for_text("out"));
}

TEST_P(Terminal, APagerBesideTheCommandKeepsTheKeyboard) {
  write_text("pager", "read first; echo ready; read key < /dev/tty; echo got-$key; touch done");
  start_script("echo first; until test -e done; do sleep 0.01; done", " | bash pager");
  ASSERT_TRUE(wait_for_text("ready"));
  shell_.send("q\n");
  EXPECT_TRUE(wait_for_text("got-q"));
  EXPECT_TRUE(wait_for_shell_prompt());
}

TEST_P(Terminal, AResizeReachesTheCommand) {
  start_script("trap 'stty size' WINCH; stty size; while :; do sleep 0.01; done");
  ASSERT_TRUE(wait_for_text("24 80"));
  shell_.resize(50, 132);
  EXPECT_TRUE(wait_for_text("50 132"));
}

TEST_P(Terminal, AnEditorSurvivesSuspensionResizingAndCtrlCAndSaves) {
  write_text("note", "first-line\n");
  start_script("exec vim.tiny -u NONE -i NONE -N note");
  ASSERT_TRUE(wait_for_text("first-line"));
  shell_.send("\x1a");
  ASSERT_TRUE(wait_for_shell_prompt(128 + SIGTSTP));
  shell_.send("fg\n");
  ASSERT_TRUE(wait_for_text("first-line"));
  shell_.resize(40, 123);
  ASSERT_TRUE(wait_for_text("first-line"));
  shell_.send("\x03");
  ASSERT_TRUE(wait_for_text("to exit Vim"));
  shell_.send(":set columns?\r");
  ASSERT_TRUE(wait_for_text("columns=123"));
  shell_.send(":a\rsecond\r.\r:wq\r");
  ASSERT_TRUE(wait_for_shell_prompt());
  EXPECT_EQ(read_text("note"), "first-line\nsecond\n");
}

TEST_P(Terminal, AnInteractiveShellInsideHasJobControl) {
  start_script("PS1='[inner $?]' exec bash --norc --noediting -i");
  ASSERT_TRUE(wait_for_text("[inner 0]"));
  shell_.send("sleep 1000\n");
  ASSERT_TRUE(wait_for_process_state("sleep", false));
  shell_.send("\x1a");
  ASSERT_TRUE(wait_for_text("[inner 148]"));
  shell_.send("kill -9 %1; disown -a; exit 3\n");
  EXPECT_TRUE(wait_for_shell_prompt(3));
  EXPECT_THAT(shell_.get_partial_result(),
              Not(AnyOf(OutputContains("no job control"), OutputContains("cannot set terminal"))));
}

TEST_P(Terminal, ACallingScriptGetsTheTerminalBack) {
  write_text("caller", GetParam() + "true; echo ready; read key; echo got-$key");
  shell_.send("bash caller\n");
  ASSERT_TRUE(wait_for_text("ready"));
  shell_.send("k\n");
  EXPECT_TRUE(wait_for_text("got-k"));
}

TEST_P(Terminal, TheCommandCanOpenTerminalsOfItsOwn) {
  start_script("script -qec 'test -t 0 && echo nested-$((1 + 1))' /dev/null");
  EXPECT_TRUE(wait_for_text("nested-2"));
  EXPECT_TRUE(wait_for_shell_prompt());
}

TEST_P(Terminal, AHangUpEndsTheCommand) {
  start_script("exec sleep 1000");
  ASSERT_TRUE(wait_for_process_state("sleep", false));
  shell_.send_signal(SIGHUP);
  EXPECT_TRUE(wait_until([] { return list_other_processes().empty(); }));
}

INSTANTIATE_TEST_SUITE_P(, Terminal, testing::Values("", "cordon run -- "),
                         [](const auto& test) { return test.param.empty() ? "Native" : "Confined"; });

}  // namespace
}  // namespace cordon::test
