#include "shell/builtins.h"

#include <algorithm>

#include "base/format.h"
#include "base/word_list.h"

namespace cordon {
namespace {

using Kind = Word::Kind;
using Value = ScriptBuilder::Value;
using Words = std::span<const Word>;

bool is_option_with_letters(const Word& word, std::string_view letters) {
  return word.is_literal() && word.text.starts_with('-') &&
         word.text.find_first_not_of(letters, 1) == std::string::npos;
}

// Each of the following check functions returns false if the use of the builtin is unsupported.

bool check_declaration(const SimpleCommand& command, ScriptBuilder& builder) {
  for (const Word& word : command.words) builder.record_assigned_value(word.text);
  for (const Word& word : Words(command.words).subspan(1)) {
    if (is_option_with_letters(word, "rxgpf") || (word.is_literal() && is_identifier(word.text))) continue;
    const std::string_view name = get_assigned_name(word.text);
    // Unless both the builtin and the variable name are unquoted, word splitting turns the value into further
    // declarations.
    if (name.empty() || (word.kind == Kind::any && (get_assigned_name(word.source).empty() ||
                                                    command.words[0].source != command.words[0].text))) {
      return false;
    }
    const bool is_numeric = is_numeric_word(std::string_view(word.source).substr(word.source.find('=') + 1));
    builder.record_assignment(name, is_numeric ? Value::number : Value::text);
    builder.record_declaration(name);
  }
  return true;
}

// Checks `read` and `mapfile`. `value_options` lists the option letters that take a value.
bool check_read_builtin(const SimpleCommand& command, std::string_view value_options, Value value,
                        ScriptBuilder& builder) {
  const auto& words = command.words;
  for (const Word& word : words) builder.record_value(word.text, std::nullopt);
  builder.record_value("REPLY", std::nullopt);
  for (size_t i = 1; i < words.size(); ++i) {
    const Word& word = words[i];
    if (!word.may_be_option()) {
      builder.record_implied_assignment(word.source, value, command.role);
    } else if (is_option_with_letters(word, "rsa") || (value == Value::array && word.equals_literal("-t"))) {
      if (has_character(word.text, 'a')) value = Value::array;
      if (word.text.find('a') < word.text.size() - 1) return false;
    } else if (!is_option_with_letters({word.text.substr(0, word.text.size() - 1), "", word.kind}, "rs") ||
               !has_character(value_options, word.text.back()) || ++i == words.size() ||
               words[i].kind == Kind::any) {
      return false;
    }
  }
  return true;
}

bool check_printf(const SimpleCommand& command, ScriptBuilder& builder) {
  Words words = Words(command.words).subspan(1);
  if (words.size() > 1 && words[0].equals_literal("-v")) {
    builder.record_implied_assignment(words[1].source, Value::text, command.role);
    builder.record_value(words[1].source, "$(printf)");
    words = words.subspan(2);
  }
  const bool options_ended = !words.empty() && words[0].equals_literal("--");
  if (options_ended) words = words.subspan(1);
  if (words.empty()) return true;
  if (!words[0].is_literal()) return words.size() == 1 && words[0].kind != Kind::any;
  // %n assigns to the variable named by its argument.
  const std::string& format = words[0].text;
  for (size_t index = format.find('%'); index != std::string::npos; index = format.find('%', index + 1)) {
    index = format.find_first_not_of("#'-+ 0123456789.*hjlLtz", index + 1);
    if (index == std::string::npos) break;
    if (format[index] == 'n') return false;
  }
  return options_ended || !format.starts_with("-v");
}

// `test -v 'a[$(p)]'` runs p, and an expansion could supply either argument.
bool check_test(Words words, ScriptBuilder& builder) {
  for (size_t i = 0; i < words.size(); ++i) {
    const Word& word = words[i];
    if (word.kind == Kind::any) {
      if (!word.source.starts_with('$') || !is_identifier(word.source.substr(1))) return false;
      builder.record_arithmetic_use(word.source.substr(1));
    }
    const bool may_test_variable = word.equals_literal("-v") || (!word.is_literal() && word.may_be_option());
    if (may_test_variable && i + 1 < words.size() &&
        (!words[i + 1].is_literal() || has_character(words[i + 1].text, '['))) {
      return false;
    }
  }
  return true;
}

// History expansion (-H) rewrites later lines, and -k treats arguments as assignments.
bool check_set(Words words) {
  for (const Word& word : words) {
    if (word.equals_literal("--")) break;
    if (!word.is_literal() || has_word("history histexpand keyword", word.text)) return false;
    if (word.may_be_option() && word.text.find_first_of("Hk") != std::string::npos) return false;
  }
  return true;
}

bool is_supported_builtin_use(const SimpleCommand& command, ScriptBuilder& builder) {
  const std::string& name = command.words[0].text;
  const Words words = Words(command.words).subspan(1);
  const auto all_arguments_match = [&](auto predicate) {
    return std::all_of(words.begin(), words.end(), predicate);
  };
  if (has_word("export declare typeset local readonly", name)) return check_declaration(command, builder);
  if (name == "read") return check_read_builtin(command, "dnNptu", Value::text, builder);
  if (name == "mapfile" || name == "readarray")
    return check_read_builtin(command, "dnu", Value::array, builder);
  if (name == "printf") return check_printf(command, builder);
  if (name == "test" || name == "[") return check_test(words, builder);
  if (name == "set") return check_set(words);
  if (name == "unset")
    return all_arguments_match(
        [](const Word& word) { return is_option_with_letters(word, "fv") || is_identifier(word.source); });
  if (name == "wait") {
    return all_arguments_match([](const Word& word) {
      return word.equals_literal("-n") || word.text == "$!" || !word.may_be_option();
    });
  }
  if (has_word("shopt hash jobs", name)) {
    const std::string_view safe_options = name == "jobs" ? "lprs" : "qrsu";
    return all_arguments_match([&](const Word& word) {
      return is_option_with_letters(word, safe_options) || !word.may_be_option();
    });
  }
  if (name == "source" || name == ".") check_script_file(words, builder);
  return !has_word("alias bind compgen complete enable fc getopts history let", name);
}

}  // namespace

void check_builtin(const SimpleCommand& command, ScriptBuilder& builder) {
  if (!is_supported_builtin_use(command, builder))
    builder.mark_unsupported(format_text("this use of {}", command.words[0].text));
}

void check_script_file(Words arguments, ScriptBuilder& builder) {
  const auto is_file = [](const Word& word) {
    const bool has_literal_basename = word.is_literal() || word.kind == Kind::in_unknown_directory;
    const auto components = split(word.text, '/');
    return has_literal_basename && !word.text.starts_with('-') && !components.empty() &&
           !parse_number(components.back()) && !has_word("stdin stdout stderr", components.back());
  };
  if (arguments.empty() || !is_file(arguments[0])) {
    builder.mark_unsupported("a script that is not in a file");
    if (arguments.empty() || arguments[0].is_literal() || arguments[0].source.starts_with("<("))
      return builder.record_input_script();
    // The expansion could evaluate to -c.
    if (arguments.size() > 1) builder.record_dynamic_script(arguments[1].source);
    return;
  }
  builder.add_command({.words = {arguments.begin(), arguments.end()},
                       .role = SimpleCommand::Role::indirect,
                       .is_script_file = true});
}

}  // namespace cordon
