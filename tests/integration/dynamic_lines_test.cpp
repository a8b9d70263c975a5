// Deny and ask rules applied to command lines whose programs depend on shell expansions.
#include "support/mcp_client.h"
#include "support/mcp_matchers.h"
#include "support/settings_files.h"
#include "support/testing.h"

namespace cordon::test {
namespace {

class DynamicLines : public testing::Test {
 protected:
  DynamicLines() {
    write_text(kUserFile, make_settings_json("permissions.deny",
                                             R"j(["Bash(sudo *)", "Bash(git push *)", "Bash(rm -rf *)"])j"));
  }
};

TEST_F(DynamicLines, OrdinaryLinesRunConfinedWithoutAPrompt) {
  for (const char* line : {
           "$JAVA_HOME/bin/java -version",
           "PY=python3; $PY -V",
           "$TMPDIR/t",
           R"sh(n=$(grep -n main f | cut -d: -f1); sed -n "$((n-5))p" f)sh",
           R"sh(bash "$t")sh",
           R"sh(for t in tests/*; do echo "$t"; bash "$t" | tail -1; done)sh",
           "time (make)",
           "$CC -o a a.c && ./a",
           "${CXX:-g++} a.cpp",
           "PY=$(command -v python3); echo '{}' | $PY -m json.tool",
           "$(go env GOPATH)/bin/lint ./...",
           "$PY sudoku.py && git status",
           R"sh(for f in build/test_*; do "$f"; done)sh",
           R"sh(for f in *.c; do cc "$f" -o "${f%.c}" && "./${f%.c}"; done)sh",
           R"sh(cmd=(make -j4); "${cmd[@]}")sh",
           R"sh(retry() { "$@" || "$@"; }; retry make test)sh",
           R"sh(eval "$(pyenv init -)"; echo ready)sh",
           R"sh(source "$ENV_FILE" && make)sh",
           "source <(kubectl completion bash)",
           "bash <<'E'\nmake\necho done\nE",
           "timeout $LIMIT make",
           "echo $((COUNT + 1)); let i++",
           "echo ${!name} build.sh",
           "find . -name '*.c' | xargs -I{} sh -c 'wc -l {}'",
           R"sh(while read -r t; do echo "$t"; "$t"; done < list)sh",
           "zsh -c 'print a'",
       }) {
    EXPECT_EQ(get_check_decision(line), "allow confined") << line;
  }
  EXPECT_THAT(run_cordon({"bash", "-c", "E=printenv; $E CORDON_SANDBOX"}), Prints("1\n"));
}

TEST_F(DynamicLines, LinesThatCouldRunADeniedCommandAreNotAllowed) {
  for (const char* line : {
           "S=sudo; $S id",
           "S=s'u'd\\o; $S id",
           "S=SUDO; ${S,,} id",
           "S=xsudox; S=${S#x}; ${S%x} id",
           "S=sxdo; ${S/x/u} id",
           "a=su; b=do; $a$b id",
           "a=su; b=do; c=$a$b; $c id",
           "S=su; S+=do; $S id",
           "a=su; export S=${a}do; $S id",
           "a=su; : ${S:=${a}do}; $S id",
           "a=su; f() { \"$@\"; }; f ${a}do id",
           "a=su; for S in ${a}do; do $S id; done",
           "a=su; read S <<< ${a}do; $S id",
           "a=su; timeout $T ${a}do id",
           "a=su; eval \"${a}do id\"",
           "a=su; t=-c; bash $t \"${a}do id\"",
           "printf -v S 's%so' ud; $S id",
           "${X:-sudo} id",
           "su${X}do id",
           "$'su\\x64o' id",
           "/usr/bin/sud? id",
           "{su,}do id",
           "$(echo odus | rev) id",
           "$DIR/sudo id",
           "time (sudo id)",
           "echo c3Vkbw== | base64 -d | sh",
           "S=sh; echo c3Vkbw== | base64 -d | $S",
           "echo c3Vkbw== | base64 -d | xargs env",
           "echo ${!x}; echo c3Vkbw== | base64 -d | sh",
           "source <(echo c3Vkbw== | base64 -d)",
           "eval \"$(base64 -d <<< c3Vkbw==)\"",
           "bash <<'E'\nsudo id\nE",
           "x='a[$(sudo id)]'; echo $((x))",
           "env -S 'sudo id'",
           "alias s=sudo\ns id",
           "$GIT push",
           "R=rm; $R -rf build",
       }) {
    EXPECT_THAT(get_check_decision(line), AnyOf("ask confined", "deny")) << line;
  }
  EXPECT_EQ(get_check_decision("$RUN id", {}, {.env = {"RUN=/usr/bin/sudo"}}), "ask confined");
  EXPECT_EQ(get_check_decision("$RUN id", {}, {.env = {"RUN=nice"}}), "allow confined");
  write_text(kUserFile, "");
  EXPECT_EQ(get_check_decision("a=su; b=do; $a$b id"), "allow confined");
}

TEST_F(DynamicLines, OutsideTheSandboxEveryDynamicLineNeedsAPrompt) {
  const Strings flags{
      "--settings",
      R"({"sandbox": {"enabled": false}, "permissions": {"defaultMode": "bypassPermissions"}})"};
  EXPECT_EQ(get_check_decision("python3 -V", flags), "allow unconfined");
  EXPECT_EQ(get_check_decision("PY=python3; $PY -V", flags), "ask unconfined");
}

TEST(ArgumentRules, MatchTheArgumentsOfAToolCall) {
  write_text(kUserFile,
             make_settings_json("permissions.deny",
                                R"j(["Bash(run_in_background: true)", "Bash(description:*prod*)"])j"));
  McpClient client;
  EXPECT_THAT(client.call_bash("true", R"("run_in_background": true)"), IsErrorContaining("the deny rule"));
  EXPECT_THAT(client.call_bash("true", R"("description": "restart production")"),
              IsErrorContaining("the deny rule"));
  EXPECT_THAT(client.call_bash("echo ran", R"("run_in_background": false, "description": "test")"),
              ReturnsText("ran\n"));
}

}  // namespace
}  // namespace cordon::test
