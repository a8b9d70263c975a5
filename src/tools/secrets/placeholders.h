// Generates the placeholder of a secret in the user's configuration, and decodes the secret.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "tools/secrets/config_fields.h"

namespace cordon {

// Returns a seed that identifies the `ordinal`th secret of the file or variable `name`.
uint64_t make_placeholder_seed(std::string_view name, size_t ordinal);

// Returns the text that replaces `secret`, valid in `encoding`. It depends only on `seed`, `encoding` and the
// length of `secret`, so the launch and the proxy compute the same one.
std::string make_placeholder(uint64_t seed, std::string_view secret, ValueEncoding encoding);

// Returns the bytes that a tool obtains from `value`.
std::string decode_value(std::string_view value, ValueEncoding encoding);

}  // namespace cordon
