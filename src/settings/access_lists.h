// Translates the `allow`, `ask` and `deny` lists of sandbox.filesystem and sandbox.network into the entries
// of cordon's path, host and request lists.
#pragma once

#include <vector>

#include "base/json.h"
#include "settings/settings.h"
#include "settings/skipped_grants.h"

namespace cordon {

// Returns the entries for one `item` of the list `list_key`. Throws an `Error` if `item` is malformed or
// cannot be enforced. Invalid parts that are only permissive are recorded in `skipped` instead, unless
// `skipped` is null.
std::vector<Entry> parse_access_rule(const Json& item, Key list_key, const Origin& origin,
                                     SkippedGrants* skipped);

// Call on merged `settings`. A rule from these lists that covers only some of a host's requests needs TLS
// inspection; without inspection, the rule denies the whole host, as in Claude Code.
void deny_hosts_with_unenforceable_rules(Settings& settings);

}  // namespace cordon
