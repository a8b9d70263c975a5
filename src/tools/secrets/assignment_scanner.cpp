// Scans a shell script, or a string that may be a command line, a connection string or a query.
#include "base/text.h"
#include "base/word_list.h"
#include "tools/secrets/characters.h"
#include "tools/secrets/config_fields.h"

namespace cordon {
namespace {

// An alias holds an assignment, whose value holds an option.
constexpr int kMaxAssignmentDepth = 3;
constexpr std::string_view kEscapedSingleQuote = R"('\'')";

constexpr auto is_unquoted_character = [](char character) {
  return is_key_character(character) || !has_character(" \t\r\n;&|)<>\"'", character);
};

bool can_hold_assignment(std::string_view text) {
  return text.contains('=') || text.contains(':') || text.contains("--");
}

class AssignmentScanner {
 public:
  AssignmentScanner(std::string_view text, size_t parent, int depth, ConfigFields& fields)
      : text_(text), parent_(parent), depth_(depth), fields_(fields) {}

  void scan_all_words() {
    for (; !text_.empty(); take_while(text_, is_blank)) {
      if (is_key_character(text_[0])) {
        scan_word(take_while(text_, is_key_character));
        continue;
      }
      const char character = take_prefix(text_, 1)[0];
      if (character == '\n') {
        open_quote_ = 0;
        skip_lines_without_assignment();
      } else if (character == open_quote_) {
        open_quote_ = 0;
      } else if (is_quote(character) && open_quote_ == 0) {
        open_quote_ = character;
      } else if (character == '$') {
        skip_prefix(text_, "{");
        take_while(text_, is_identifier_character);
      } else if (character == '\\' && !text_.empty() && is_quote(text_[0])) {
        text_.remove_prefix(1);
      }
    }
  }

 private:
  void skip_lines_without_assignment() {
    while (!text_.empty()) {
      const std::string_view line = text_.substr(0, text_.find('\n'));
      if (can_hold_assignment(line) || line.contains("set")) return;
      take_prefix(text_, line.size() + 1);
    }
  }

  void scan_word(std::string_view word) {
    if (text_.starts_with('=') && !text_.starts_with("==")) {
      text_.remove_prefix(1);
      scan_value(word, is_key_embedded(word));
    } else if (text_.starts_with(':') && is_header_name(word)) {
      text_.remove_prefix(1);
      take_while(text_, is_blank);
      scan_header_value(word);
    } else if (!text_.starts_with(' ')) {
      return;
    } else if (open_quote_ == 0 && (word == "set" || word == "setenv" || word == "SETUVAR")) {
      scan_set_command();
    } else if (word.starts_with("--") && text_.size() > 1 && text_[1] != '-') {
      text_.remove_prefix(1);
      fields_[scan_value(word, true)].is_option_argument = true;
    }
  }

  bool is_key_embedded(std::string_view key) const {
    return depth_ > 0 || open_quote_ != 0 || key.starts_with('-');
  }

  static bool is_header_name(std::string_view word) {
    return (word.contains('-') && !word.starts_with('-')) || equals_ignoring_case(word, "authorization");
  }

  void scan_header_value(std::string_view name) {
    std::string_view rest = text_;
    const std::string_view scheme = take_while(rest, is_letter);
    const bool has_scheme = rest.starts_with(' ') && has_word("basic bearer token", to_ascii_lower(scheme));
    if (has_scheme) text_ = rest.substr(1);
    const size_t index = scan_value(name, true);
    if (has_scheme && equals_ignoring_case(scheme, "basic"))
      fields_[index].encoding = ValueEncoding::base64_login;
  }

  // fish's `set -x NAME VALUE` and `SETUVAR --export NAME:VALUE`, and csh's `setenv NAME VALUE`.
  void scan_set_command() {
    std::string_view name;
    do {
      take_while(text_, is_blank);
      name = take_while(text_, is_key_character);
    } while (name.starts_with('-'));
    take_while(text_, [](char character) { return has_character(" \t:=", character); });
    if (!name.empty()) scan_value(name, is_key_embedded(name));
  }

  // Returns the index of the new field.
  size_t scan_value(std::string_view key, bool is_embedded) {
    ConfigField field{.key = key, .parent = parent_, .expands_dollar = true, .is_embedded = is_embedded};
    if (parent_ != ConfigField::kNoParent) field.is_comment = fields_[parent_].is_comment;
    if (text_.starts_with("$'")) text_.remove_prefix(1);
    if (depth_ > 0 && skip_prefix(text_, kEscapedSingleQuote)) {
      field.value = take_until(text_, kEscapedSingleQuote);
    } else if (skip_prefix(text_, "\\\"")) {
      field.value = take_string(text_, '\\', false);
    } else if (text_.starts_with('\'') && open_quote_ != '\'') {
      field.value = take_single_quoted();
      field.expands_dollar = false;
    } else if (text_.starts_with('"') && open_quote_ != '"') {
      field.value = take_string(text_, take_prefix(text_, 1)[0], true);
    } else {
      field.value = take_unquoted();
    }
    const size_t index = fields_.size();
    fields_.push_back(field);
    if (field.value.starts_with('{') && field.value.contains('"'))
      scan_tokens(field.value, ConfigFormat::json, index, fields_);
    else if (depth_ + 1 < kMaxAssignmentDepth && can_hold_assignment(field.value))
      AssignmentScanner(field.value, index, depth_ + 1, fields_).scan_all_words();
    return index;
  }

  // Only a JSON value may span lines: after any other unbalanced quote, code would count as the value.
  std::string_view take_single_quoted() {
    text_.remove_prefix(1);
    const std::string_view delimiters = text_.starts_with('{') ? "'" : "'\n";
    size_t end = text_.find_first_of(delimiters);
    while (end != std::string_view::npos && text_.substr(end).starts_with(kEscapedSingleQuote))
      end = text_.find_first_of(delimiters, end + kEscapedSingleQuote.size());
    const std::string_view contents = take_prefix(text_, end);
    skip_prefix(text_, "'");
    return contents;
  }

  std::string_view take_unquoted() {
    size_t end = 0;
    while (end < text_.size() && is_unquoted_character(text_[end])) {
      const bool is_escape = text_[end] == '\\' && end + 1 < text_.size();
      if (is_escape && has_character("\"'\r\n", text_[end + 1])) break;
      end += is_escape ? 2 : 1;
    }
    return take_prefix(text_, end);
  }

  std::string_view text_;
  size_t parent_;
  int depth_;
  ConfigFields& fields_;
  char open_quote_ = 0;  // The quote of the string, on this line, that the next word is in.
};

}  // namespace

void scan_assignments(std::string_view text, size_t parent, ConfigFields& fields) {
  if (parent != ConfigField::kNoParent && !can_hold_assignment(text)) return;
  AssignmentScanner(text, parent, parent == ConfigField::kNoParent ? 0 : 1, fields).scan_all_words();
}

}  // namespace cordon
