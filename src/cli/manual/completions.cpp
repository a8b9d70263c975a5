#include "cli/manual/completions.h"

#include <algorithm>

#include "base/format.h"

namespace cordon {
namespace {

bool takes_file(const OptionUsage& option) {
  return option.value == "PATH" || option.value.starts_with("FILE");
}

bool takes_variable(const OptionUsage& option) {
  return option.names.back() == "--env";
}

// Returns the allowed values of `option`, separated by spaces, or "".
std::string list_choices(const OptionUsage& option) {
  std::string words = takes_file(option) || !option.value.contains('|') ? "" : option.value;
  std::ranges::replace(words, '|', ' ');
  return words;
}

std::string escape_characters(std::string_view text, std::string_view special) {
  std::string result;
  for (const char c : text) result.append(!special.contains(c) ? "" : "\\") += c;
  return result;
}

// Returns the first argument for _cordon_complete_kind.
std::string get_bash_completion_kind(const OptionUsage& option) {
  if (takes_file(option)) return "@file";
  return takes_variable(option) ? "@variable" : list_choices(option);
}

constexpr std::string_view kBashBody = R"(
_cordon_complete_kind() {
  case $1 in
    @file)
      compopt -o filenames 2>/dev/null
      compopt -o default 2>/dev/null
      mapfile -t COMPREPLY < <(compgen -f -- "$2")
      ;;
    @variable) mapfile -t COMPREPLY < <(compgen -e -- "$2") ;;
    @program) mapfile -t COMPREPLY < <(compgen -c -- "$2") ;;
    *) mapfile -t COMPREPLY < <(compgen -W "$1" -- "$2") ;;
  esac
}

_cordon() {
  local typed=${COMP_WORDS[COMP_CWORD]} options='' operands=() kind i word count=0
  if ((COMP_CWORD == 1)); then
    _cordon_complete_kind "$_cordon_subcommands --help --version" "$typed"
    return
  fi
  _cordon_subcommand "${COMP_WORDS[1]}"
  for ((i = 2; i < COMP_CWORD; i++)); do
    word=${COMP_WORDS[i]}
    if [[ $word == -- ]]; then
      if ((i + 1 == COMP_CWORD)); then kind=@program; else kind=@file; fi
      _cordon_complete_kind "$kind" "$typed"
      return
    elif _cordon_value "${COMP_WORDS[1]} $word"; then
      # Bash splits --name=value into three words.
      if [[ ${COMP_WORDS[i + 1]} == = ]]; then i=$((i + 1)); fi
      i=$((i + 1))
      if ((i >= COMP_CWORD)); then
        _cordon_complete_kind "$kind" "${typed#=}"
        return
      fi
    elif [[ $word != -* ]]; then
      count=$((count + 1))
    fi
  done
  if [[ $typed == -* ]] || ((count >= ${#operands[@]})); then
    _cordon_complete_kind "$options" "$typed"
  else
    _cordon_complete_kind "${operands[count]}" "$typed"
  fi
}

complete -F _cordon cordon
)";

std::string get_zsh_action(const OptionUsage& option) {
  if (takes_file(option)) return "_files";
  if (takes_variable(option)) return "_parameters -g '*export*'";
  return list_choices(option).empty() ? " " : "(" + list_choices(option) + ")";
}

Strings list_zsh_specifications(const SubcommandUsage& subcommand) {
  Strings specifications;
  for (const OptionUsage& option : subcommand.options) {
    for (const std::string& name : option.names) {
      const bool may_join = !option.value.empty() && name.starts_with("--");
      specifications.push_back(format_text("{}{}{}[{}]", option.is_repeatable ? "*" : "", name,
                                           may_join ? "=" : "", escape_characters(option.help, "[]:\\")));
      if (!option.value.empty())
        specifications.back() += format_text(":{}:{}", option.value, get_zsh_action(option));
    }
  }
  for (const OptionUsage& operand : subcommand.operands)
    specifications.push_back(
        format_text(":{}:{}", escape_characters(operand.help, ":\\"), get_zsh_action(operand)));
  if (subcommand.takes_program) specifications.emplace_back("*::program:_normal");
  return specifications;
}

std::string quote_fish_word(std::string_view text) {
  return "'" + escape_characters(text, "'\\") + "'";
}

std::string format_fish_values(const OptionUsage& option) {
  if (takes_file(option)) return " -F";
  if (takes_variable(option)) return " -f -a '(set --names --export)'";
  return list_choices(option).empty() ? " -f" : " -f -a " + quote_fish_word(list_choices(option));
}

constexpr std::string_view kFishPreamble = R"(function __cordon_in
    set -l words (commandline -opc)
    test "$words[2]" = "$argv[1]"; and not contains -- -- $words
end

function __cordon_operand
    test (count (commandline -opc)) -eq (math $argv[1] + 2)
end

function __cordon_program
    set -l words (commandline -opc)
    set -l dashes (contains -i -- -- $words); or return
    set -e words[1..$dashes]
    complete -C (string join -- ' ' (string escape -- $words) (commandline -ct) | string collect --allow-empty)
end

complete -c cordon -f
complete -c cordon -n 'contains -- -- (commandline -opc)' -a '(__cordon_program)'
complete -c cordon -n '__cordon_in ""' -l help -d 'List the subcommands'
complete -c cordon -n '__cordon_in ""' -l version -d 'Print the version'
)";

}  // namespace

