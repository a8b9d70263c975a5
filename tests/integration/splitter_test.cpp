// Checks the shell splitter against real bash. Each program on PATH is a stub that records its execution.
// Every program that bash executes must be among the parsed commands, unless the line is marked as
// unsupported.

#include <random>
#include <set>

#include "shell/script.h"
#include "support/testing.h"

namespace cordon::test {
namespace {

// % and a capital letter is a placeholder for a random fragment: L line, C command, W word, P program, V
// variable, T injection payload, Q single-quoted line.
// clang-format off
const Strings kCommandTemplates{
    "%P", "%P %W", "%P %W %W", "%V=%W", "%V=%W %P %W", "%V+=%W", "%V=(%W %W)", "%V=%T", "%V=7",
    "%P %W > out", "%P 2>&1 %W", ">out %P", "%P <<< %W", "%P &> %W", "%P >& %W", "%P < <(%L)",
    "( %L )", "{ %L; }", "{ %L\n} >> out", "! %C", "time %C", "time -p %C",
    "if %L; then %L; elif %L; then %L; else %L; fi", "while %L; do %L; break; done",
    "for %V in %W %W; do %L; done", "for %V in 1 2\ndo %L; done", "for ((i=0; i<2; i++)); do %L; done",
    "case %W in %W|b) %L;; (*) %L ;& c) %L\nesac", "f() { %L; }; f %W", "function g { %L; }; g",
    "[[ %W == %W ]]", "[[ -n %W && ( %W < %W ) ]]", "[[ %W =~ ^(a|%W)$ ]]", "[[ %W -eq %W ]]", "[[ -v %W ]]",
    "(( %V + 1 ))", "[ %W %W ]", "test %W = %W", "[ -v %T ]",
    "%P <<E\n%W \\\n%W\nE\n%P", "%P <<'E' && %P\n%W\\\nE\n%P", "%P <<-E\n\t%W\n\tE\n%P",
    "%P <<A <<\"B\"\n%W\nA\n%W\nB\n%P", "%P # %W\n%P", "%P \\\n %W",
    "timeout 5 %C", "timeout -s KILL -k1 5 %C", "nice -n 1 %C", "nohup %C", "stdbuf -oL %C", "command %C",
    "builtin %C", "env %V=%W %C", "env -u a %C", "(exec %C)", "echo a | xargs -n1 %C",
    "echo p1 | xargs -I{} %C {}", "find . -maxdepth 0 -exec %C {} \\;", "bash -c %Q", "sh -ec %Q", "eval %Q",
    "eval %W", "trap %Q EXIT", "echo %Q | sh", "source <(echo %P)", "coproc %P",
    "bash %P %W",
    "export %V=%W", "declare %W", "declare -i %V=%W", "read -r %V <<< %W", "read %W <<< a", "unset %W",
    "printf -v %V %W", "printf %W %W %W", "let %W", "set -- %W", "wait %W", "OPTIND=%W", "PS4=%T; set -x; :",
};

const Strings kWordTemplates{
    "a", "-v", "1", "%P", "%T", "'%W'", "\"%W\"", "%W%W", "\\%W", "$%V", "\"$%V\"", "$1", "$_", "$?",
    "$(%L)", "\"$(%L)\"", "$( %L\n)", "`%L`", "\"`%P`\"", "<(%L)", "${%V}", "${#%V}", "${%V:-%W}",
    "\"${%V:-%W}\"", "${%V:=%W}", "\"${%V#%W}\"", "${%V/a/%W}", "${%V[%V]}", "${%V[@]}", "${%V:%V}", "${!%V}",
    "${%V@P}", "$((%V + 1))", "$(($%V))", "$((%W))", "$[%V]", "$'a\\'%W'", "$\"%W\"", "{%W,%W}", "{Z..a}",
    "*", "~", "a#b", "$", "\"$(%P <<'E'\n%W)\nE\n)\"",
};

// clang-format on

const Strings kLineTemplates{"%C",       "%C",      "%C",      "%C; %L", "%C && %L",
                             "%C || %L", "%C | %L", "%C & %L", "%C\n%L"};
const Strings kStubPrograms{"p1", "p2", "p3", "p4", "p5", "p6", "\\p7", "'p'8", "stubs/p9"};
const Strings kShellVariables{"x", "y", "X"};
const Strings kInjectionPayloads{"'a[$(hidden)]'", "'$(hidden)'",  "'`hidden`'",
                                 "'($(hidden))'",  "'; hidden #'", "hidden"};
const Strings kMutationTokens{"'", "\"", "\\", "\\\n", "\n", " ", "#", "$",  "(",
                              ")", "{",  "}",  "`",    ";",  "&", "<", "E\n"};

class CommandLineGenerator {
 public:
  explicit CommandLineGenerator(unsigned seed) : random_(seed) {}

  std::string generate() {
    // In half of the lines, `x` and `X` are initialised with injection payloads.
    std::string line = expand_template(get_random_below(2) == 0 ? "%L" : "x=%T; X=%T; %L", 4);
    for (size_t edits = get_random_below(4); edits > 1; --edits) {
      const size_t position = get_random_below(line.size());
      line.replace(position, get_random_below(2),
                   get_random_below(4) == 0 ? "" : pick_random(kMutationTokens));
    }
    return line;
  }

 private:
  size_t get_random_below(size_t bound) { return bound == 0 ? 0 : random_() % bound; }
  const std::string& pick_random(const Strings& choices) { return choices[get_random_below(choices.size())]; }

