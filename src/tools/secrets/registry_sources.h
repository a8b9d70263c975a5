// The files and environment variables in which users configure package registries.
#pragma once

#include <optional>
#include <string_view>

#include "base/text.h"

namespace cordon {

// A name in one tool's configuration, such as Maven's server id, means nothing to another tool.
enum class RegistryTool { other, npm, uv, poetry, maven, gradle, composer, nuget, bundler, git };

// Returns the absolute paths at which tools look for the user's configuration. `config_directory` is
// $XDG_CONFIG_HOME.
Strings list_registry_files(std::string_view home, std::string_view config_directory,
                            const Strings& environment);

RegistryTool get_file_tool(std::string_view path);

// Returns nullopt if the variable `name` configures no registry.
std::optional<RegistryTool> find_variable_tool(std::string_view name);

// Returns whether removing the variable `name` would drop configuration along with a secret: without
// PIP_INDEX_URL, pip would install a private package's namesake from the public index.
bool is_configuration_variable(std::string_view name);

}  // namespace cordon
