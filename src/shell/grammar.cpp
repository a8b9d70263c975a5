
#include <algorithm>

#include "base/format.h"
#include "base/word_list.h"
#include "shell/parser.h"
#include "shell/wrappers.h"

namespace cordon {

Script split_script(std::string_view line) {
  ScriptBuilder builder;
  try {
    if (line.size() >= Script::kMaxBytes) {
      throw ParseError{format_text("{} KiB or more of text", Script::kMaxBytes >> 10),
                       Script::Coverage::none};
    }
    // Bash uses \x01 and \x7f internally to mark quoted text.
    if (line.find_first_of(std::string_view("\0\x01\x7f", 3)) != std::string_view::npos) {
      throw ParseError{"a control character", Script::Coverage::none};
    }
    Parser(line, builder, {}).read_script();
  } catch (const ParseError& parse_error) {
    builder.mark_unsupported(parse_error.cause);
    builder.reduce_coverage(parse_error.coverage);
  }
  return builder.build_script();
}

void Parser::read_script() {
  read_list();
  if (!is_at_end()) throw_unexpected_syntax();
  if (!pending_documents_.empty()) throw ParseError{"an unterminated here-document"};
}

// Stops before the token that ends the enclosing construct.
void Parser::read_list() {
  const ScriptBuilder::NestingScope nesting_scope(builder_);
  for (;;) {
    builder_.break_chain();
    skip_newlines();
    if (is_at_end() || peek() == ')' || peek() == ';') return;
    if (has_word("then elif else fi do done esac }", peek_keyword())) return;
    for (read_pipeline(); rest().starts_with("&&") || rest().starts_with("||"); read_pipeline()) {
      if (peek() == '|') builder_.break_chain();
      position_ += 2;
      skip_newlines();
    }
    builder_.break_chain();
    if (rest().starts_with(";;") || rest().starts_with(";&")) return;
    if (!accept(";") && !accept("&") && peek() != '\n') return;
  }
}

void Parser::read_pipeline() {
  for (;;) {
    if (accept_keyword("time")) {
      accept_keyword("-p");
      if (peek_keyword().starts_with('-')) builder_.mark_unsupported("an option of time");
    } else if (!accept_keyword("!")) {
      break;
    } else if (peek() == '(') {
      throw_unexpected_syntax();  // !(x) may be an extended glob.
    }
  }
  const size_t first_index = builder_.get_command_count();
  for (read_command(); peek() == '|' && peek(1) != '|'; read_command()) {
    builder_.mark_output_captured(first_index);
    position_ += peek(1) == '&' ? 2 : 1;
    skip_newlines();
  }
}

void Parser::read_command() {
  if (accept_keyword("function")) {
    require_bash("function");
    if (!read_word().is_literal()) throw_unexpected_syntax();
    if (accept("(")) expect(")");
    read_function_body();
  } else if (!read_compound()) {
    read_simple_command();
  }
  skip_blanks();
}

bool Parser::read_compound() {
  if (accept("((")) {
    require_bash("((");
    read_arithmetic("))");
  } else if (accept("(")) {
    read_list();
    expect(")");
  } else if (accept_keyword("{")) {
    read_list();
    expect_keyword("}");
  } else if (accept_keyword("if")) {
    read_if();
  } else if (accept_keyword("while") || accept_keyword("until")) {
    read_list();
    expect_keyword("do");
    read_list();
    expect_keyword("done");
  } else if (accept_keyword("for")) {
    read_for();
  } else if (accept_keyword("case")) {
    read_case();
  } else if (accept_keyword("[[")) {
    read_conditional();
  } else {
    return false;
  }
  SimpleCommand redirections{.role = context_.role};
  while (read_redirection(redirections)) {
  }
  if (redirections.has_input_file || !redirections.outputs.empty())
    builder_.add_command(std::move(redirections));
  return true;
}

void Parser::read_if() {
  do {
    read_list();
    expect_keyword("then");
    read_list();
  } while (accept_keyword("elif"));
  if (accept_keyword("else")) read_list();
  expect_keyword("fi");
}

void Parser::read_for() {
  if (accept("((")) {
    for (const std::string_view terminator : {";", ";", "))"}) read_arithmetic(terminator);
  } else {
    const Word variable = read_word();
    skip_newlines();
    bool is_numeric = accept_keyword("in");
    if (!is_numeric) builder_.record_value(variable.source, "$@");
    for (const bool has_list = is_numeric; has_list && is_at_word();) {
      const Word value = read_word();
      is_numeric &= is_numeric_word(value.source);
      builder_.record_value(variable.source, value.source);
    }
    builder_.record_implied_assignment(variable.source,
                                       is_numeric ? ScriptBuilder::Value::number : ScriptBuilder::Value::text,
                                       context_.role);
  }
  accept(";");
  skip_newlines();
  expect_keyword("do");
  read_list();
  expect_keyword("done");
}

void Parser::read_case() {
  read_word();
  skip_newlines();
  expect_keyword("in");
  for (skip_newlines(); !accept_keyword("esac"); skip_newlines()) {
    accept("(");
    do {
      if (read_word().text == "esac") throw_unexpected_syntax();
    } while (accept("|"));
    expect(")");
    read_list();
    if (!accept(";;&") && !accept(";;") && !accept(";&")) return expect_keyword("esac");
  }
}

void Parser::read_conditional() {
  require_bash("[[");
  std::vector<Word> words;
  while (!accept_keyword("]]")) {
    if (is_at_word()) {
      words.push_back(read_word(!words.empty() && words.back().source == "=~"));
      if (peek() == '(') throw_unexpected_syntax();
    } else if (accept("&&") || accept("||")) {
      skip_newlines();
    } else if (!accept("(") && !accept(")") && !accept("<") && !accept(">")) {
      throw_unexpected_syntax();
    }
  }
  for (size_t i = 0; i + 1 < words.size(); ++i) {
    if (words[i].source == "-v" && !is_identifier(words[i + 1].source))
      builder_.mark_unsupported("-v with no plain name");
    if (i == 0 || !has_word("-eq -ne -lt -le -gt -ge", words[i].source)) continue;
    for (const Word* operand : {&words[i - 1], &words[i + 1]}) {
      if (operand->source.starts_with('~')) builder_.mark_unsupported("arithmetic on a path");
      if (is_numeric_word(operand->text) && !operand->is_literal()) continue;
      const std::string expression = operand->text + ";";
      Parser parser(expression, builder_, context_);
      parser.read_arithmetic(";");
      if (!parser.is_at_end()) parser.throw_unexpected_syntax();
    }
  }
}

void Parser::read_simple_command() {
  if (has_word("then elif else fi do done esac } in ]] ! select coproc", peek_keyword()))
    throw_unexpected_syntax();
  const size_t start = position_;
  SimpleCommand command{.role = context_.role};
  try {
    for (;;) {
      if (read_redirection(command)) continue;
      if (!is_at_word()) break;
      if (command.words.empty() && !get_assigned_name(rest()).empty()) {
        read_assignment(command);
        continue;
      }
      const Word& word = command.words.emplace_back(read_word());
      if (has_character("<>", peek()) && word.source.starts_with('{') && word.source.ends_with('}')) {
        builder_.mark_unsupported("a redirection that sets a variable");
      }
    }
  } catch (const ParseError&) {
    builder_.add_command(std::move(command));  // A deny rule may match the words parsed so far.
    throw;
  }
  if (position_ == start) throw_unexpected_syntax();
  if (command.words.size() == 1 && command.assignments.empty() && command.words[0].is_literal() &&
      accept("(")) {
    expect(")");
    return read_function_body();
  }
  add_with_inner_commands(std::move(command), builder_, context_);
}

void Parser::read_assignment(SimpleCommand& command) {
  Word& word = command.assignments.emplace_back(read_word());
  const std::string_view value = std::string_view(word.source).substr(word.source.find('=') + 1);
  if (!value.empty() || peek() != '(') {
    builder_.record_assigned_value(word.source);
    return builder_.record_assignment(get_assigned_name(word.source), is_numeric_word(value)
                                                                          ? ScriptBuilder::Value::number
                                                                          : ScriptBuilder::Value::text);
  }
  builder_.record_assignment(get_assigned_name(word.source), ScriptBuilder::Value::array);
  if (!pending_documents_.empty()) throw_unexpected_syntax();
  const size_t start = position_++;
  for (skip_newlines(); !accept(")"); skip_newlines()) {
    if (peek() == '[') throw ParseError{"an array subscript"};
    read_word();
  }
  if (!is_at_end() && !has_character(" \t\n;&|)", peek())) throw_unexpected_syntax();
  word.source += text_.substr(start, position_ - start);
  builder_.record_assigned_value(word.source);
  word.text = word.source;
  word.kind = Word::Kind::any;
}

void Parser::read_function_body() {
  builder_.record_function();
  skip_newlines();
  if (!read_compound()) throw_unexpected_syntax();
}

bool Parser::read_redirection(SimpleCommand& command) {
  skip_blanks();
  const size_t digit_count = std::min(rest().find_first_not_of("0123456789"), rest().size());
  const bool redirects_both_streams = rest().starts_with("&>");
  if (!redirects_both_streams && (!has_character("<>", peek(digit_count)) || peek(digit_count + 1) == '('))
    return false;
  if (redirects_both_streams || digit_count > 1) require_bash("this redirection");
  if (digit_count > 3) throw_unexpected_syntax();
  position_ += digit_count;

  std::string_view redirect_operator;
  for (const std::string_view candidate :
       {"&>>", "&>", "<<<", "<<-", "<<", "<>", "<&", "<", ">>", ">|", ">&", ">"}) {
    if (redirect_operator.empty() && rest().starts_with(candidate)) redirect_operator = candidate;
  }
  position_ += redirect_operator.size();
  Word target = read_word();
  if (redirect_operator.ends_with('&')) {
    // Bash treats any other word as a file name and expands it twice.
    if (target.source != "-" && !parse_number(target.source))
      builder_.mark_unsupported("a file's name after >& or <&");
    return true;
  }
  builder_.record_redirection();
  if (redirect_operator == "<<<") builder_.record_value(Script::kInputVariable, target.source);
  if (redirect_operator == "<<" || redirect_operator == "<<-") {
    if (target.source.find_first_of("$`(\n\t") != std::string::npos || target.text.empty()) {
      throw ParseError{"an unusual here-document delimiter"};
    }
    pending_documents_.push_back({target.text, target.text == target.source, redirect_operator == "<<-"});
  } else if (redirect_operator != "<<<" && !target.equals_literal("/dev/null")) {
    command.has_input_file |= redirect_operator == "<";
    if (redirect_operator != "<") command.outputs.push_back(std::move(target));
  }
  return true;
}

}  // namespace cordon
