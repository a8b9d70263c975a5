#include "shell/shell_text.h"

#include <algorithm>
#include <utility>

#include "base/word_list.h"
#include "shell/script_builder.h"

namespace cordon {
namespace {

constexpr std::string_view kPositionalParameters = "0123456789@*";

class ShellTextScanner {
 public:
  ShellTextScanner(std::string_view text, bool expands_globs) : rest_(text), expands_globs_(expands_globs) {}

  ShellText scan_text() {
    while (!rest_.empty()) scan_token();
    end_word();
    return std::move(result_);
  }

 private:
  std::string_view consume_bytes(size_t length) {
    const std::string_view consumed = rest_.substr(0, length);
    rest_.remove_prefix(consumed.size());
    return consumed;
  }

  // Consumes input through the `close` that matches an already consumed `open`, and returns the text between
  // them.
  std::string_view consume_bracketed(char open, char close) {
    size_t length = 0;
    for (int depth = 1; length < rest_.size(); ++length) {
      depth += rest_[length] == close ? -1 : rest_[length] == open ? 1 : 0;
      if (depth == 0) break;
    }
    return consume_bytes(length + 1).substr(0, length);
  }

  void add_expansion(bool is_plain = true) {
    if (!glob_.ends_with('*')) glob_ += '*';
    token_count_ += is_plain ? 1 : 2;
  }

  void end_word() {
    if (token_count_ > 1 && glob_.contains('*')) result_.assembled_names.push_back(to_ascii_lower(glob_));
    glob_.clear();
    token_count_ = 0;
  }

  void scan_token() {
    const char c = consume_bytes(1)[0];
    if (c == '$') {
      scan_dollar();
    } else if (c == '`') {
      result_.substitutions.emplace_back(consume_bracketed('`', '`'));
      add_expansion();
    } else if (expands_globs_ && has_character("*?[{", c)) {
      const std::string_view inside = c == '['   ? consume_bracketed('[', ']')
                                      : c == '{' ? consume_bracketed('{', '}')
                                                 : "";
      add_expansion(inside.empty());
    } else if (c == '/') {
      token_count_ = 0;
      end_word();
    } else if (has_character(" \t\n;&|()<>=", c)) {
      end_word();
    } else if (!has_character("'\"\\", c)) {
      glob_ += has_character("*?[", c) ? '_' : c;
      ++token_count_;
    }
  }

  void scan_dollar() {
    const char next = rest_.empty() ? ' ' : rest_[0];
    if (const size_t length = get_identifier_length(rest_); length > 0) {
      result_.variables.emplace_back(consume_bytes(length));
      return add_expansion();
    }
    if (has_character(kPositionalParameters, next)) {
      consume_bytes(1);
      result_.variables.emplace_back("@");
      return add_expansion();
    }
    if (next == '(') {
      consume_bytes(1);
      const std::string_view code = consume_bracketed('(', ')');
      if (!code.starts_with('(')) result_.substitutions.emplace_back(code);
      return add_expansion();
    }
    if (next == '{') {
      consume_bytes(1);
      return scan_parameter(consume_bracketed('{', '}'));
    }
    if (next == '\'') {
      // A numeric escape can encode any character, so the word could be anything.
      consume_bytes(1);
      if (consume_bracketed('\'', '\'').contains('\\')) result_.assembled_names.emplace_back("*");
    }
  }

  // `body` is the text between the braces of ${...}.
  void scan_parameter(std::string_view body) {
    if (body.starts_with('!')) body.remove_prefix(1);
    const size_t length = get_identifier_length(body);
    result_.variables.emplace_back(length > 0 ? body.substr(0, length) : "@");
    std::string_view operation = body.substr(length > 0 ? length : std::min<size_t>(body.size(), 1));
    if (operation.starts_with('['))
      operation.remove_prefix(std::min(operation.find(']'), operation.size() - 1) + 1);
    const size_t operator_index = operation.starts_with(':') ? 1 : 0;
    const bool has_default =
        operation.size() > operator_index && has_character("-=+?", operation[operator_index]);
    const bool trims = !has_default && operation.find_first_of(":#%") == 0;
    result_.trims_variables |= trims;
    add_expansion(operation.empty() || has_default || trims);
    if (has_default) result_.default_values.emplace_back(operation.substr(operator_index + 1));
  }

  std::string_view rest_;
  bool expands_globs_;
  std::string glob_;  // Glob for the current path component.
  int token_count_ = 0;
  ShellText result_;
};

}  // namespace

ShellText scan_shell_text(std::string_view text, bool expands_globs) {
  return ShellTextScanner(text, expands_globs).scan_text();
}

}  // namespace cordon
