#include "tools/secrets/registry_sources.h"

#include <algorithm>
#include <array>

#include "base/files.h"
#include "base/paths.h"
#include "base/word_list.h"
#include "tools/secrets/characters.h"

namespace cordon {
namespace {

constexpr std::string_view kRegistryFilesInHome =
    ".npmrc .yarnrc .yarnrc.yml .bunfig.toml .pip/pip.conf .condarc .m2/settings.xml "
    ".m2/settings-security.xml "
    ".composer/auth.json .composer/config.json .nuget/NuGet/NuGet.Config .bundle/config .gemrc .gitconfig "
    ".mavenrc";
constexpr std::string_view kRegistryFilesInConfig =
    ".bunfig.toml pnpm/rc pnpm/auth.ini pip/pip.conf uv/uv.toml pypoetry/auth.toml pypoetry/config.toml "
    "composer/auth.json composer/config.json gem/gemrc go/env git/config";
constexpr std::string_view kRegistryFileVariables =
    "NPM_CONFIG_USERCONFIG npm_config_userconfig PIP_CONFIG_FILE UV_CONFIG_FILE CONDARC";

using ToolPattern = std::pair<std::string_view, RegistryTool>;

// Substrings of a path's last two components, in lower case.
constexpr auto kFileTools = std::to_array<ToolPattern>({{"npmrc", RegistryTool::npm},
                                                        {"yarnrc", RegistryTool::npm},
                                                        {"bunfig", RegistryTool::npm},
                                                        {"pnpm/", RegistryTool::npm},
                                                        {"uv.toml", RegistryTool::uv},
                                                        {"pypoetry/", RegistryTool::poetry},
                                                        {".m2/", RegistryTool::maven},
                                                        {".mavenrc", RegistryTool::maven},
                                                        {".gradle", RegistryTool::gradle},
                                                        {"gradle.properties", RegistryTool::gradle},
                                                        {"composer/", RegistryTool::composer},
                                                        {"nuget.config", RegistryTool::nuget},
                                                        {"bundle/config", RegistryTool::bundler},
                                                        {".gitconfig", RegistryTool::git},
                                                        {"git/config", RegistryTool::git}});

constexpr auto kVariablePrefixes =
    std::to_array<ToolPattern>({{"npm_config_", RegistryTool::npm},
                                {"NPM_CONFIG_", RegistryTool::npm},
                                {"pnpm_config_", RegistryTool::npm},
                                {"YARN_NPM_", RegistryTool::npm},
                                {"YARN_REGISTRY", RegistryTool::npm},
                                {"BUN_CONFIG_", RegistryTool::npm},
                                {"PIP_", RegistryTool::other},
                                {"UV_INDEX", RegistryTool::uv},
                                {"UV_DEFAULT_INDEX", RegistryTool::uv},
                                {"UV_EXTRA_INDEX_URL", RegistryTool::uv},
                                {"UV_FIND_LINKS", RegistryTool::uv},
                                {"POETRY_HTTP_BASIC_", RegistryTool::poetry},
                                {"POETRY_REPOSITORIES_", RegistryTool::poetry},
                                {"CONDA_CHANNEL", RegistryTool::other},
                                {"ORG_GRADLE_PROJECT_", RegistryTool::gradle},
                                {"COMPOSER_AUTH", RegistryTool::composer},
                                {"NuGetPackageSourceCredentials_", RegistryTool::nuget},
                                {"BUNDLE_", RegistryTool::bundler},
                                {"GOPROXY", RegistryTool::other},
                                {"GIT_CONFIG_", RegistryTool::git}});

}  // namespace

Strings list_registry_files(std::string_view home, std::string_view config_directory,
                            const Strings& environment) {
  Strings files;
  std::string gradle_home = join_path(home, ".gradle");
  std::string cargo_home = join_path(home, ".cargo");
  for (std::string_view value : environment) {
    const std::string_view name = take_until(value, "=");
    if (!skip_prefix(value, "=") || !value.starts_with('/')) continue;
    if (name == "GRADLE_USER_HOME") gradle_home = value;
    if (name == "CARGO_HOME") cargo_home = value;
    if (has_word(kRegistryFileVariables, name)) files.push_back(normalize_path(value));
  }
  const auto add_files = [&](std::string_view directory, std::string_view names) {
    for (const std::string_view name : split(names, ' ')) {
      if (std::string path = join_path(directory, name); !std::ranges::contains(files, path))
        files.push_back(std::move(path));
    }
  };
  add_files(home, kRegistryFilesInHome);
  add_files(config_directory, kRegistryFilesInConfig);
  add_files(cargo_home, "config.toml");
  if (access(gradle_home.c_str(), X_OK) != 0) return files;
  add_files(gradle_home, "gradle.properties init.gradle init.gradle.kts");
  if (const std::string directory = gradle_home + "/init.d"; access(directory.c_str(), R_OK) == 0) {
    for (const DirectoryEntry& entry : list_directory(directory)) {
      if (entry.name.ends_with(".gradle") || entry.name.ends_with(".gradle.kts"))
        files.push_back(join_path(directory, entry.name));
    }
  }
  return files;
}

RegistryTool get_file_tool(std::string_view path) {
  const std::string name =
      to_ascii_lower(path.substr(get_parent_directory(get_parent_directory(path)).size()));
  const auto* const found = std::ranges::find_if(
      kFileTools, [&](const ToolPattern& pattern) { return name.contains(pattern.first); });
  return found == kFileTools.end() ? RegistryTool::other : found->second;
}

std::optional<RegistryTool> find_variable_tool(std::string_view name) {
  const auto* const found = std::ranges::find_if(
      kVariablePrefixes, [&](const ToolPattern& pattern) { return name.starts_with(pattern.first); });
  return found == kVariablePrefixes.end() ? std::nullopt : std::optional(found->second);
}

bool is_configuration_variable(std::string_view name) {
  return find_variable_tool(name) || name.starts_with("BASH_FUNC_") || name.ends_with("_OPTS") ||
         name.ends_with("_OPTIONS") || name.ends_with("_ARGS") || name.ends_with("FLAGS");
}

}  // namespace cordon
