#include "sandbox/macos/seatbelt/patterns.h"

#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

namespace cordon::seatbelt {
namespace {

constexpr const char* kNonEmptyRegex = "[^/]+";
constexpr const char* kNonAsciiRegex = "[^/]*[^ -~][^/]*";
constexpr size_t kMaxClusterSize = 4;

// All characters that fold to ASCII letters, from Unicode's CaseFolding.txt.
constexpr auto kCaseFoldings = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"k", "\u212a"},
    {"s", "\u017f"},
    {"ss", "\u00df|\u1e9e"},
    {"st", "\ufb05|\ufb06"},
    {"ff", "\ufb00"},
    {"fi", "\ufb01"},
    {"fl", "\ufb02"},
    {"ffi", "\ufb03"},
    {"ffl", "\ufb04"},
});

bool is_ascii(char c) {
  return static_cast<unsigned char>(c) < 0x80;
}

bool is_letter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

std::string escape_regex_character(char c) {
  return std::string(std::string_view("\\.[]()*+?{}|^$").find(c) == std::string_view::npos ? "" : "\\") + c;
}

std::string make_regex_group(const Strings& alternatives) {
  return alternatives.size() == 1 ? alternatives[0] : "(" + join(alternatives, "|") + ")";
}

// Returns the length of the shortest prefix of `text` that no ligature extends beyond.
size_t get_cluster_size(std::string_view text) {
  size_t size = 1;
  for (size_t index = 0; index < size; ++index) {
    for (const auto& [letters, others] : kCaseFoldings) {
      if (text.substr(index).starts_with(letters)) size = std::max(size, index + letters.size());
    }
  }
  return size;
}

std::string fold_cluster(std::string_view cluster) {
  if (cluster.empty()) return "";
  const char first = cluster[0];
  const std::string first_regex = is_letter(first)
                                      ? std::string{'[', first, static_cast<char>(first - 'a' + 'A'), ']'}
                                      : escape_regex_character(first);
  Strings first_alternatives{first_regex};
  Strings ligature_alternatives;
  for (const auto& [letters, others] : kCaseFoldings) {
    if (!cluster.starts_with(letters)) continue;
    if (letters.size() == 1) {
      first_alternatives.emplace_back(others);
    } else {
      ligature_alternatives.push_back("(" + std::string(others) + ")" +
                                      fold_cluster(cluster.substr(letters.size())));
    }
  }
  ligature_alternatives.insert(ligature_alternatives.begin(),
                               make_regex_group(first_alternatives) + fold_cluster(cluster.substr(1)));
  return make_regex_group(ligature_alternatives);
}

// In addition to `kCaseFoldings`, the Greek question mark and the Greek grave accent decompose to ASCII.
bool has_ascii_equivalent(std::string_view text) {
  const auto is_in_text = [&](std::string_view part) { return text.contains(part); };
  return is_in_text("\u037e") || is_in_text("\u1fef") ||
         std::ranges::any_of(kCaseFoldings, [&](const auto& folding) {
           return std::ranges::any_of(split(folding.second, '|'), is_in_text);
         });
}

std::string make_case_folded_regex(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    size_t size = get_cluster_size(text);
    // An accent may be precomposed with the preceding letter, or follow it as a combining character.
    const bool is_non_ascii =
        !is_ascii(text[0]) || (size < text.size() && !is_ascii(text[size]) && is_letter(text[0]));
    while (is_non_ascii && size < text.size() && !is_ascii(text[size])) ++size;
    if (!is_non_ascii && size <= kMaxClusterSize) {
      result += fold_cluster(text.substr(0, size));
    } else if (is_non_ascii && !has_ascii_equivalent(text.substr(0, size))) {
      result += kNonAsciiRegex;
    } else if (!result.ends_with(kNonEmptyRegex)) {
      result += kNonEmptyRegex;
    }
    text.remove_prefix(size);
  }
  return result;
}

// Returns the length of the bracket expression at the start of `text`, or 0 if it is unterminated.
size_t get_bracket_size(std::string_view text) {
  size_t index = text.starts_with("[!") || text.starts_with("[^") ? 2 : 1;
  for (bool is_first = true; index < text.size(); is_first = false) {
    if (text[index] == ']' && !is_first) return index + 1;
    const size_t class_end =
        text.substr(index).starts_with("[:") ? text.find(":]", index + 2) : std::string_view::npos;
    index = class_end != std::string_view::npos ? class_end + 2 : index + (text[index] == '\\' ? 2 : 1);
  }
  return 0;
}

