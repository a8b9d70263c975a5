
#include <algorithm>
#include <utility>

#include "base/format.h"
#include "base/word_list.h"
#include "shell/parser.h"

namespace cordon {
namespace {

using Kind = Word::Kind;

constexpr std::string_view kWordDelimiters = " \t\n;&|()<>";

void append_literal(Word& word, std::string_view literal) {
  word.text += literal;
  if (word.kind == Kind::single_unknown && has_character(literal, '/'))
    word.kind = Kind::in_unknown_directory;
}

// {Z..a} expands to a range that includes a backslash and a backquote, both of which bash interprets.
bool is_mixed_case_range(std::string_view text) {
  return text.size() > 4 && text.substr(2, 2) == ".." && text[1] >= 'A' &&
         (text[1] >= 'a') != (text[4] >= 'a');
}

bool has_line_continuation(std::string_view line) {
  return (line.size() - (line.find_last_not_of('\\') + 1)) % 2 == 1;
}

}  // namespace

bool Parser::accept(std::string_view token) {
  skip_blanks();
  if (!rest().starts_with(token)) return false;
  position_ += token.size();
  return true;
}

void Parser::expect(std::string_view token) {
  if (!accept(token)) throw_unexpected_syntax();
}

// Returns the next word's source text without consuming it, truncated to a length that exceeds every reserved
// word.
std::string_view Parser::peek_keyword() {
  skip_blanks();
  const std::string_view prefix = rest().substr(0, 10);
  const std::string_view word = prefix.substr(0, prefix.find_first_of(kWordDelimiters));
  const bool has_process_substitution =
      has_character("<>", peek(word.size())) && peek(word.size() + 1) == '(';
  return has_process_substitution ? std::string_view() : word;
}

bool Parser::accept_keyword(std::string_view keyword) {
  return peek_keyword() == keyword && accept(keyword);
}

void Parser::expect_keyword(std::string_view keyword) {
  if (!accept_keyword(keyword)) throw_unexpected_syntax();
}

void Parser::throw_unexpected_syntax() const {
  if (is_at_end()) throw ParseError{"an unterminated quote or construct", Script::Coverage::none};
  throw ParseError{format_text("the syntax at \"{}\"", rest().substr(0, 16))};
}

void Parser::require_bash(std::string_view syntax) {
  if (!context_.is_bash) builder_.mark_unsupported(format_text("{} in a shell other than bash", syntax));
}

// Also skips a comment, but not the newline that ends it.
void Parser::skip_blanks() {
  for (;;) {
    if (peek() == ' ' || peek() == '\t') {
      ++position_;
    } else if (rest().starts_with("\\\n")) {
      // Bash joins continued lines before tokenizing, so the continuation could split an operator.
      if (position_ > 0 && !has_character(" \t\n", text_[position_ - 1]) &&
          has_character("(-<>&|;\\#", peek(2)))
        throw_unexpected_syntax();
      position_ += 2;
    } else {
      if (peek() == '#') position_ = std::min(text_.find('\n', position_), text_.size());
      return;
    }
  }
}

void Parser::skip_newlines() {
  while (accept("\n")) {
    for (const HereDocument& document : std::exchange(pending_documents_, {})) read_here_document(document);
  }
}

bool Parser::is_at_word() {
  skip_blanks();
  return !is_at_end() &&
         (!has_character(kWordDelimiters, peek()) || (has_character("<>", peek()) && peek(1) == '('));
}

// If `is_regex` is true (the operand of =~), | and parentheses are part of the word.
Word Parser::read_word(bool is_regex) {
  if (!is_at_word()) throw_unexpected_syntax();
  const size_t start = position_;
  Word word;
  if (peek() == '~') word.kind = Kind::single_unknown;
  int group_depth = 0;
  bool in_braces = false;
  while (!is_at_end()) {
    const char c = peek();
    if (read_expansion(word, Quoting::none)) continue;
    if (rest().starts_with("\\\n") && has_character(" \t", peek(2))) break;
    if (is_regex && (c == '(' || c == '|' || (group_depth > 0 && (c == ')' || c == ' ')))) {
      group_depth += c == '(' ? 1 : c == ')' ? -1 : 0;
      word.text += text_[position_++];
    } else if (has_character(kWordDelimiters, c)) {
      break;
    } else {
      read_unquoted(word, in_braces);
    }
  }
  if (group_depth > 0) throw_unexpected_syntax();
  word.source = text_.substr(start, position_ - start);
  if (word.source == "[") word.kind = Kind::literal;
  return word;
}

void Parser::read_unquoted(Word& word, bool& in_braces) {
  const char c = peek();
  if (c == '\\') return read_escape(word);
  ++position_;
  if (c == '"') return read_double_quoted(word, '"');
  if (c == '\'') {
    const size_t end = text_.find('\'', position_);
    if (end == std::string_view::npos) throw ParseError{"an unterminated quote", Script::Coverage::none};
    append_literal(word, text_.substr(position_, end - position_));
    position_ = end + 1;
    return;
  }
  in_braces |= c == '{';
  if (c == '{' && is_mixed_case_range(text_.substr(position_ - 1)))
    builder_.mark_unsupported("a brace range that mixes upper and lower case");
  // {$,}{x} expands to ${x}.
  if (c == '$' && in_braces) builder_.mark_unsupported("a lone $ in braces");
  if (has_character("*?[", c) || (in_braces && (c == ',' || (c == '.' && peek() == '.'))))
    word.kind = Kind::any;
  append_literal(word, {&c, 1});
}

void Parser::read_escape(Word& word) {
  if (peek(1) == '\n' || position_ + 1 == text_.size()) throw ParseError{"a line continued inside a word"};
  append_literal(word, text_.substr(position_ + 1, 1));
  position_ += 2;
}

// Also parses a here-document body, for which `terminator` is NUL and parsing runs to the end of the text.
void Parser::read_double_quoted(Word& word, char terminator) {
  while (peek() != terminator) {
    if (is_at_end()) throw_unexpected_syntax();
    if (read_expansion(word, Quoting::double_quotes)) continue;
    if (rest().starts_with("\\\n")) {
      position_ += 2;
    } else if (peek() == '\\' && has_character("$`\"\\", peek(1))) {
      read_escape(word);
    } else {
      append_literal(word, text_.substr(position_++, 1));
    }
  }
  if (!is_at_end()) ++position_;
}

void Parser::read_here_document(const HereDocument& document) {
  std::string body;
  for (;;) {
    std::string line;
    for (bool is_continued = true; is_continued;) {
      if (is_at_end()) throw ParseError{"an unterminated here-document"};
      const std::string_view segment = rest().substr(0, rest().find('\n'));
      position_ = std::min(position_ + segment.size() + 1, text_.size());
      is_continued = document.has_expansions && has_line_continuation(segment);
      if (is_continued) require_bash("a continued line of a here-document");
      line += segment.substr(0, segment.size() - (is_continued ? 1 : 0));
    }
    if (document.strips_tabs) line.erase(0, line.find_first_not_of('\t'));
    if (line == document.delimiter) break;
    // Inside a substitution, bash also ends the here-document at "EOF)".
    if (substitution_depth_ > 0 && line.starts_with(document.delimiter) && has_character(line, ')')) {
      throw ParseError{"a here-document that ends with its substitution"};
    }
    body += line + "\n";
  }
  builder_.record_value(Script::kInputVariable, body);
  Word ignored;
  if (document.has_expansions) Parser(body, builder_, context_).read_double_quoted(ignored, '\0');
}

}  // namespace cordon
