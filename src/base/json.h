// JSON values that record their position in the source text. Confines nlohmann/json to one translation unit.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/text.h"

namespace cordon {

struct Json {
  enum class Type { null, boolean, number, string, array, object };
  static constexpr size_t kMaxDepth = 64;

  Type type = Type::null;
  std::string text;         // A string's value, a number's digits, "true" or "false".
  std::vector<Json> items;  // The children of an array or object, in order. An object may repeat a key.
  std::string key;          // The member name, if the parent is an object.
  int line = 0;
  size_t key_end = 0;        // Byte offset in the parsed text, just past the key.
  size_t content_begin = 0;  // Byte offset just past the opening bracket of an array or object.
  size_t end = 0;            // Byte offset just past the value.

  static Json string(std::string_view value);
  static Json boolean(bool value);
  static Json number(long value);
  static Json array(std::vector<Json> values = {});
  static Json strings(const Strings& values);
  static Json object(std::vector<std::pair<std::string, Json>> members = {});

  // Returns the last member whose key is `name`, or null.
  const Json* find(std::string_view name) const;
  void add_member(std::string name, Json value);
};

// Accepts comments and a byte-order mark. Text without a value parses as an empty object. Throws an `Error`
// whose message starts with "FILE:LINE:".
Json parse_json(std::string_view text, std::string_view file);

// Returns ASCII-only JSON, on one line if `indent` is negative. Invalid UTF-8 becomes U+FFFD.
std::string to_json(const Json& value, int indent = -1);

}  // namespace cordon
