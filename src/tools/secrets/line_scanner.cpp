// Scans the formats that have one key on each line.
#include "base/text.h"
#include "base/word_list.h"
#include "tools/secrets/characters.h"
#include "tools/secrets/config_fields.h"

namespace cordon {
namespace {

class LineScanner {
 public:
  LineScanner(ConfigFormat format, ConfigFields& fields) : format_(format), fields_(fields) {}

  void scan_line(std::string_view line) {
    const char* const line_start = line.data();
    take_while(line, is_blank);
    ConfigField field{.parent = section_};
    field.is_comment =
        !take_while(line, [](char character) { return has_character("#;", character); }).empty();
    take_while(line, is_blank);
    if (line.empty()) return;
    if (format_ == ConfigFormat::yaml) return scan_yaml_line(line, line_start, field);
    if (skip_prefix(line, "[")) {
      const std::string_view name = take_until(line, "]");
      if (!field.is_comment) {
        field.parent = section_ = fields_.size();
        fields_.push_back({.key = name});
      }
      skip_prefix(line, "]");
      take_while(line, is_blank);
    }
    for (const std::string_view keyword : {"export ", "set ", "let "}) skip_prefix(line, keyword);
    field.key = take_ini_key(line);
    take_while(line, is_blank);
    const bool has_separator = skip_prefix(line, "=") || skip_prefix(line, ":");
    if (has_separator || format_ != ConfigFormat::ini) add_field(field, line);
  }

 private:
  struct YamlLevel {
    ptrdiff_t indentation;
    size_t field;
  };

  // An npm key holds colons: //HOST:PORT/:_authToken.
  std::string_view take_ini_key(std::string_view& line) const {
    if (!line.empty() && is_quote(line[0])) return take_string(line, take_prefix(line, 1)[0], false);
    size_t end =
        std::min(line.find_first_of(format_ == ConfigFormat::properties ? " \t=:" : " \t="), line.size());
    if (end > 0 && line[end - 1] == ':') --end;
    return take_prefix(line, end);
  }

  void scan_yaml_line(std::string_view line, const char* line_start, ConfigField field) {
    while (skip_prefix(line, "- ")) take_while(line, is_blank);
    const ptrdiff_t indentation = line.data() - line_start;
    while (!field.is_comment && !levels_.empty() && levels_.back().indentation >= indentation)
      levels_.pop_back();
    if (!levels_.empty()) field.parent = levels_.back().field;

    std::string_view rest = line;
    const bool is_quoted = !line.empty() && is_quote(line[0]);
    if (is_quoted) field.key = take_string(rest, take_prefix(rest, 1)[0], false);
    if (!is_quoted && !line.starts_with('{'))
      field.key =
          take_prefix(rest, std::min(rest.find(": "), rest.ends_with(':') ? rest.size() - 1 : rest.size()));
    take_while(rest, is_blank);
    if (skip_prefix(rest, ":")) {
      if (!field.is_comment) levels_.push_back({indentation, fields_.size()});
      return add_field(field, rest);
    }
    // An item of a list, or a value below its key.
    if (field.is_comment) return;
    field.key = levels_.empty() ? "" : fields_[field.parent].key;
    field.parent = levels_.empty() ? ConfigField::kNoParent : fields_[field.parent].parent;
    add_field(field, line);
  }

  void add_field(ConfigField field, std::string_view rest) {
    take_while(rest, is_blank);
    const bool is_yaml = format_ == ConfigFormat::yaml;
    if (format_ == ConfigFormat::properties) {
      field.value = rest;
      field.encoding = ValueEncoding::backslashes;
    } else if (!rest.empty() && is_quote(rest[0])) {
      const char quote = take_prefix(rest, 1)[0];
      if (quote == '"') field.encoding = ValueEncoding::backslashes;
      field.value = take_string(rest, quote, quote == '"');
    } else if (is_yaml && !rest.empty() && has_character("{[", rest[0])) {
      fields_.push_back(field);
      return scan_tokens(rest, format_, fields_.size() - 1, fields_);
    } else if (!is_yaml || rest.empty() || !has_character("|>#&*", rest[0])) {
      field.value = trim(rest.substr(0, std::min(rest.find(" #"), rest.find(" ;"))));
    }
    // A comment that is a sentence holds no value.
    if (field.is_comment && rest.data() == field.value.data() && field.value.contains(' ') &&
        !field.value.contains(": "))
      return;
    fields_.push_back(field);
  }

  ConfigFormat format_;
  ConfigFields& fields_;
  size_t section_ = ConfigField::kNoParent;
  std::vector<YamlLevel> levels_;
};

// Returns the length of the first line of `text`, including the lines that a trailing backslash appends.
size_t get_continued_line_length(std::string_view text) {
  size_t end = 0;
  while (end < text.size() && text[end] != '\n')
    end += text[end] != '\\' ? 1 : text.substr(end + 1).starts_with("\r\n") ? 3 : 2;
  return end;
}

}  // namespace

void scan_lines(std::string_view text, ConfigFormat format, ConfigFields& fields) {
  LineScanner scanner(format, fields);
  while (!text.empty()) {
    const bool can_continue = format == ConfigFormat::properties && !text.starts_with('#');
    std::string_view line =
        take_prefix(text, can_continue ? get_continued_line_length(text) : text.find('\n'));
    skip_prefix(text, "\n");
    while (line.ends_with('\r') || line.ends_with(' ')) line.remove_suffix(1);
    scanner.scan_line(line);
  }
}

}  // namespace cordon
