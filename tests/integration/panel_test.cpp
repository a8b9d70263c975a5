// Tests `cordon panel` by sending keystrokes through tmux.

#include "base/format.h"
#include "support/hosts.h"
#include "support/settings_files.h"
#include "support/testing.h"

namespace cordon::test {
namespace {

using ::testing::ElementsAre;

const std::string kAutoAllowKey = "sandbox.autoAllowBashIfSandboxed";
const std::string kAllowUnsandboxedKey = "sandbox.allowUnsandboxedCommands";

// An 80x24 terminal with a dedicated tmux server.
class TmuxTerminal {
 public:
  explicit TmuxTerminal(const Strings& argv = {kCordon, "panel"}) {
    static int instance_count = 0;
    tmux_ = format_text("tmux -f /dev/null -S /tmp/tmux.{} ", ++instance_count);
    std::string command;
    for (const std::string& word : argv) command += quote_shell_word(word) + " ";
    run_setup(tmux_ + "new-session -d -x 80 -y 24 " +
              quote_shell_word(command + "; echo ended $?; exec cat"));
  }
  ~TmuxTerminal() { run_native(tmux_ + "kill-server"); }

  void send_keys(const std::string& keys) { run_setup(tmux_ + "send-keys " + keys); }
  void resize(int rows, int columns) {
    run_setup(tmux_ + format_text("resize-window -y {} -x {}", rows, columns));
  }
  std::string capture_screen(const std::string& flags = "") {
    return run_setup(tmux_ + "capture-pane -p " + flags);
  }

  ::testing::AssertionResult wait_for_text(const std::string& text) {
    if (wait_until([&] { return capture_screen().contains(text); })) return ::testing::AssertionSuccess();
    return ::testing::AssertionFailure() << capture_screen();
  }

