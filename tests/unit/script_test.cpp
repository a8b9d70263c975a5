#include "shell/script.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "permissions/bash_rules.h"

namespace cordon {
namespace {

using ::testing::HasSubstr;

// Returns the commands in `line` with their words unquoted. A wrapper is shown in [ ] and an indirect command
// in ( ).
std::string format_commands(std::string_view line) {
  const Script script = split_script(line);
  Strings commands;
  for (const SimpleCommand& command : script.commands) {
    Strings words;
    for (const Word& word : command.words) words.push_back(word.text);
    const std::string text = join(words, " ");
    if (text.empty()) continue;
    commands.push_back(command.role == SimpleCommand::Role::direct    ? text
                       : command.role == SimpleCommand::Role::wrapper ? "[" + text + "]"
                                                                      : "(" + text + ")");
  }
  return script.unsupported_reason.empty() ? join(commands, "; ")
                                           : "unsupported: " + script.unsupported_reason;
}

std::string repeat_script(std::string_view fragment, size_t count) {
  std::string text;
  while (count-- > 0) text += fragment;
  return text;
}

TEST(Script, SplitsListsPipelinesAndCompounds) {
  EXPECT_EQ(format_commands("a && b || c; d | e |& f & g\nh"), "a; b; c; d; e; f; g; h");
  EXPECT_EQ(format_commands("if a; then (b); else { c; }; fi; while d; do e; done"), "a; b; c; d; e");
  EXPECT_EQ(format_commands("case $x in a|b) c;; *) d;; esac; f() { g; }"), "c; d; g");
  EXPECT_EQ(format_commands("a # ; b\nc#d"), "a; c#d");
}

TEST(Script, RemovesQuotesAndRedirections) {
  EXPECT_EQ(format_commands(R"(X=1 2>e r\m '-r'"f" $'a\tb' 'c; d' >o)"), "rm -rf a\tb c; d");
}

TEST(Script, FindsSubstitutionsButNotQuotedText) {
  EXPECT_EQ(format_commands("a \"$(b)\" '$(c)' `d` <(e) ${x:-$(f)}"),
            "b; d; e; f; a $(b) $(c) `d` <(e) ${x:-$(f)}");
  EXPECT_EQ(format_commands("a <<E <<'F'\n$(b)\nE\n$(c)\nF\nd"), "a; b; d");
}

TEST(Script, FindsCommandsInsideWrappers) {
  EXPECT_EQ(format_commands("time nice -5 timeout -k 1 5 a"),
            "[nice -5 timeout -k 1 5 a]; [timeout -k 1 5 a]; a");
  EXPECT_EQ(format_commands("./timeout 5 a"), "./timeout 5 a; (a)");
  EXPECT_EQ(format_commands("sudo -u me env X=1 a"), "sudo -u me env X=1 a; (env X=1 a); (a)");
  EXPECT_EQ(format_commands("bash -lc 'a; b'"), "bash -lc a; b; (a); (b)");
  EXPECT_EQ(format_commands("find . -exec a {} +"), "find . -exec a {} +; a {}");
  EXPECT_EQ(format_commands("sh -e a b; . c"), "sh -e a b; (a b); . c; (c)");
  EXPECT_EQ(format_commands("command -v a"), "command -v a");
}

TEST(Script, ParsesTypicalAgentCommands) {
  for (const char* line : {
           "git commit -m \"$(cat <<'EOF'\nFix (it)\n\nDon't \"break\" `this`\nEOF\n)\"",
           "cat > f.py <<'EOF'\nprint(1)\nEOF\npython3 f.py 2>&1 | tail -5",
           "for f in src/*.c; do echo \"${f%.c}: $(wc -l < \"$f\")\"; done",
           "i=0; while [ $i -lt 3 ]; do sleep 1; i=$((i+1)); done",
           "for i in {1..5}; do curl -s localhost:3000 && break; sleep $((i * 2)); done",
           R"(git ls-files -z | while IFS= read -r -d '' f; do [[ $f =~ \.(c|h)$ ]] && ls "$f"; done)",
           "set -euo pipefail; export PATH=\"$HOME/bin:$PATH\"; source .venv/bin/activate && pytest -x",
           "make \\\n  -j\"$(nproc)\" &> log; [ $? -eq 0 ] || printf '%s\\n' failed >&2",
           "find . -name '*.o' -print0 | xargs -0 -r rm -f",
           "files=(a b); \"$HOME/bin/lint\" \"${files[@]}\"; ~/bin/x ${#files[@]}",
           "npm run dev & pid=$!; trap 'kill $pid' EXIT; wait",
           "awk '{print $1}' f | sed 's/a$/b/' | grep -E \"^(a|b)$\"",
       }) {
    EXPECT_EQ(split_script(line).unsupported_reason, "") << line;
  }
}

TEST(Script, KeepsCommandsParsedBeforeAnError) {
  const Script script = split_script("a; b 'c");
  EXPECT_NE(script.unsupported_reason, "");
  ASSERT_EQ(script.commands.size(), 2);
  EXPECT_EQ(script.commands[1].program_name(), "b");
}

TEST(Script, LimitsLengthNestingAndCount) {
  EXPECT_EQ(split_script("a " + std::string(Script::kMaxBytes - 3, 'b')).unsupported_reason, "");
  EXPECT_THAT(format_commands(std::string(Script::kMaxBytes, 'a')), HasSubstr("128 KiB"));
  EXPECT_THAT(format_commands(repeat_script("a;", Script::kMaxCommands + 1)), HasSubstr("4096 commands"));
  for (const char* opener :
       {"( ", "$(", "{ ", "${a:-", "nice ", "eval ", "if ", "f() { ", "\"$(", "<(", "find -exec "}) {
    EXPECT_THAT(format_commands(repeat_script(opener, 5000)), HasSubstr("levels of nesting")) << opener;
  }
}

TEST(Script, ToleratesRandomInput) {
  const auto fragments = split(
      "a,x=, ,\n,',\",\\,`,$,$(,${,$((,(,),{,},[,[[ , ]],<,<<,>,&,|,;,#,:,-,=~,for ,case , in ,"
      "do ,env ,read ,printf ,xargs ,sh ,-c ,-I,find ,-exec ,+,%,1,declare ,trap ,timeout ",
      ',');
  std::mt19937 random(1);
  size_t parsed_count = 0;
  for (int iteration = 0; iteration < 30'000; ++iteration) {
    std::string line;
    for (size_t count = random() % 9; count > 0; --count) line += fragments[random() % fragments.size()];
    parsed_count += split_script(line).unsupported_reason.empty() ? 1 : 0;
  }
  EXPECT_GT(parsed_count, 1000);
}

TEST(BashPattern, MatchesAsDocumented) {
  const std::vector<std::tuple<const char*, const char*, bool>> cases{
      {"ls", "ls", true},
      {"ls", "ls -l", false},
      {"ls *", "ls", true},
      {"ls *", "ls -l", true},
      {"ls *", "lsof", false},
      {"ls:*", "ls -l", true},
      {"ls:*", "lsof", false},
      {"ls*", "lsof", true},
      {"* --help", "git --help", true},
      {"git * main", "git push origin main", true},
      {"git * main", "git main", false},
      {"git * main *", "git push main", true},
      {"a*b*b", "ab", false},
      {"ls ?", "ls a", false},
      {"", "ls", false},
  };
  for (const auto& [pattern, text, matches] : cases)
    EXPECT_EQ(matches_pattern(pattern, text), matches) << pattern << text;
}

}  // namespace
}  // namespace cordon
