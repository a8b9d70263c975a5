// Checks the installed manual pages with mandoc, and the installed completions with the real shells.

#include "base/format.h"
#include "support/testing.h"

namespace cordon::test {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::IsSupersetOf;

const std::string kShareDirectory = kInstall + "/share";

Strings split_output_lines(const std::string& text) {
  const auto lines = split(text, '\n');
  return {lines.begin(), lines.end()};
}

Strings list_cli_subcommands() {
  return split_output_lines(run_setup("cordon --help | sed -n 's/^  \\([a-z]*\\) .*/\\1/p'"));
}

Strings list_long_options(const std::string& subcommand) {
  return split_output_lines(
      run_setup("cordon " + subcommand + " --help | grep -oP '^  (-\\w, ?)?\\K--[a-z-]+'"));
}

TEST(ManualPages, AreValidAndNameEverySubcommandAndOption) {
  EXPECT_THAT(run_native("mandoc -T lint -W warning " + kShareDirectory + "/man/man?/*"), Prints(""));
  const auto render_page = [](const std::string& page) {
    return run_setup(
        format_text("mandoc -T ascii -O width=200 {}/man/{} | sed 's/.\\x08//g'", kShareDirectory, page));
  };
  const std::string overview = render_page("man1/cordon.1");
  ASSERT_THAT(list_cli_subcommands(), IsSupersetOf({"run", "srt"}));
  for (const std::string& name : list_cli_subcommands()) {
    EXPECT_THAT(overview, HasSubstr("cordon-" + name + "(1)"));
    const std::string page = render_page("man1/cordon-" + name + ".1");
    for (const std::string& option : list_long_options(name)) EXPECT_THAT(page, HasSubstr(option)) << name;
  }
  EXPECT_THAT(render_page("man1/cordon-hook.1"), Not(HasSubstr("--conversation")));
  EXPECT_THAT(render_page("man5/cordon-settings.5"), HasSubstr("sandbox.enabled (boolean, default true)"));
}

// Each script prints the completions that its shell offers for the command line in $1.
constexpr const char* kBashCompletionScript = R"(
  source /opt/cordon/share/bash-completion/completions/cordon
  read -ra COMP_WORDS <<<"${1//=/ = }"
  if [[ $1 == *' ' ]]; then COMP_WORDS+=(''); fi
  COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
  _cordon && printf '%s\n' "${COMPREPLY[@]}")";
constexpr const char* kFishCompletionScript = R"(
  source /opt/cordon/share/fish/vendor_completions.d/cordon.fish
  complete -C $argv[2] | cut -f1 | sed 's/.*=//')";
constexpr const char* kZshCompletionScript = R"(
  print -r 'fpath=(/opt/cordon/share/zsh/site-functions $fpath); autoload compinit; compinit -uC
    compadd() {
      local -a found
      if [[ ${@[1,(i)(-|--)]} != *-[ODA]\ * ]]; then builtin compadd -O found "$@"; print -rl -- ${(Q)found} >>~/offers; fi
      builtin compadd "$@"
    }
    leave() { exit }; comppostfuncs=(leave); PS1=ready:' >~/.zshrc
  : >~/offers
  zmodload zsh/zpty
  zpty shell zsh -d -i
  zpty -r shell seen '*ready:*'
  zpty -wn shell "$1"$'\t'
  while zpty -r shell seen; do :; done
  sort -u ~/offers)";

class Completion : public ::testing::TestWithParam<std::string> {
 protected:
  static Strings get_completions(const std::string& line) {
    const std::string& shell = GetParam();
    const char* script = shell == "bash"   ? kBashCompletionScript
                         : shell == "fish" ? kFishCompletionScript
                                           : kZshCompletionScript;
    const Result result =
        run_program({shell, "-c", script, shell, line}, {.env = {"TERM=xterm", "MY_VARIABLE=1"}});
    EXPECT_THAT(result, Succeeds());
    return split_output_lines(result.out);
  }
};

TEST_P(Completion, OffersSubcommandsAndTheirOwnOptions) {
  EXPECT_THAT(get_completions("cordon "), IsSupersetOf(list_cli_subcommands()));
  EXPECT_THAT(get_completions("cordon run --"), IsSupersetOf(list_long_options("run")));
  EXPECT_THAT(get_completions("cordon srt --"), IsSupersetOf(list_long_options("srt")));
  EXPECT_THAT(get_completions("cordon trust --"),
              AllOf(Contains("--revoke"), Not(Contains("--allow-write"))));
}

TEST_P(Completion, OffersOptionValues) {
  write_text("some file", "");
  EXPECT_THAT(get_completions("cordon run --allow-write som"), ElementsAre("some file"));
  EXPECT_THAT(get_completions("cordon run --allow-write=som"), ElementsAre("some file"));
  EXPECT_THAT(get_completions("cordon run --allow-domain som"), IsEmpty());
  EXPECT_THAT(get_completions("cordon run --env MY_VAR"), ElementsAre("MY_VARIABLE"));
  EXPECT_THAT(get_completions("cordon hook --install c"), ElementsAre("claude", "codex"));
  EXPECT_THAT(get_completions("cordon why wr"), ElementsAre("write"));
  EXPECT_THAT(get_completions("cordon why write som"), ElementsAre("some file"));
  EXPECT_THAT(get_completions("cordon run -q -- mkfif"), Contains("mkfifo"));
}

INSTANTIATE_TEST_SUITE_P(Shells, Completion, ::testing::Values("bash", "zsh", "fish"),
                         [](const auto& shell) { return shell.param; });

}  // namespace
}  // namespace cordon::test
