// Derives variants of merged settings: the subset for the proxy, and changes that apply to a single run.
#pragma once

#include <functional>

#include "settings/settings.h"

namespace cordon {

// Returns the entries from which the proxy builds its rules and routes. If parentProxy is unset, the caller's
// environment selects the parent proxy. `get_variable` returns null for an unset variable.
Settings select_proxy_settings(const Settings& settings,
                               const std::function<const char*(const char*)>& get_variable);

// Replaces the allowed and denied hosts of `settings` with those of `update`.
void replace_host_lists(Settings& settings, const Settings& update);

// Resets autoAllowBashIfSandboxed to its default, which is true.
void reset_auto_allow(Settings& settings);

}  // namespace cordon
