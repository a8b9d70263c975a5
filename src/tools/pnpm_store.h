// pnpm records its store's path in node_modules, and refuses to add packages with another store. Without
// namespaces, the private home directory gives the default store another path than outside.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/text.h"

namespace cordon {

inline constexpr std::string_view kPnpmStoreTool = "pnpm-store";  // Its name in `get_known_tools`.
inline constexpr std::string_view kPnpmStoreEntry = ".local/share/pnpm/store";

// Returns whether the node_modules in `project` was installed from `store`, or nullopt if pnpm has left no
// readable record there.
std::optional<bool> is_installed_from_pnpm_store(const std::string& project, const std::string& store);

// Returns the variables that select `store` for `project`, or none if its node_modules needs another store.
Strings list_pnpm_store_variables(const std::string& project, const std::string& store);

}  // namespace cordon
