#include "shell/wrappers.h"

#include <algorithm>
#include <array>
#include <optional>
#include <span>

#include "base/format.h"
#include "base/word_list.h"
#include "shell/builtins.h"

namespace cordon {
namespace {

using Kind = Word::Kind;
using Role = SimpleCommand::Role;
using Words = std::span<const Word>;

struct Wrapper {
  std::string_view name;
  bool is_transparent;             // Allow rules and exclusions also apply to the wrapped command.
  std::string_view flags;          // Options that take no value.
  std::string_view value_options;  // Options that take a value.
  size_t operand_count = 0;        // Number of operands before the wrapped command.
};

// clang-format off
constexpr auto kWrappers = std::to_array<Wrapper>({
    {"timeout", true,  "-v --verbose --foreground --preserve-status", "-k -s --kill-after --signal", 1},
    {"time",    true,  "-p -v --portability --verbose",               "-f --format"},
    {"nice",    true,  "",                                            "-n --adjustment"},
    {"nohup",   true,  "",                                            ""},
    {"stdbuf",  true,  "",                                            "-i -o -e --input --output --error"},
    {"command", true,  "-p",                                          ""},
    {"builtin", true,  "",                                            ""},
    {"exec",    false, "-c -l",                                       "-a"},
    {"env",     false, "- -i -0 -v --ignore-environment --null",      "-u -C --unset --chdir"},
    {"setsid",  false, "-c -f -w --ctty --fork --wait",               ""},
    {"sudo",    false, "-E -H -n -S -b -k --non-interactive",         "-u -g --user --group"},
    {"doas",    false, "-n",                                          "-u"},
    {"xargs",   false, "-0 -r -t -x --null --no-run-if-empty",        "-I -n -P -L -d -a -s --max-args --max-procs"},
});
// clang-format on

// Removes one option and its value from the front of `words`. Returns false if the option is unknown.
bool skip_option(const Wrapper& wrapper, Words& words, std::string& placeholder) {
  const std::string& text = words[0].text;
  const bool is_long = text.starts_with("--");
  words = words.subspan(1);
  if (has_word(wrapper.flags, text) || (wrapper.name == "nice" && parse_number(text.substr(1)))) return true;
  size_t letter_index = 1;
  while (!is_long && letter_index < text.size() &&
         has_word(wrapper.flags, std::string{'-', text[letter_index]}))
    ++letter_index;
  if (letter_index == text.size()) return letter_index > 1;
  const std::string name = is_long ? text.substr(0, text.find('=')) : std::string{'-', text[letter_index]};
  if (!has_word(wrapper.value_options, name)) return false;
  std::string value = text.substr(is_long ? name.size() : letter_index + 1);
  if (value.empty()) {
    if (words.empty() || words[0].kind == Kind::any || (name == "-I" && !words[0].is_literal())) return false;
    value = words[0].text;
    words = words.subspan(1);
  }
  if (name == "-I") placeholder = value;
  return true;
}

// Marks each word that contains `placeholder`, which xargs or find substitutes, as unknown.
void mark_substituted_words(std::vector<Word>& words, std::string_view placeholder) {
  for (Word& word : words) {
    if (word.kind != Kind::any && word.text.contains(placeholder)) word.kind = Kind::single_unknown;
  }
}

class Unwrapper {
 public:
  Unwrapper(ScriptBuilder& builder, ParseContext context) : builder_(builder), context_(context) {}

  // `is_run_by_shell` is false if a program executes `command`, which then cannot be a builtin.
  void add_command(SimpleCommand command, bool is_run_by_shell) {
    const ScriptBuilder::NestingScope nesting_scope(builder_);
    if (command.words.empty()) return builder_.add_command(std::move(command));
    const Word& program = command.words[0];
    if (!program.is_literal() && program.kind != Kind::in_unknown_directory) {
      builder_.mark_unsupported(format_text("a program named by an expansion, {}", program.source));
      // xargs supplies the program name, or substitutes a placeholder in it.
      if (program.source.empty() || (program.kind == Kind::single_unknown && !program.text.contains('$')))
        builder_.record_input_script();
    }
    const std::string_view name = command.program_name();
    const auto* wrapper = std::find_if(kWrappers.begin(), kWrappers.end(),
                                       [&](const Wrapper& candidate) { return candidate.name == name; });
    if (wrapper != kWrappers.end()) return add_wrapper(*wrapper, command, is_run_by_shell);

    builder_.add_command(command);
    const Words arguments = Words(command.words).subspan(1);
    if (has_word("sh bash dash ash ksh zsh fish", name)) {
      add_shell_script(name, arguments);
    } else if (name == "find") {
      add_find_actions(arguments, command.role);
    } else if (is_run_by_shell && program.equals_literal("eval")) {
      add_script(arguments, context_.is_bash);
    } else if (is_run_by_shell && program.equals_literal("trap")) {
      add_script(arguments.first(std::min<size_t>(arguments.size(), 1)), context_.is_bash);
    } else if (is_run_by_shell && program.is_literal()) {
      check_builtin(command, builder_);
    }
  }