// Tests each character against `bracket` with fnmatch, as the policy does. Returns nullopt if no character
// matches.
std::optional<std::string> translate_bracket(const std::string& bracket, Approximation approximation) {
  const auto matches = [&](char c) { return fnmatch(bracket.c_str(), std::string(1, c).c_str(), 0) == 0; };
  if (approximation == Approximation::superset) {
    if (!std::ranges::all_of(bracket, is_ascii)) return kNonEmptyRegex;
    if (bracket[1] == '!' || bracket[1] == '^' || matches('\n')) return "[^/]";
  }
  std::string alphanumerics;
  Strings others;
  for (char c = ' '; c <= '~'; ++c) {
    const bool matches_other_case = approximation == Approximation::superset && is_letter(c) &&
                                    matches(static_cast<char>(c ^ ('a' - 'A')));
    if (c == '/' || (!matches(c) && !matches_other_case)) continue;
    if (is_letter(c) || (c >= '0' && c <= '9')) {
      alphanumerics += c;
    } else {
      others.push_back(escape_regex_character(c));
    }
    for (const auto& [letters, folded] : kCaseFoldings) {
      if (approximation == Approximation::superset && letters == std::string_view(&c, 1))
        others.emplace_back(folded);
    }
  }
  if (!alphanumerics.empty()) others.push_back("[" + alphanumerics + "]");
  return others.empty() ? std::nullopt : std::optional(make_regex_group(others));
}

std::optional<std::string> translate_glob(std::string_view glob, Approximation approximation) {
  std::string result;
  std::string text;
  const auto append_regex = [&](const std::string& part) {
    result += make_literal_regex(std::exchange(text, {}), approximation) + part;
  };
  for (size_t index = 0; index < glob.size(); ++index) {
    const size_t size = glob[index] == '[' ? get_bracket_size(glob.substr(index)) : 0;
    if (size > 0) {
      const auto part = translate_bracket(std::string(glob.substr(index, size)), approximation);
      if (!part) return std::nullopt;
      append_regex(*part);
      index += size - 1;
    } else if (glob[index] == '*' || glob[index] == '?') {
      append_regex(glob[index] == '*' ? "[^/]*" : "[^/]");
    } else if (glob[index] == '\\' && ++index == glob.size()) {
      return std::nullopt;
    } else {
      text += glob[index];
    }
  }
  append_regex("");
  return result;
}

std::string translate_component(const Strings& globs, Approximation approximation) {
  Strings alternatives;
  for (const std::string& glob : globs) {
    const auto as_glob = translate_glob(glob, approximation);
    if (as_glob && !as_glob->empty()) alternatives.push_back(*as_glob);
    // A glob also matches its own literal text.
    if (glob.find_first_of("[\\") != std::string::npos)
      alternatives.push_back(make_literal_regex(glob, approximation));
  }
  return "/" + make_regex_group(alternatives);
}

std::string translate_components(const PathPattern& pattern, size_t component_count,
                                 Approximation approximation) {
  std::string result;
  for (size_t index = 0; index < component_count; ++index) {
    const Strings& globs = pattern.components().at(index);
    result += globs.empty() ? kAnyComponents : translate_component(globs, approximation);
  }
  return result;
}

}  // namespace

std::string make_literal_regex(std::string_view text, Approximation approximation) {
  if (approximation == Approximation::superset) return make_case_folded_regex(to_ascii_lower(text));
  std::string result;
  for (const char c : text) result += escape_regex_character(c);
  return result;
}

std::string make_alternation_regex(const Strings& names) {
  Strings alternatives;
  for (const std::string& name : names)
    alternatives.push_back(make_literal_regex(name, Approximation::superset));
  return "(" + join(alternatives, "|") + ")";
}

// The regex only counts the components of `directory` and leaves comparing them to `subpath`, so an allow
// rule for the directory and a deny rule inside it always refer to the same directory.
Filter match_below(std::string_view directory, const std::string& expression) {
  std::string prefix_regex = "^";
  for (size_t count = split(directory, '/').size(); count > 0; --count) prefix_regex += "/[^/]+";
  return Filter::subpath(directory) & Filter::regex(prefix_regex + expression);
}

Filter match_basename(std::string_view path, const char* suffix_regex) {
  if (path == "/") return Filter::regex(std::string("^/?") + suffix_regex);
  return match_below(get_parent_directory(path),
                     "/" + make_literal_regex(get_basename(path), Approximation::superset) + suffix_regex);
}

Filter match_subtree(const PathPattern& pattern, Approximation approximation) {
  if (pattern.is_literal()) return Filter::subpath(pattern.literal_prefix());
  return match_below(
      pattern.literal_prefix(),
      translate_components(pattern, pattern.components().size(), approximation) + kComponentEnd);
}

Filter match_prefix(const PathPattern& pattern, size_t component_count, Approximation approximation) {
  return component_count == 0
             ? Filter::literal(pattern.literal_prefix())
             : match_below(pattern.literal_prefix(),
                           translate_components(pattern, component_count, approximation) + "$");
}

}  // namespace cordon::seatbelt
