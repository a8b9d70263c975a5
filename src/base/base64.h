// Base64 encoding and decoding (RFC 4648).
#pragma once

#include <string>
#include <string_view>

namespace cordon {

std::string to_base64(std::string_view bytes);

// Decoding stops at the first byte of `text` outside the base64 alphabet.
std::string from_base64(std::string_view text);

}  // namespace cordon