 private:
  void add_wrapper(const Wrapper& wrapper, SimpleCommand& outer, bool is_run_by_shell) {
    std::optional<SimpleCommand> inner = parse_inner_command(wrapper, outer);
    const bool is_unqualified = outer.words[0].equals_literal(wrapper.name);
    if (inner && wrapper.is_transparent && is_unqualified && outer.role == Role::direct) {
      outer.role = Role::wrapper;
      inner->role = Role::direct;
      inner->assignments = outer.assignments;
      inner->outputs = outer.outputs;
      inner->has_input_file = outer.has_input_file;
    }
    builder_.add_command(outer);
    if (!inner) return;
    const bool may_be_builtin =
        is_run_by_shell && is_unqualified && has_word("command builtin", wrapper.name);
    const auto is_split = [](const Word& word) {
      return word.kind == Kind::any && !get_assigned_name(word.text).empty();
    };
    if (may_be_builtin && std::any_of(inner->words.begin(), inner->words.end(), is_split)) {
      builder_.mark_unsupported("an assignment that is split into words");
    }
    add_command(std::move(*inner), may_be_builtin);
  }

  std::optional<SimpleCommand> parse_inner_command(const Wrapper& wrapper, const SimpleCommand& outer) {
    Words words = Words(outer.words).subspan(1);
    if (!words.empty() && (words[0].equals_literal("--help") || words[0].equals_literal("--version")))
      return std::nullopt;
    if (wrapper.name == "command" && !words.empty() &&
        (words[0].equals_literal("-v") || words[0].equals_literal("-V"))) {
      return std::nullopt;
    }
    std::string placeholder;
    while (!words.empty() && words[0].may_be_option() && words[0].kind != Kind::in_unknown_directory) {
      if (words[0].equals_literal("--")) {
        words = words.subspan(1);
        break;
      }
      if (!words[0].is_literal() || !skip_option(wrapper, words, placeholder)) {
        builder_.mark_unsupported(format_text("the options of {}", wrapper.name));
        record_unparsed_words(words);
        return std::nullopt;
      }
    }
    SimpleCommand inner{.role = Role::indirect};
    for (size_t skipped_count = 0; !words.empty(); ++skipped_count, words = words.subspan(1)) {
      const std::string& text = words[0].text;
      const bool sets_variable = has_word("env sudo", wrapper.name) && has_character(text, '=');
      if (!sets_variable && skipped_count >= wrapper.operand_count) break;
      if (words[0].kind == Kind::any || (!sets_variable && !words[0].is_literal())) {
        builder_.mark_unsupported(format_text("the arguments of {}", wrapper.name));
      }
      if (!sets_variable) continue;
      builder_.record_assignment(text.substr(0, text.find('=')), ScriptBuilder::Value::text);
      builder_.record_assigned_value(text);
    }
    if (words.empty()) return std::nullopt;
    inner.words.assign(words.begin(), words.end());
    if (!placeholder.empty()) {
      mark_substituted_words(inner.words, placeholder);
    } else if (wrapper.name == "xargs") {
      inner.words.push_back({.kind = Kind::any});
    }
    return inner;
  }

  // Any of `words` could be a program or a script. A word that xargs substitutes comes from its input.
  void record_unparsed_words(Words words) {
    for (const Word& word : words) {
      builder_.record_dynamic_script(word.source);
      if (!word.is_literal() && word.text.find_first_of("$`") == std::string::npos)
        builder_.record_input_script();
    }
  }

  void add_find_actions(Words words, Role role) {
    for (auto word = words.begin(); word != words.end(); ++word) {
      if (!has_word("-exec -execdir -ok -okdir", word->text)) continue;
      SimpleCommand action{.role = role};
      for (++word; word != words.end() && !word->equals_literal(";"); ++word) {
        if (word->equals_literal("+") && word[-1].equals_literal("{}")) break;
        action.words.push_back(*word);
      }
      mark_substituted_words(action.words, "{}");
      add_command(std::move(action), false);
      if (word == words.end()) return;
    }
  }

  void add_shell_script(std::string_view shell, Words words) {
    bool has_command_option = false;
    for (; !words.empty() && (words[0].text.starts_with('-') || words[0].text.starts_with('+'));
         words = words.subspan(1)) {
      const std::string& option = words[0].text;
      if (option == "--version" || option == "--help") return;
      if (has_word("-- --norc --noprofile --login", option)) continue;
      const bool has_named_option = option.ends_with('o') && words.size() > 1 &&
                                    has_word("pipefail errexit nounset xtrace", words[1].source);
      if (option.find_first_not_of("-+celnuvx") < option.size() - (has_named_option ? 1 : 0)) {
        builder_.record_input_script();
        record_unparsed_words(words);
        return builder_.mark_unsupported(format_text("the options of {}", shell));
      }
      has_command_option |= has_character(option, 'c');
      if (has_named_option) words = words.subspan(1);
    }
    if (!has_command_option || words.empty()) return check_script_file(words, builder_);
    if (!has_word("sh bash dash ash", shell))
      builder_.mark_unsupported(format_text("a script for {}", shell));
    add_script(words.first(1), shell == "bash");
  }

  void add_script(Words words, bool is_bash) {
    std::string text;
    for (const Word& word : words) {
      if (!word.is_literal()) {
        record_unparsed_words(words);
        return builder_.mark_unsupported("a script made by an expansion");
      }
      text += (text.empty() ? "" : " ") + word.text;
    }
    if (text.starts_with("--")) {
      builder_.reduce_coverage(Script::Coverage::partial);
      return builder_.mark_unsupported("an option before a script");
    }
    Parser(text, builder_, {Role::indirect, is_bash}).read_script();
  }

  ScriptBuilder& builder_;
  ParseContext context_;
};

}  // namespace

void add_with_inner_commands(SimpleCommand command, ScriptBuilder& builder, ParseContext context) {
  Unwrapper(builder, context).add_command(std::move(command), true);
}

}  // namespace cordon
