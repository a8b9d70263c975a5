// Decides which environment variables are hidden from a command.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "settings/config/config.h"

namespace cordon {

class VariableRules {
 public:
  explicit VariableRules(const Config& config);

  // Returns whether a command may not see `value`. It may still get `mask_value(name, value)`.
  bool is_hidden(std::string_view name, std::string_view value) const;
  // Uses the value in this process's environment. An unset variable is judged by `name` alone.
  bool is_hidden(std::string_view name) const;

  // Returns whether an envVars entry hides `name`, as opposed to its shape.
  bool is_denied(std::string_view name) const;

  // For a hidden variable that also holds configuration, such as PIP_INDEX_URL, returns `value` with
  // placeholders for its secrets. Returns nullopt if the variable must be removed.
  std::optional<std::string> mask_value(std::string_view name, std::string_view value) const;

 private:
  bool hides_built_in_;
  Strings denied_;
  Strings passed_;  // Exemptions from hiding by shape only, not from `denied_`.
};

}  // namespace cordon
