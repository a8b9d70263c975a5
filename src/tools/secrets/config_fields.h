// Lenient scanners that list the keys and values of a configuration file. They accept any bytes, run in
// linear time and copy nothing: every view points into the scanned text.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace cordon {

enum class ConfigFormat {
  ini,         // KEY = VALUE lines and [sections]. Also the format of an unknown file.
  spaced_ini,  // The equals sign is optional, as in .curlrc.
  properties,
  yaml,
  toml,
  json,
  code,  // Groovy, Kotlin, Lua and similar languages.
  xml,
  shell,
};

// How a value is written.
enum class ValueEncoding { plain, backslashes, percent, xml, base64, base64_login };

struct ConfigField {
  static constexpr size_t kNoParent = SIZE_MAX;

  std::string_view key;
  std::string_view value;  // Without quotes. Empty for a section.
  size_t parent =
      kNoParent;  // The index of the enclosing section, or of the field whose value holds this one.
  ValueEncoding encoding = ValueEncoding::plain;
  bool is_comment = false;          // The field is commented out.
  bool expands_dollar = false;      // $NAME in the value is a reference, not only ${NAME}.
  bool is_reference = false;        // `value` is the name of a variable or property.
  bool is_embedded = false;         // The field is part of a string or a command line.
  bool is_option_argument = false;  // `value` follows --OPTION after a space, so it may be unrelated to it.
};
using ConfigFields = std::vector<ConfigField>;

// The last components of `path` decide.
ConfigFormat get_config_format(std::string_view path);

// Includes the assignments inside values.
ConfigFields scan_config(std::string_view text, ConfigFormat format);

// Each function appends to `fields`, parents first.
void scan_lines(std::string_view text, ConfigFormat format, ConfigFields& fields);
void scan_tokens(std::string_view text, ConfigFormat format, size_t parent, ConfigFields& fields);
void scan_xml(std::string_view text, ConfigFields& fields);

// Finds NAME=VALUE, fish's `set NAME VALUE`, `--option VALUE` and HTTP header fields in a shell script, or in
// the value of `parent`.
void scan_assignments(std::string_view text, size_t parent, ConfigFields& fields);

}  // namespace cordon
