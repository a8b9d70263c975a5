#include "net/url_path.h"

#include <algorithm>

namespace cordon {
namespace {

constexpr int kMaxDecodingPasses = 3;

std::optional<unsigned long> parse_percent_escape(std::string_view text) {
  return text[0] == '%' && text.size() >= 3 ? parse_number(text.substr(1, 2), 16) : std::nullopt;
}

bool is_well_formed(std::string_view path) {
  for (size_t offset = path.find('%'); offset != std::string_view::npos;
       offset = path.find('%', offset + 1)) {
    if (!parse_percent_escape(path.substr(offset))) return false;
  }
  // A URL parser treats the text after two leading slashes as a host.
  return path.starts_with('/') && !path.starts_with("//") &&
         path.find_first_of("#\\") == std::string_view::npos;
}

// Java servers drop a segment's parameters, and Windows drops its trailing dots and spaces.
std::string_view strip_segment_suffix(std::string_view segment) {
  segment = segment.substr(0, segment.find(';'));
  return segment.substr(0, segment.find_last_not_of(". ") + 1);
}

bool has_dot_segment(std::string_view path) {
  return std::ranges::any_of(split(path, '/'), [](std::string_view segment) {
    return segment.starts_with('.') && strip_segment_suffix(segment).empty();
  });
}

// Returns false if `text` has no safe interpretation.
bool add_interpretations(std::string text, Strings& interpretations) {
  if (escape_unprintable(text) != text) return false;
  text = to_ascii_lower(text);
  std::string with_forward_slashes = text;
  std::ranges::replace(with_forward_slashes, '\\', '/');
  const std::string truncated = with_forward_slashes.substr(0, with_forward_slashes.find_first_of(";?#"));
  if (has_dot_segment(with_forward_slashes) || has_dot_segment(truncated)) return false;
  for (const std::string_view variant :
       {std::string_view(text), std::string_view(with_forward_slashes), std::string_view(truncated)}) {
    for (const bool should_strip : {false, true}) {
      std::string interpretation;
      for (const std::string_view segment : split(variant, '/')) {
        const std::string_view name = should_strip ? strip_segment_suffix(segment) : segment;
        if (!name.empty()) interpretation.append("/").append(name);
      }
      if (interpretation.empty()) interpretation = "/";
      if (!std::ranges::contains(interpretations, interpretation))
        interpretations.push_back(std::move(interpretation));
    }
  }
  return true;
}

}  // namespace

std::string percent_decode(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const auto byte = parse_percent_escape(text);
    result += byte ? static_cast<char>(*byte) : text[0];
    text.remove_prefix(byte ? 3 : 1);
  }
  return result;
}

Strings get_path_interpretations(std::string_view path) {
  if (!is_well_formed(path)) return {};
  Strings interpretations;
  std::string text = percent_decode(path);
  for (int pass = 0; pass < kMaxDecodingPasses && add_interpretations(text, interpretations); ++pass) {
    std::string next = percent_decode(text);
    if (next == text) return interpretations;
    text = std::move(next);
  }
  return {};
}

}  // namespace cordon
