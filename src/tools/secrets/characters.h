// ASCII character classes, and functions that consume the start of a view, for the scanners in this
// directory.
#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace cordon {

inline constexpr auto is_digit = [](char character) { return character >= '0' && character <= '9'; };
inline constexpr auto is_lower_case = [](char character) { return character >= 'a' && character <= 'z'; };
inline constexpr auto is_upper_case = [](char character) { return character >= 'A' && character <= 'Z'; };
inline constexpr auto is_letter = [](char character) {
  return is_lower_case(character) || is_upper_case(character);
};
inline constexpr auto is_alphanumeric = [](char character) {
  return is_letter(character) || is_digit(character);
};
inline constexpr auto is_identifier_character = [](char character) {
  return is_alphanumeric(character) || character == '_';
};
inline constexpr auto kKeyCharacters = [] {
  std::array<bool, 256> table{};
  for (char character = ' '; character <= '~'; ++character)
    table[character] = is_identifier_character(character) || character == '-' || character == '.';
  return table;
}();
inline constexpr auto is_key_character = [](char character) {
  return kKeyCharacters[static_cast<unsigned char>(character)];
};
inline constexpr auto is_blank = [](char character) { return character == ' ' || character == '\t'; };
inline constexpr auto is_quote = [](char character) { return character == '"' || character == '\''; };

// Removes the first `length` bytes of `text`, or all of it, and returns them.
inline std::string_view take_prefix(std::string_view& text, size_t length) {
  const std::string_view prefix = text.substr(0, length);
  text.remove_prefix(prefix.size());
  return prefix;
}

template <typename Predicate>
std::string_view take_while(std::string_view& text, Predicate predicate) {
  const std::string_view prefix(text.begin(), std::ranges::find_if_not(text, predicate));
  text = {prefix.end(), text.end()};
  return prefix;
}

// Leaves `text` at `delimiter`, or empty.
inline std::string_view take_until(std::string_view& text, std::string_view delimiter) {
  return take_prefix(text, text.find(delimiter));
}

// Removes `prefix` if `text` starts with it.
inline bool skip_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

// Removes everything up to and including `delimiter`. Returns false, with `text` empty, if it is absent.
inline bool skip_past(std::string_view& text, std::string_view delimiter) {
  take_until(text, delimiter);
  return skip_prefix(text, delimiter);
}

// `text` follows an opening `quote`. Returns the string's contents and removes them, with the closing quote.
// An unterminated string ends with its line.
inline std::string_view take_string(std::string_view& text, char quote, bool has_escapes) {
  size_t end = 0;
  while (end < text.size() && text[end] != quote && text[end] != '\n')
    end += has_escapes && text[end] == '\\' ? 2 : 1;
  const std::string_view contents = take_prefix(text, end);
  if (text.starts_with(quote)) text.remove_prefix(1);
  return contents;
}

}  // namespace cordon