std::string generate_bash_completion(const std::vector<SubcommandUsage>& subcommands) {
  Strings names;
  std::string lists;
  std::string values;
  for (const SubcommandUsage& subcommand : subcommands) {
    names.push_back(subcommand.name);
    Strings options(subcommand.takes_program ? 1 : 0, "--");
    for (const OptionUsage& option : subcommand.options) {
      for (const std::string& name : option.names) {
        options.push_back(name);
        if (option.value.empty()) continue;
        values += format_text("    '{} {}') kind='{}' ;;\n", subcommand.name, name,
                              get_bash_completion_kind(option));
      }
    }
    Strings operands;
    for (const OptionUsage& operand : subcommand.operands)
      operands.push_back("'" + get_bash_completion_kind(operand) + "'");
    lists += format_text("    {}) options='{}' operands=({}) ;;\n", subcommand.name, join(options, " "),
                         join(operands, " "));
  }
  return format_text(
      "# shellcheck shell=bash\n_cordon_subcommands='{}'\n\n"
      "_cordon_subcommand() {{\n  case $1 in\n{}  esac\n}}\n\n"
      "_cordon_value() {{\n  case $1 in\n{}    *) return 1 ;;\n  esac\n}}\n{}",
      join(names, " "), lists, values, kBashBody);
}

std::string generate_zsh_completion(const std::vector<SubcommandUsage>& subcommands) {
  std::string list;
  std::string cases;
  for (const SubcommandUsage& subcommand : subcommands) {
    list += format_text("    {}\n", quote_shell_word(subcommand.name + ":" + subcommand.help));
    cases += format_text("  {})\n    _arguments -S", subcommand.name);
    for (const std::string& specification : list_zsh_specifications(subcommand))
      cases += " \\\n      " + quote_shell_word(specification);
    cases += "\n    ;;\n";
  }
  return format_text(R"(#compdef cordon
if ((CURRENT == 2)); then
  local -a subcommands=(
{}  )
  _describe subcommand subcommands
  return
fi
local dashes=$words[(i)--]
if ((dashes < CURRENT)); then
  shift $dashes words
  ((CURRENT -= dashes))
  _normal
  return
fi
shift words
((CURRENT--))
case $words[1] in
{}esac
)",
                     list, cases);
}

std::string generate_fish_completion(const std::vector<SubcommandUsage>& subcommands) {
  std::string text(kFishPreamble);
  for (const SubcommandUsage& subcommand : subcommands) {
    text += format_text("\ncomplete -c cordon -n '__cordon_in \"\"' -a {} -d {}\n", subcommand.name,
                        quote_fish_word(subcommand.help));
    for (const OptionUsage& option : subcommand.options) {
      text += format_text("complete -c cordon -n '__cordon_in {}'", subcommand.name);
      for (const std::string& name : option.names)
        text += name.starts_with("--") ? " -l " + name.substr(2) : " -s " + name.substr(1);
      if (!option.value.empty()) text += " -r" + format_fish_values(option);
      text += format_text(" -d {}\n", quote_fish_word(option.help));
    }
    for (size_t index = 0; index < subcommand.operands.size(); ++index) {
      text += format_text("complete -c cordon -n '__cordon_in {}; and __cordon_operand {}'{}\n",
                          subcommand.name, index, format_fish_values(subcommand.operands[index]));
    }
  }
  return text;
}

}  // namespace cordon
