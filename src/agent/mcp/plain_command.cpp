#include "agent/mcp/plain_command.h"

#include <algorithm>

#include "base/word_list.h"

namespace cordon::mcp {
namespace {

// From `compgen -bk`, without the names that contain a special character.
constexpr std::string_view kBashBuiltinsAndKeywords =
    ". : alias bg bind break builtin caller case cd command compgen complete compopt continue coproc declare "
    "dirs "
    "disown do done echo elif else enable esac eval exec exit export false fc fg fi for function getopts "
    "hash help "
    "history if in jobs kill let local logout mapfile popd printf pushd pwd read readarray readonly return "
    "select "
    "set shift shopt source suspend test then time times trap true type typeset ulimit umask unalias unset "
    "until "
    "wait while";

// Such a variable may define a bash function or option that changes what a command line does.
bool is_bash_variable(const std::string& variable) {
  return variable.starts_with("BASH") || variable.starts_with("SHELLOPTS=");
}

}  // namespace

std::optional<PlainCommand> parse_plain_command(std::string_view line, const std::string& directory,
                                                Strings environment) {
  const auto words = split(line, ' ');
  const auto is_plain = [](std::string_view word) { return quote_shell_word(word) == word; };
  if (words.empty() || !std::ranges::all_of(words, is_plain) ||
      has_word(kBashBuiltinsAndKeywords, words[0]) || std::ranges::any_of(environment, is_bash_variable)) {
    return std::nullopt;
  }
  // A project script may have no #! line, in which case bash would interpret it.
  if (words[0].contains('/') && !words[0].starts_with("/bin/") && !words[0].starts_with("/usr/"))
    return std::nullopt;
  std::erase_if(environment, [](const std::string& variable) { return variable.starts_with("PWD="); });
  environment.push_back("PWD=" + directory);
  return PlainCommand{Strings(words.begin(), words.end()), std::move(environment)};
}

}  // namespace cordon::mcp
