#include "policy/env/variable_rules.h"

#include <fnmatch.h>

#include <algorithm>
#include <cstdlib>

#include "tools/secrets/config_document.h"
#include "tools/secrets/registry_sources.h"

namespace cordon {

VariableRules::VariableRules(const Config& config)
    : hides_built_in_(!config.credentials.hides_only_listed_secrets()),
      passed_(config.credentials.list_passed_variables()) {
  for (const HiddenVariableSetting& variable : config.credentials.list_hidden_variables())
    denied_.push_back(variable.text());
}

bool VariableRules::is_denied(std::string_view name) const {
  return std::ranges::any_of(denied_, [&](const std::string& pattern) {
    return fnmatch(pattern.c_str(), std::string(name).c_str(), 0) == 0;
  });
}

bool VariableRules::is_hidden(std::string_view name, std::string_view value) const {
  return is_denied(name) ||
         (hides_built_in_ && !std::ranges::contains(passed_, name) && is_secret_variable(name, value));
}

bool VariableRules::is_hidden(std::string_view name) const {
  const char* value = getenv(std::string(name).c_str());
  // An ordinary word is a secret only under a name that says so.
  return is_hidden(name, value != nullptr ? value : "unset");
}

std::optional<std::string> VariableRules::mask_value(std::string_view name, std::string_view value) const {
  if (is_denied(name) || !is_configuration_variable(name)) return std::nullopt;
  return ConfigDocument::parse_variable(name, value).mask_secrets();
}

}  // namespace cordon
