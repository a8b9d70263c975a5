
#include <utility>

#include "base/format.h"
#include "base/word_list.h"
#include "shell/parser.h"

namespace cordon {
namespace {

using Kind = Word::Kind;

constexpr std::string_view kDigits = "0123456789";
constexpr std::string_view kNumericParameters = "?#$";
constexpr std::string_view kSpecialParameters = "0123456789@*?#$!-";

}  // namespace

// Returns false without consuming input if no expansion starts at the current position.
bool Parser::read_expansion(Word& word, Quoting quoting) {
  const size_t start = position_;
  const bool is_quoted = quoting != Quoting::none;
  Kind kind = Kind::single_unknown;
  if (peek() == '`') {
    read_backquoted();
    if (!is_quoted) kind = Kind::any;
  } else if (!is_quoted && has_character("<>", peek()) && peek(1) == '(') {
    if (peek(2) == '(') throw_unexpected_syntax();
    read_substitution();
  } else if (!is_quoted && rest().starts_with("$'")) {
    read_ansi_quoted(word);
    return true;
  } else if (peek() == '$') {
    kind = read_dollar(quoting);
  }
  if (position_ == start) return false;
  word.text += text_.substr(start, position_ - start);
  if (word.kind != Kind::any) word.kind = kind;
  return true;
}

Kind Parser::read_dollar(Quoting quoting) {
  const ScriptBuilder::NestingScope nesting_scope(builder_);
  const char next_character = peek(1);
  bool is_list = next_character == '@';
  if (rest().starts_with("$((")) {
    position_ += 3;
    builder_.record_substitution();
    read_arithmetic("))");
    return Kind::single_unknown;
  }
  if (next_character == '(') {
    read_substitution();
  } else if (next_character == '{') {
    is_list = read_parameter();
  } else if (has_character(kSpecialParameters, next_character)) {
    position_ += 2;
    if (next_character == '$' && has_character("({['", peek())) throw_unexpected_syntax();
    if (has_character(kNumericParameters, next_character)) return Kind::single_unknown;
  } else if (const size_t length = get_identifier_length(rest().substr(1)); length > 0) {
    position_ += 1 + length;
    if (quoting != Quoting::none && rest().starts_with("\\\n")) throw_unexpected_syntax();
  } else if (next_character == '[' || rest().starts_with("$\\\n") || quoting == Quoting::operand ||
             (next_character == '"' && quoting == Quoting::none)) {
    throw_unexpected_syntax();
  }
  return is_list || quoting == Quoting::none ? Kind::any : Kind::single_unknown;
}

void Parser::read_ansi_quoted(Word& word) {
  constexpr std::string_view kEscapes = "abefnrtv\\'\"";
  constexpr std::string_view kEscapeValues = "\a\b\x1b\f\n\r\t\v\\'\"";
  require_bash("$'");
  for (position_ += 2; peek() != '\''; ++position_) {
    if (is_at_end() || (peek() == '\\' && position_ + 1 == text_.size())) throw_unexpected_syntax();
    if (peek() != '\\') {
      word.text += peek();
    } else if (const size_t escape_index = kEscapes.find(text_[++position_]);
               escape_index != std::string_view::npos) {
      word.text += kEscapeValues[escape_index];
    } else {
      word.text += format_text("$'\\{}'", peek());
      if (word.kind != Kind::any) word.kind = Kind::single_unknown;
    }
  }
  ++position_;
}

void Parser::read_backquoted() {
  const size_t end = text_.find_first_of("`\\", position_ + 1);
  if (end == std::string_view::npos) throw ParseError{"an unterminated backquote"};
  if (text_[end] == '\\') throw ParseError{"a backslash in backquotes"};
  builder_.record_substitution();
  Parser(text_.substr(position_ + 1, end - position_ - 1), builder_, context_).read_script();
  position_ = end + 1;
}

// Reads $(...), <(...) or >(...).
void Parser::read_substitution() {
  builder_.record_substitution();
  const size_t start = position_;
  position_ += 2;
  auto outer_documents = std::exchange(pending_documents_, {});
  ++substitution_depth_;
  const size_t first_index = builder_.get_command_count();
  read_list();
  builder_.mark_output_captured(first_index);
  expect(")");
  --substitution_depth_;
  // Bash versions disagree on where the body of such a here-document starts.
  if (!pending_documents_.empty() ||
      (!outer_documents.empty() && has_character(text_.substr(start, position_ - start), '\n'))) {
    throw ParseError{"a here-document that crosses a substitution"};
  }
  pending_documents_ = std::move(outer_documents);
}

// Reads ${...}. Returns true if it may expand to several words even when quoted.
bool Parser::read_parameter() {
  const size_t start = position_;
  position_ += 2;
  if (peek() == '#' && peek(1) != '}') ++position_;
  const std::string_view name = rest().substr(0, get_identifier_length(rest()));
  if (!name.empty()) {
    position_ += name.size();
  } else if (has_character(kSpecialParameters, peek()) && !has_character("!$", peek())) {
    ++position_;
    while (has_character(kDigits, peek())) ++position_;
  } else {
    throw_unexpected_syntax();
  }
  const bool has_subscript = !name.empty() && peek() == '[';
  if (rest().starts_with("[@]") || rest().starts_with("[*]")) {
    position_ += 3;
  } else if (has_subscript) {
    ++position_;
    read_arithmetic("]");
  }

  if (peek() == ':' && !has_character("-=+?", peek(1))) {
    read_arithmetic("}");
  } else {
    if (peek() == ':') ++position_;
    if (!has_character("}-=+?#%/^,", peek())) throw_unexpected_syntax();
    if (peek() == '=') {
      const auto value = has_subscript ? ScriptBuilder::Value::array : ScriptBuilder::Value::text;
      builder_.record_implied_assignment(name, value, context_.role);
    }
    const size_t operator_index = position_;
    read_operand();
    if (text_[operator_index] == '=')
      builder_.record_value(name, std::string(text_.substr(start, position_ - start)));
  }
  return has_character(text_.substr(start, position_ - start), '@');
}

// Quoting rules in an operand depend on the operator and the enclosing quotes, so only unambiguous cases are
// accepted.
void Parser::read_operand() {
  Word ignored;
  bool in_quotes = false;
  while (peek() != '}') {
    if (read_expansion(ignored, Quoting::operand)) continue;
    const char c = peek();
    if (is_at_end() || c == '\'' || c == '{' || (has_character("<>", c) && peek(1) == '('))
      throw_unexpected_syntax();
    if (c == '\\' && (in_quotes || peek(1) == '\n' || position_ + 1 == text_.size()))
      throw_unexpected_syntax();
    in_quotes ^= c == '"';
    position_ += c == '\\' ? 2 : 1;
  }
  if (in_quotes) throw_unexpected_syntax();
  ++position_;
}

// Reads numbers, operators and variables up to and including `terminator`.
void Parser::read_arithmetic(std::string_view terminator) {
  int depth = 0;
  while (depth > 0 || !rest().starts_with(terminator)) {
    const char c = peek();
    if (has_character(kDigits, c)) {
      while (has_character(kDigits, peek()) || peek() == '#' ||
             get_identifier_length(rest().substr(0, 1)) > 0)
        ++position_;
    } else if (c == '$' || get_identifier_length(rest()) > 0) {
      read_arithmetic_variable();
    } else if (has_character(" \t\n+-*/%<>=!~&|^?:,(", c) || (c == ')' && depth > 0)) {
      if (has_character("<>", c) && peek(1) == '(') throw_unexpected_syntax();
      depth += c == '(' ? 1 : c == ')' ? -1 : 0;
      ++position_;
    } else {
      throw ParseError{"arithmetic on more than numbers and variables"};
    }
  }
  position_ += terminator.size();
}

void Parser::read_arithmetic_variable() {
  const bool in_braces = rest().starts_with("${");
  const bool is_length = rest().starts_with("${#");
  const bool has_dollar = peek() == '$';
  position_ += is_length ? 3 : in_braces ? 2 : has_dollar ? 1 : 0;
  const std::string_view name = rest().substr(0, get_identifier_length(rest()));
  if (name.empty() && !has_character("?#", peek()))
    throw ParseError{"arithmetic on text, which may hold code"};
  position_ += name.empty() ? 1 : name.size();
  if (!name.empty() && !is_length) builder_.record_arithmetic_use(name);
  if (is_length && rest().starts_with("[@]")) position_ += 3;
  if (in_braces && peek() != '}') throw_unexpected_syntax();
  if (in_braces) ++position_;
  // Adjacent tokens would be concatenated into the name of a different variable.
  if (peek() == '$' || get_identifier_length(rest()) > 0) throw_unexpected_syntax();
}

}  // namespace cordon
