#include "shell/script_builder.h"

#include <algorithm>

#include "base/format.h"
#include "base/paths.h"
#include "base/word_list.h"

namespace cordon {
namespace {

// Bash evaluates values assigned to these variables, or stores arrays in them.
constexpr std::string_view kSpecialBashVariables =
    "OPTIND RANDOM SRANDOM SECONDS HISTCMD LINENO MAILCHECK EPOCHSECONDS PPID UID EUID PS0 PS1 PS2 PS4 "
    "PROMPT_COMMAND SHELLOPTS POSIXLY_CORRECT DIRSTACK PIPESTATUS GROUPS FUNCNAME MAPFILE";

}  // namespace

bool Word::may_be_option() const {
  return text.starts_with('-') || (!is_literal() && (text.empty() || text.find_first_of("$`*?[{") == 0));
}

std::string_view SimpleCommand::program_name() const {
  return words.empty() ? std::string_view() : get_basename(words[0].text);
}

bool is_private_variable(std::string_view name) {
  return name != "_" && to_ascii_lower(name) == name && !name.ends_with("_proxy") &&
         !name.starts_with("npm_");
}

size_t get_identifier_length(std::string_view text) {
  constexpr std::string_view kNameCharacters =
      "abcdefghijklmnopqrstuvwxyz_ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
  if (text.empty() || (text[0] >= '0' && text[0] <= '9')) return 0;
  return std::min(text.find_first_not_of(kNameCharacters), text.size());
}

bool is_identifier(std::string_view text) {
  return !text.empty() && get_identifier_length(text) == text.size();
}

std::string_view get_assigned_name(std::string_view word) {
  const std::string_view rest = word.substr(get_identifier_length(word));
  return rest.starts_with('=') || rest.starts_with("+=") ? word.substr(0, word.size() - rest.size()) : "";
}

bool is_numeric_word(std::string_view text) {
  if (text == "$?" || text == "$#" || text.find_first_not_of("0123456789-{.}") == std::string_view::npos) {
    return true;
  }
  if (!text.starts_with("$((")) return false;
  int depth = 0;
  for (size_t i = 1; i < text.size(); ++i) {
    depth += text[i] == '(' ? 1 : text[i] == ')' ? -1 : 0;
    if (depth == 0) return i + 1 == text.size();
  }
  return false;
}

ScriptBuilder::NestingScope::NestingScope(ScriptBuilder& builder) : builder_(builder) {
  if (builder.depth_ == Script::kMaxDepth) {
    throw ParseError{format_text("more than {} levels of nesting", Script::kMaxDepth),
                     Script::Coverage::none};
  }
  ++builder.depth_;
}

void ScriptBuilder::add_command(SimpleCommand command) {
  if (script_.commands.size() == Script::kMaxCommands) {
    throw ParseError{format_text("more than {} commands", Script::kMaxCommands), Script::Coverage::none};
  }
  command.chain_id = chain_id_;
  script_.commands.push_back(std::move(command));
}

void ScriptBuilder::mark_unsupported(std::string_view cause) {
  constexpr size_t kMaxReasonLength = 120;
  if (script_.unsupported_reason.empty()) script_.unsupported_reason = cause.substr(0, kMaxReasonLength);
}

void ScriptBuilder::record_assignment(std::string_view name, Value value) {
  script_.defines_names = true;
  if (!is_identifier(name) || name.starts_with("BASH") || has_word(kSpecialBashVariables, name)) {
    mark_unsupported(format_text("an assignment to {}", name));
  }
  if (value != Value::number) text_variables_.emplace(name);
  if (value == Value::array) array_variables_.emplace(name);
}

void ScriptBuilder::record_implied_assignment(std::string_view name, Value value, SimpleCommand::Role role) {
  record_assignment(name, value);
  const std::string text = std::string(name) + "=";
  add_command({.assignments = {{text, text, Word::Kind::single_unknown}}, .role = role});
}

void ScriptBuilder::record_assigned_value(std::string_view assignment) {
  const std::string_view name = get_assigned_name(assignment);
  if (name.empty()) return;
  const std::string_view value = assignment.substr(assignment.find('=') + 1);
  record_value(name,
               assignment[name.size()] == '+' ? format_text("${{{}}}{}", name, value) : std::string(value));
}

void ScriptBuilder::record_value(std::string_view name, std::optional<std::string> source) {
  script_.variable_values.emplace(name, std::move(source));
}

void ScriptBuilder::mark_output_captured(size_t first_index) {
  for (size_t i = first_index; i < script_.commands.size(); ++i)
    script_.commands[i].is_output_captured = true;
}

void ScriptBuilder::record_declaration(std::string_view name) {
  declared_variables_.emplace(name);
}

void ScriptBuilder::record_arithmetic_use(std::string_view name) {
  if (name == "RANDOM" || name == "SECONDS") return;
  if (!is_private_variable(name))
    mark_unsupported(format_text("arithmetic on ${}, which may hold code", name));
  arithmetic_variables_.emplace(name);
}

Script ScriptBuilder::build_script() {
  for (const std::string& name : arithmetic_variables_) {
    if (text_variables_.contains(name))
      mark_unsupported(format_text("arithmetic on ${}, which may hold code", name));
  }
  for (const std::string& name : declared_variables_) {
    if (array_variables_.contains(name)) mark_unsupported(format_text("a declaration of the array {}", name));
  }
  return std::move(script_);
}

}  // namespace cordon
