// Scans the formats whose values are quoted strings and whose sections are in braces.
#include <utility>

#include "base/text.h"
#include "base/word_list.h"
#include "tools/secrets/characters.h"
#include "tools/secrets/config_fields.h"

namespace cordon {
namespace {

// Functions that return their string argument as another type.
constexpr std::string_view kConversionFunctions = "uri URI URL create new";
// Functions that return the variable or property that their string argument names.
constexpr std::string_view kLookupFunctions =
    "getenv environmentVariable findProperty property getProperty gradleProperty";

class TokenScanner {
 public:
  TokenScanner(std::string_view text, ConfigFormat format, size_t parent, ConfigFields& fields)
      : text_(text), format_(format), fields_(fields), root_(parent), scopes_{parent} {}

  void scan_all_tokens() {
    while (!text_.empty()) {
      take_while(text_, is_blank);
      const bool is_line_start = std::exchange(is_line_start_, false);
      if (text_.empty() || scan_comment_marker()) continue;
      if (is_quote(text_[0])) {
        scan_string();
      } else if (is_key_character(text_[0])) {
        scan_word();
      } else if (is_line_start && format_ == ConfigFormat::toml && text_[0] == '[') {
        scan_table_header();
      } else {
        scan_punctuation(take_prefix(text_, 1)[0]);
      }
    }
  }

 private:
  // The fields of a comment are listed too, because a secret that is commented out is still one.
  bool scan_comment_marker() {
    const bool has_slash_comments = format_ == ConfigFormat::code || format_ == ConfigFormat::json;
    if (skip_prefix(text_, has_slash_comments ? "//" : "#")) {
      is_line_comment_ = true;
    } else if (has_slash_comments && (text_.starts_with("/*") || text_.starts_with("*/"))) {
      is_block_comment_ = take_prefix(text_, 2) == "/*";
    } else {
      return false;
    }
    return true;
  }

  bool is_comment() const { return is_line_comment_ || is_block_comment_; }

  void scan_table_header() {
    take_while(text_, [](char character) { return character == '['; });
    scopes_ = {fields_.size()};
    fields_.push_back({.key = trim(take_string(text_, ']', false)), .parent = root_});
  }

  void scan_string() {
    const char quote = text_[0];
    const std::string_view triple_quote = quote == '"' ? R"(""")" : "'''";
    const bool has_escapes = quote == '"' || format_ == ConfigFormat::code;
    std::string_view contents;
    if (!is_comment() && skip_prefix(text_, triple_quote)) {
      contents = trim(take_until(text_, triple_quote));
      skip_prefix(text_, triple_quote);
    } else {
      text_.remove_prefix(1);
      contents = take_string(text_, quote, has_escapes);
    }
    // In Terraform's `credentials "HOST" {`, the string labels a block.
    if (key_ == "credentials" && !has_separator_ && text_.starts_with(" {")) return;
    // Groovy needs no separator: password 'VALUE'.
    if (key_.empty() || (!has_separator_ && (format_ != ConfigFormat::code || is_comment()))) {
      key_ = contents;
      return;
    }
    add_value(
        {.value = contents,
         .encoding = has_escapes ? ValueEncoding::backslashes : ValueEncoding::plain,
         .expands_dollar = format_ == ConfigFormat::toml || (format_ == ConfigFormat::code && quote == '"'),
         .is_reference = is_lookup_});
  }

  void scan_word() {
    if (format_ == ConfigFormat::yaml && has_separator_) {
      const auto is_scalar_character = [](char character) { return !has_character(",}]", character); };
      return add_value({.value = trim(take_while(text_, is_scalar_character))});
    }
    std::string_view word = take_while(text_, is_key_character);
    if (format_ == ConfigFormat::code && !key_.empty()) {
      const std::string_view last_name = word.substr(word.rfind('.') + 1);
      if (has_word(kConversionFunctions, last_name)) return;
      is_lookup_ = has_word(kLookupFunctions, last_name);
      if (is_lookup_) return;
      const bool ends_statement =
          text_.empty() || has_character("\r\n;", text_[0]) || text_.starts_with(" }");
      if (ends_statement) return add_value({.value = last_name, .is_reference = true});
    }
    if (word.ends_with(".set")) word.remove_suffix(std::string_view(".set").size());
    start_key(word);
  }

  void scan_punctuation(char character) {
    const bool follows_call = std::exchange(follows_call_, false);
    switch (character) {
      case '=':
      case ':':
        has_separator_ = !key_.empty();
        break;
      case '?':  // The default value in `KEY = findProperty("NAME") ?: "VALUE"`.
        start_key(last_assigned_key_);
        break;
      case ')':
        follows_call_ = key_.empty() && !last_assigned_key_.empty();
        break;
      case '{':
        if (is_comment()) break;
        // In `maven("URL") { ... }`, the field that holds the URL is the section.
        if (!follows_call || !key_.empty()) fields_.push_back({.key = key_, .parent = scopes_.back()});
        scopes_.push_back(fields_.size() - 1);
        start_key({});
        break;
      case '}':
        if (!is_comment() && scopes_.size() > 1) scopes_.pop_back();
        start_key({});
        break;
      case '\n':
        if (!has_separator_ || is_line_comment_) start_key({});
        last_assigned_key_ = {};
        is_line_comment_ = false;
        is_line_start_ = true;
        break;
      case '(':
      case '\r':
        break;
      default:
        start_key({});
    }
  }

  void start_key(std::string_view key) {
    key_ = key;
    has_separator_ = false;
    is_lookup_ = false;
  }

  void add_value(ConfigField field) {
    field.key = last_assigned_key_ = key_;
    field.parent = scopes_.back();
    field.is_comment = is_comment();
    fields_.push_back(field);
    start_key({});
  }

  std::string_view text_;
  ConfigFormat format_;
  ConfigFields& fields_;
  size_t root_;
  std::vector<size_t> scopes_;
  std::string_view key_;  // The word or string that a value would belong to.
  std::string_view last_assigned_key_;
  bool has_separator_ = false;
  bool is_lookup_ = false;
  bool follows_call_ = false;
  bool is_line_start_ = true;
  bool is_line_comment_ = false;
  bool is_block_comment_ = false;
};

}  // namespace

void scan_tokens(std::string_view text, ConfigFormat format, size_t parent, ConfigFields& fields) {
  TokenScanner(text, format, parent, fields).scan_all_tokens();
}

}  // namespace cordon
