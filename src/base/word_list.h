// Sets of names stored as one string, which needs no initialization at startup.
#pragma once

#include <string_view>

namespace cordon {

// Returns whether `word` is one of the space-separated words of `list`.
constexpr bool has_word(std::string_view list, std::string_view word) {
  while (!list.empty()) {
    const std::string_view first = list.substr(0, list.find(' '));
    if (first == word) return true;
    list.remove_prefix(first.size() == list.size() ? first.size() : first.size() + 1);
  }
  return false;
}

constexpr bool has_character(std::string_view characters, char c) {
  return characters.contains(c);
}

}  // namespace cordon