 private:
  std::string tmux_;
};

TEST(Panel, SavesBothChoicesAndKeepsTheRestOfTheFile) {
  write_text(kLocalFile, "{\n  // Mine.\n  \"model\": \"m\"\n}\n");
  TmuxTerminal terminal;
  ASSERT_TRUE(terminal.wait_for_text("> (*) Auto-allow"));
  terminal.send_keys("Down Enter");
  ASSERT_TRUE(terminal.wait_for_text("> (*) Regular permissions"));
  EXPECT_EQ(get_check_decision("make"), "ask confined");

  terminal.send_keys("Right Down Enter");
  ASSERT_TRUE(terminal.wait_for_text("> (*) Strict sandbox"));
  terminal.send_keys("q");
  ASSERT_TRUE(terminal.wait_for_text("ended 0"));
  EXPECT_THAT(get_effective_values(kAllowUnsandboxedKey), ElementsAre("false"));
  EXPECT_THAT(read_text(kLocalFile), StartsWith("{\n  // Mine.\n  \"model\": \"m\""));
}

TEST(Panel, AChoiceIsTrustedButTheRestOfTheFileIsNot) {
  write_text(kUserFile, make_settings_json(kAutoAllowKey, "false"));
  write_text(kLocalFile, make_settings_json("sandbox.network.allowedDomains", R"(["a.test"])"));
  TmuxTerminal terminal;
  ASSERT_TRUE(terminal.wait_for_text("(*) Regular permissions"));
  terminal.send_keys("Up Enter");
  ASSERT_TRUE(terminal.wait_for_text("(*) Auto-allow"));
  EXPECT_THAT(get_effective_values(kAutoAllowKey), ElementsAre("true"));
  EXPECT_THAT(get_effective_values("sandbox.network.allowedDomains"), IsEmpty());
}

TEST(Panel, AManagedValueIsLocked) {
  write_text_as_admin(kManagedFile, make_settings_json(kAllowUnsandboxedKey, "false"));
  TmuxTerminal terminal;
  ASSERT_TRUE(terminal.wait_for_text("[Mode]"));
  terminal.send_keys("Tab Up Enter");
  ASSERT_TRUE(terminal.wait_for_text("Not saved"));
  EXPECT_TRUE(terminal.wait_for_text("(*) Strict sandbox  [locked]"));
  EXPECT_TRUE(terminal.wait_for_text("Locked by managed settings (" + kManagedFile + ":1)"));
  EXPECT_FALSE(path_exists(kLocalFile));
}

TEST(Panel, TwoWritersLoseNothing) {
  for (int round = 0; round < 3; ++round) {
    write_text(kLocalFile, "");
    std::array<Process, 2> panels{Process({kCordon, "panel"}, {.terminal = true}),
                                  Process({kCordon, "panel"}, {.terminal = true})};
    for (Process& panel : panels) ASSERT_TRUE(panel.wait_for_output("Auto-allow"));
    // The file is edited while both panels are open, and is large enough for their saves to overlap.
    const std::string prefix = R"({"notes": ")" + std::string(1 << 20, 'a') + '"';
    write_text(kLocalFile, prefix + "}");
    panels[0].send("j\nq");
    panels[1].send("lj\nq");
    for (Process& panel : panels) ASSERT_THAT(panel.finish(), Succeeds());
    EXPECT_THAT(get_effective_values(kAutoAllowKey), ElementsAre("false"));
    EXPECT_THAT(get_effective_values(kAllowUnsandboxedKey), ElementsAre("false"));
    EXPECT_TRUE(read_text(kLocalFile).starts_with(prefix));
  }
}

TEST(Panel, DoesNotOverwriteAnInvalidFileOrASymlink) {
  TmuxTerminal terminal;
  ASSERT_TRUE(terminal.wait_for_text("[Mode]"));
  write_text(kLocalFile, "{,");
  terminal.send_keys("Down Enter");
  ASSERT_TRUE(terminal.wait_for_text("not valid JSON"));
  EXPECT_EQ(read_text(kLocalFile), "{,");

  write_text(kUserFile, "{}");
  run_setup("ln -sf " + kUserFile + " " + kLocalFile);
  terminal.send_keys("Enter");
  ASSERT_TRUE(terminal.wait_for_text("cannot save"));
  EXPECT_EQ(read_text(kUserFile), "{}");
}

TEST(Panel, ConfigScrollsAndFollowsAResize) {
  write_text(kUserFile, make_settings_json("sandbox.filesystem.denyRead", R"(["/a\u001b[31m"])"));
  TmuxTerminal terminal;
  ASSERT_TRUE(terminal.wait_for_text("[Mode]"));
  terminal.send_keys("Right Right");
  ASSERT_TRUE(terminal.wait_for_text("/a\\x1b[31m  (user, " + kUserFile + ":1)"));
  for (const auto& [rows, columns] : {std::pair{1, 1}, {10, 40}}) terminal.resize(rows, columns);
  ASSERT_TRUE(terminal.wait_for_text("\n" + std::string(40, '-') + "\nq: quit"));
  EXPECT_THAT(terminal.capture_screen(), Not(HasSubstr("Files read")));
  terminal.send_keys("End");
  EXPECT_TRUE(terminal.wait_for_text("Files read"));
  terminal.resize(50, 120);
  EXPECT_TRUE(terminal.wait_for_text("sandbox.enabled = true"));
}

TEST(Panel, HonoursNoColor) {
  for (const std::string value : {"", "1"}) {
    TmuxTerminal terminal({"env", "NO_COLOR=" + value, kCordon, "panel"});
    ASSERT_TRUE(terminal.wait_for_text("[Mode]"));
    terminal.send_keys("Left");
    ASSERT_TRUE(terminal.wait_for_text("ok       Launch"));
    EXPECT_EQ(terminal.capture_screen("-e").contains("\x1b[32m"), value.empty());
  }
}

TEST(Panel, OpensOnDependenciesWhereNoSandboxStarts) {
  TmuxTerminal terminal(wrap_for_unsupported_host({kCordon, "panel"}));
  ASSERT_TRUE(terminal.wait_for_text("problem  Launch"));
  terminal.send_keys("Right Down Enter");
  EXPECT_TRUE(terminal.wait_for_text("(*) Regular permissions"));
}

TEST(Panel, NeedsATerminal) {
  EXPECT_THAT(run_cordon({"panel"}), AllOf(ExitsWith(125), OutputContains("needs a terminal")));
}

}  // namespace
}  // namespace cordon::test
