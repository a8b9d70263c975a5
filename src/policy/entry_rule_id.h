// Maps a setting to the id of the rule that it creates.
#pragma once

#include "policy/rule_id.h"
#include "settings/config/setting.h"

namespace cordon {

// Throws if the key of `setting` never decides an access.
RuleId get_rule_id(const Setting& setting);

}  // namespace cordon
