// A recursive-descent parser for the unambiguous subset of bash's grammar. grammar.cpp parses commands,
// words.cpp words, and expansions.cpp expansions.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "shell/script_builder.h"

namespace cordon {

struct ParseContext {
  SimpleCommand::Role role = SimpleCommand::Role::direct;
  bool is_bash = true;  // Other shells interpret bash-specific syntax differently.
};

class Parser {
 public:
  Parser(std::string_view text, ScriptBuilder& builder, ParseContext context)
      : text_(text), builder_(builder), context_(context) {}

  // Throws ParseError.
  void read_script();

 private:
  enum class Quoting { none, double_quotes, operand };

  struct HereDocument {
    std::string delimiter;
    bool has_expansions;
    bool strips_tabs;
  };

  char peek(size_t offset = 0) const {
    return position_ + offset < text_.size() ? text_[position_ + offset] : '\0';
  }
  std::string_view rest() const { return text_.substr(position_); }
  bool is_at_end() const { return position_ == text_.size(); }

  // grammar.cpp
  void read_list();
  void read_pipeline();
  void read_command();
  bool read_compound();
  void read_if();
  void read_for();
  void read_case();
  void read_conditional();
  void read_simple_command();
  void read_assignment(SimpleCommand& command);
  void read_function_body();
  bool read_redirection(SimpleCommand& command);

  // words.cpp
  bool accept(std::string_view token);
  void expect(std::string_view token);
  std::string_view peek_keyword();
  bool accept_keyword(std::string_view keyword);
  void expect_keyword(std::string_view keyword);
  [[noreturn]] void throw_unexpected_syntax() const;
  void require_bash(std::string_view syntax);
  void skip_blanks();
  void skip_newlines();
  bool is_at_word();
  Word read_word(bool is_regex = false);
  void read_unquoted(Word& word, bool& in_braces);
  void read_escape(Word& word);
  void read_double_quoted(Word& word, char terminator);
  void read_here_document(const HereDocument& document);

  // expansions.cpp
  bool read_expansion(Word& word, Quoting quoting);
  Word::Kind read_dollar(Quoting quoting);
  void read_ansi_quoted(Word& word);
  void read_backquoted();
  void read_substitution();
  bool read_parameter();
  void read_operand();
  void read_arithmetic(std::string_view terminator);
  void read_arithmetic_variable();

  std::string_view text_;
  size_t position_ = 0;
  ScriptBuilder& builder_;
  ParseContext context_;
  std::vector<HereDocument> pending_documents_;  // Here-documents whose bodies start after the next newline.
  int substitution_depth_ = 0;
};

}  // namespace cordon
