#include "sandbox/macos/seatbelt/filter.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace cordon::seatbelt {
namespace {

// SBPL is parsed by TinyScheme, whose string buffer has 1024 bytes.
constexpr size_t kMaxSbplStringLength = 1000;

}  // namespace

std::string quote_sbpl_string(std::string_view text) {
  if (std::ranges::any_of(text, [](unsigned char c) { return c < ' ' || c == '\x7f'; }))
    fail("a rule names {}, and macOS's sandbox takes no control character in a path",
         escape_unprintable(text));
  if (text.size() > kMaxSbplStringLength)
    fail("a path or glob is too long for macOS's sandbox; shorten or split the rule behind {:.80}...", text);
  std::string result = "\"";
  for (const char c : text) result.append(c == '"' || c == '\\' ? "\\" : "") += c;
  return result + '"';
}

Filter Filter::literal(std::string_view path) {
  return Filter("(literal " + quote_sbpl_string(path) + ")");
}

Filter Filter::subpath(std::string_view path) {
  return path == "/" ? regex("^/") : Filter("(subpath " + quote_sbpl_string(path) + ")");
}

// Uses a plain string literal, since the #"…" form cannot contain a quote.
Filter Filter::regex(std::string_view expression) {
  return Filter("(regex " + quote_sbpl_string(expression) + ")");
}

Filter Filter::combine(Kind kind, const Filter& other) const {
  if (never_matches()) return kind == Kind::any ? other : Filter();
  if (other.never_matches()) return kind == Kind::any ? *this : Filter();
  const auto format_operands = [&](const Filter& operand) {
    return operand.kind_ == kind ? operand.text_ : operand.to_sbpl();
  };
  Filter combined(format_operands(*this) + "\n  " + format_operands(other));
  combined.kind_ = kind;
  return combined;
}

Filter Filter::without(const Filter& other) const {
  return other.never_matches() ? *this : *this & Filter("(require-not " + other.to_sbpl() + ")");
}

std::string Filter::to_sbpl() const {
  if (never_matches()) throw std::logic_error("SBPL has no filter that never matches");
  return kind_ == Kind::plain ? text_
                              : (kind_ == Kind::any ? "(require-any " : "(require-all ") + text_ + ")";
}

}  // namespace cordon::seatbelt
