#include "tools/secrets/placeholders.h"

#include <array>
#include <random>

#include "base/base64.h"
#include "base/text.h"
#include "net/url_path.h"
#include "tools/secrets/characters.h"

namespace cordon {
namespace {

constexpr size_t kMinPlaceholderSize = 16;

bool is_base64_encoding(ValueEncoding encoding) {
  return encoding == ValueEncoding::base64 || encoding == ValueEncoding::base64_login;
}

// A secret in a header is ASCII, so any other code point yields a byte that the proxy rejects.
char to_ascii_character(std::optional<unsigned long> code_point) {
  return code_point && *code_point <= '~' ? static_cast<char>(*code_point) : '\0';
}

std::string decode_backslashes(std::string_view value) {
  std::string bytes(take_until(value, "\\"));
  for (; skip_prefix(value, "\\"); bytes += take_until(value, "\\")) {
    if (skip_prefix(value, "\n") || skip_prefix(value, "\r\n")) {
      take_while(value, is_blank);
    } else if (skip_prefix(value, "u")) {
      bytes += to_ascii_character(parse_number(take_prefix(value, 4), 16));
    } else {
      bytes += take_prefix(value, 1);
    }
  }
  return bytes;
}

std::string decode_xml_entities(std::string_view value) {
  constexpr auto kEntities = std::to_array<std::pair<std::string_view, char>>(
      {{"amp", '&'}, {"lt", '<'}, {"gt", '>'}, {"quot", '"'}, {"apos", '\''}});
  std::string bytes(take_until(value, "&"));
  for (; skip_prefix(value, "&"); bytes += take_until(value, "&")) {
    std::string_view name = take_until(value, ";");
    skip_prefix(value, ";");
    const auto* const entity = std::ranges::find(kEntities, name, &std::pair<std::string_view, char>::first);
    const int base = skip_prefix(name, "#") && skip_prefix(name, "x") ? 16 : 10;
    bytes += entity != kEntities.end() ? entity->second : to_ascii_character(parse_number(name, base));
  }
  return bytes;
}

}  // namespace

uint64_t make_placeholder_seed(std::string_view name, size_t ordinal) {
  return std::hash<std::string_view>()(name) + ordinal;
}

// Matching the secret's length lets the proxy scrub a response body without changing its length.
std::string make_placeholder(uint64_t seed, std::string_view secret, ValueEncoding encoding) {
  constexpr std::string_view kAlphabet = "abcdefghijklmnopqrstuvwxyz234567";
  const size_t size =
      is_base64_encoding(encoding) ? (secret.find_last_not_of('=') + 1) * 3 / 4 : secret.size();
  // With the size in the seed, no placeholder is a prefix of another.
  std::seed_seq seeds{seed >> 32, seed, uint64_t{size}};
  std::minstd_rand generator(seeds);
  std::string text = encoding == ValueEncoding::base64_login ? "cordon:" : "cordon";
  while (text.size() < std::max(size, kMinPlaceholderSize)) text += kAlphabet[generator() % kAlphabet.size()];
  return is_base64_encoding(encoding) ? to_base64(text) : text;
}

std::string decode_value(std::string_view value, ValueEncoding encoding) {
  if (is_base64_encoding(encoding)) return from_base64(value);
  if (encoding == ValueEncoding::backslashes) return decode_backslashes(value);
  if (encoding == ValueEncoding::xml) return decode_xml_entities(value);
  return encoding == ValueEncoding::percent ? percent_decode(value) : std::string(value);
}

}  // namespace cordon