  std::string generate_fragment(char kind, int depth) {
    if (kind == 'V') return pick_random(kShellVariables);
    if (kind == 'T') return pick_random(kInjectionPayloads);
    if (kind == 'Q') return quote_shell_word(generate_fragment('L', depth));
    if (kind == 'P' || depth <= 0 || (depth < 3 && get_random_below(3) == 0))
      return pick_random(kStubPrograms);
    return expand_template(pick_random(kind == 'L'   ? kLineTemplates
                                       : kind == 'C' ? kCommandTemplates
                                                     : kWordTemplates),
                           depth - 1);
  }

  std::string expand_template(std::string_view pattern, int depth) {
    std::string text;
    for (size_t i = 0; i < pattern.size(); ++i)
      text += pattern[i] == '%' ? generate_fragment(pattern[++i], depth) : std::string(1, pattern[i]);
    return text;
  }

  std::mt19937 random_;
};

void install_stubs() {
  write_text("stubs/stub", "#!/bin/sh\necho \"${0##*/}\" >&9\n", 0555);
  run_setup(R"sh(cd stubs
    for name in p{1..9} hidden; do ln -s stub $name; done
    for name in bash sh timeout nice nohup stdbuf env xargs find; do ln -s "$(command -v $name)" .; done)sh");
}

// Returns the stubs that bash executes for each of `lines`. Reading the pipe until EOF includes background
// processes.
std::vector<std::set<std::string>> list_stubs_started_by_bash(const Strings& lines) {
  write_text("lines", join(lines, std::string(1, '\0')) + '\0');
  const std::string output = run_setup(R"sh(
    while IFS= read -r -d '' line; do
      echo "started: $(timeout -s KILL 1 env PATH="$PWD/stubs" bash -c -- "$line" 9>&1 &>/dev/null </dev/null | sort -u | xargs)"
    done < lines)sh",
                                       {.timeout = std::chrono::seconds(170)});
  std::vector<std::set<std::string>> started;
  for (const std::string_view report : split(output, '\n')) {
    const auto names = split(report, ' ');
    started.emplace_back(names.begin() + 1, names.end());
  }
  return started;
}

std::set<std::string> list_parsed_command_names(const Script& script) {
  std::set<std::string> names;
  for (const SimpleCommand& command : script.commands) names.emplace(command.program_name());
  return names;
}

TEST(Splitter, FindsEveryProgramThatBashStartsInRandomLines) {
  install_stubs();
  // For a longer search, vary the seed with --gtest_random_seed=N --gtest_repeat=M --gtest_shuffle.
  CommandLineGenerator generator(GTEST_FLAG_GET(shuffle) ? ::testing::UnitTest::GetInstance()->random_seed()
                                                         : 1);
  Strings analyzable_lines;
  size_t generated_count = 0;
  for (; analyzable_lines.size() < 600; ++generated_count) {
    std::string line = generator.generate();
    if (split_script(line).unsupported_reason.empty()) analyzable_lines.push_back(std::move(line));
  }
  EXPECT_LT(generated_count, 4 * analyzable_lines.size())
      << "too few lines were parsed; rejecting every line would also pass";

  const auto started = list_stubs_started_by_bash(analyzable_lines);
  ASSERT_EQ(started.size(), analyzable_lines.size());
  size_t start_count = 0;
  for (size_t i = 0; i < analyzable_lines.size(); ++i) {
    EXPECT_THAT(started[i],
                ::testing::IsSubsetOf(list_parsed_command_names(split_script(analyzable_lines[i]))))
        << analyzable_lines[i];
    start_count += started[i].size();
  }
  EXPECT_GT(start_count, analyzable_lines.size());
}

TEST(Splitter, MarksLinesWhereBashEvaluatesTextAsUnsupported) {
  install_stubs();
  const Strings lines{
      "x='a[$(hidden)]'; : $((x))",
      "x='a[$(hidden)]'; [[ $x -eq 1 ]]",
      "x='a[$(hidden)]'; y=b; : ${y:x}",
      "x='a[$(hidden)]'; : ${!x}",
      "x='$(hidden)'; : ${x@P}",
      "x='$(hidden)'; : {$,}{x@P}",
      ": 'a[$(hidden)]'; : $((_))",
      "OPTIND='a[$(hidden)]'",
      "read 'a[$(hidden)]' <<< 1",
      "printf -v 'a[$(hidden)]' 1",
      "x='-v a[$(hidden)]'; [ $x ]",
      "x=(1); declare x='($(hidden))'",
      ": >&'$(hidden)'",
      ": \"${x:-'$(hidden)'}\"",
      ": \"${x:-\"$\\(hidden)\"}\"",
      ": \"$\\\n(hidden)\"",
      "x=hidden; $x",
      "{hidden,}",
      "echo hidden | sh",
      "echo hidden | xargs env",
      "sh -c '[[ a || hidden ]]'",
      "shopt -s expand_aliases; alias a=hidden\na",
      "hash -p stubs/hidden a; a",
      ": $(: <<E\nE)\nhidden\nE\n)",
  };
  const auto started = list_stubs_started_by_bash(lines);
  ASSERT_EQ(started.size(), lines.size());
  for (size_t i = 0; i < lines.size(); ++i) {
    EXPECT_TRUE(started[i].contains("hidden")) << lines[i];
    EXPECT_NE(split_script(lines[i]).unsupported_reason, "") << lines[i];
  }
}

}  // namespace
}  // namespace cordon::test
