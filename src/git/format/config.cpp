#include "git/format/config.h"

#include "base/text.h"

namespace cordon {
namespace {

// Each setting stores a copy of its section header, so a small file could otherwise consume a
// disproportionate amount of memory.
constexpr size_t kMaxConfigMemoryBytes = 32 << 20;

bool is_letter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

bool is_name_character(char c) {
  return is_letter(c) || (c >= '0' && c <= '9') || c == '-';
}

// Matches git's definition of whitespace, which excludes form feed and vertical tab.
bool is_space(char c) {
  return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

class GitConfigParser {
 public:
  explicit GitConfigParser(std::string_view text) : remaining_(text) {
    if (remaining_.starts_with("\xef\xbb\xbf")) remaining_.remove_prefix(3);
  }

  bool parse_into(std::vector<GitSetting>& settings) {
    size_t memory_bytes = 0;
    while (!remaining_.empty()) {
      const char c = read_character();
      if (c == '#' || c == ';') {
        skip_line();
      } else if (c == '[') {
        if (!read_header()) return false;
      } else if (!is_space(c)) {
        memory_bytes += sizeof header_ + header_.key().size();
        if (memory_bytes > kMaxConfigMemoryBytes) return false;
        GitSetting setting = header_;
        if (!is_letter(c) || !read_setting(c, setting)) return false;
        settings.push_back(std::move(setting));
      }
    }
    return true;
  }

 private:
  // Returns a newline for CRLF and at the end of the input.
  char read_character() {
    if (remaining_.empty()) return '\n';
    if (remaining_.starts_with("\r\n")) remaining_.remove_prefix(1);
    const char c = remaining_.front();
    remaining_.remove_prefix(1);
    return c;
  }

  void skip_line() {
    while (read_character() != '\n') {
    }
  }

  bool read_header() {
    std::string name;
    char c = read_character();
    for (; is_name_character(c) || c == '.'; c = read_character()) name += c;
    name = to_ascii_lower(name);
    std::optional<std::string> subsection_name;
    if (c != ']') {
      if (!is_space(c)) return false;
      while (is_space(c) && c != '\n') c = read_character();
      if (c != '"') return false;
      subsection_name.emplace();
      for (c = read_character(); c != '"'; c = read_character()) {
        if (c == '\\') c = read_character();
        if (c == '\n') return false;
        *subsection_name += c;
      }
      if (read_character() != ']') return false;
    }
    // Git joins all parts of a key with dots and ends the section name at the first dot.
    if (subsection_name) name += "." + *subsection_name;
    const size_t dot_index = name.find('.');
    header_ = {name.substr(0, dot_index)};
    if (dot_index != std::string::npos) header_.subsection = name.substr(dot_index + 1);
    return !name.empty();
  }

  bool read_setting(char c, GitSetting& setting) {
    for (; is_name_character(c); c = read_character()) setting.name += c;
    setting.name = to_ascii_lower(setting.name);
    while (c == ' ' || c == '\t') c = read_character();
    return c == '\n' || (c == '=' && read_value(setting.value.emplace()));
  }

  bool read_value(std::string& value) {
    bool is_quoted = false;
    std::string spaces;
    for (char c = read_character(); c != '\n'; c = read_character()) {
      if (!is_quoted && is_space(c)) {
        if (!value.empty()) spaces += c;
        continue;
      }
      if (!is_quoted && (c == '#' || c == ';')) {
        skip_line();
        return true;
      }
      value += spaces;
      spaces.clear();
      if (c == '"') {
        is_quoted = !is_quoted;
      } else if (c != '\\') {
        value += c;
      } else if (c = read_character(); c != '\n') {
        const size_t escape_index = std::string_view("ntb\\\"").find(c);
        if (escape_index == std::string_view::npos) return false;
        value += "\n\t\b\\\""[escape_index];
      }
    }
    return !is_quoted;
  }

  std::string_view remaining_;
  GitSetting header_;
};

}  // namespace

std::string GitSetting::key() const {
  return subsection ? section + "." + *subsection + "." + name : section + "." + name;
}

GitConfig parse_git_config(std::string_view text) {
  GitConfig config;
  // Git truncates a key at a NUL byte, so it would read a different key than this parser.
  config.is_well_formed = GitConfigParser(text).parse_into(config.settings) && !text.contains('\0');
  return config;
}

std::optional<std::string> get_configured_worktree(std::string_view text) {
  std::optional<std::string> value;
  for (const GitSetting& setting : parse_git_config(text).settings) {
    if (setting.key() == "core.worktree") value = setting.value.value_or("");
  }
  return value;
}

std::string strip_worktree_setting(std::string_view text) {
  std::string result(text);
  for (size_t position = 0; (position = result.find("\n\tworktree = ", position)) != std::string::npos;)
    result.erase(position, result.find('\n', position + 1) - position);
  return result;
}

}  // namespace cordon
