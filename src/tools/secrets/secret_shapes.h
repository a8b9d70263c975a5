// Recognizes a secret by the shape of its name or of its value.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

namespace cordon {

// Returns whether `name`, a variable or a configuration key in any naming convention, says that `value` is a
// secret. A flag, a path and a value that describes a secret (TOKEN_TTL) are not secrets.
bool is_secret_assignment(std::string_view name, std::string_view value);

// Returns whether `name` alone says that its value is a secret, as "password" does and "key" does not.
bool is_secret_name(std::string_view name);

// Returns whether `value` could be a generated token: one long word with both letters and digits.
bool is_opaque_value(std::string_view value);

// Returns the substrings of `text` that start with the prefix of a well-known kind of token, and the bodies
// of its PEM private keys.
std::vector<std::string_view> find_known_tokens(std::string_view text);

struct UrlParts {
  std::string_view scheme;  // Without a prefix such as "git+".
  std::string_view login;   // USER or USER:PASSWORD, or empty.
  std::string_view authority;
  std::string_view rest;  // Ends at whitespace, a quote or the next URL.

  bool is_local() const;
};

// Returns the first URL in `text`. All members point into `text`.
std::optional<UrlParts> find_url(std::string_view text);

}  // namespace cordon
