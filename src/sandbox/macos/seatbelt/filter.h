// A filter expression in SBPL, the language of Seatbelt profiles.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace cordon::seatbelt {

// Returns `text` as an SBPL string literal. Throws `Error` if SBPL cannot represent it.
std::string quote_sbpl_string(std::string_view text);

// SBPL has no boolean constants, so they are folded away. A default-constructed filter never matches.
class Filter {
 public:
  Filter() = default;
  explicit Filter(std::string expression) : kind_(Kind::plain), text_(std::move(expression)) {}

  static Filter literal(std::string_view path);
  static Filter subpath(std::string_view path);  // Matches `path` and everything below it.
  static Filter regex(std::string_view expression);

  Filter operator|(const Filter& other) const { return combine(Kind::any, other); }
  Filter operator&(const Filter& other) const { return combine(Kind::all, other); }
  Filter& operator|=(const Filter& other) { return *this = *this | other; }
  Filter without(const Filter& other) const;

  bool never_matches() const { return kind_ == Kind::never; }
  std::string to_sbpl() const;

 private:
  enum class Kind { never, plain, any, all };
  Filter combine(Kind kind, const Filter& other) const;

  Kind kind_ = Kind::never;
  std::string text_;  // For `any` and `all`, the operands.
};

inline Filter match_directories() {
  return Filter("(vnode-type DIRECTORY)");
}
inline Filter match_regular_files() {
  return Filter("(vnode-type REGULAR-FILE)");
}
inline Filter match_symlinks() {
  return Filter("(vnode-type SYMLINK)");
}

}  // namespace cordon::seatbelt
