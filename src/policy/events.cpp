#include "policy/events.h"

#include <array>

#include "settings/settings.h"

namespace cordon {

std::string_view get_access_name(Access access) {
  constexpr std::array kNames{"read", "write", "connect", "create"};
  return kNames[static_cast<size_t>(access)];
}

AccessDecision make_built_in_denial(RuleId id, std::string rule, std::string remedy, bool is_routine) {
  return {id, false, std::move(rule), Origin{}.describe(), std::move(remedy), is_routine};
}

AccessDecision add_suggestion(AccessDecision denial, Suggestion::Kind kind) {
  denial.suggestion.kind = kind;
  return denial;
}

}  // namespace cordon
