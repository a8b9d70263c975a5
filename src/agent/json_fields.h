// Accessors for the members of an agent's JSON messages. A null member counts as absent.
#pragma once

#include <string>
#include <string_view>

#include "base/error.h"
#include "base/json.h"

namespace cordon {

// Returns the member `name` of `object`, or a null value.
inline const Json& get_json_member(const Json& object, std::string_view name) {
  static const Json kAbsent;
  const Json* found = object.type == Json::Type::object ? object.find(name) : nullptr;
  return found != nullptr ? *found : kAbsent;
}

inline bool is_present(const Json& value) {
  return value.type != Json::Type::null;
}

// Throws unless the member `name` is a string.
inline const std::string& get_string_member(const Json& object, std::string_view name) {
  const Json& value = get_json_member(object, name);
  if (value.type != Json::Type::string) fail("{} must be a string", name);
  return value.text;
}

// Returns false if the member `name` is absent. Throws if it is not a boolean.
inline bool get_boolean_member(const Json& object, std::string_view name) {
  const Json& value = get_json_member(object, name);
  if (is_present(value) && value.type != Json::Type::boolean) fail("{} must be true or false", name);
  return value.text == "true";
}

}  // namespace cordon
