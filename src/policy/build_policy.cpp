#include "policy/build_policy.h"

#include <cstdlib>
#include <map>

#include "base/error.h"
#include "base/files.h"
#include "base/installation.h"
#include "base/paths.h"
#include "git/format/repository.h"
#include "policy/fs/private_paths.h"
#include "settings/base_directories.h"
#include "tools/credentials.h"
#include "tools/host_cache_locator.h"
#include "tools/platform_credentials.h"

namespace cordon {
namespace {

std::string_view get_environment_variable(std::string_view name) {
  const char* value = name.empty() ? nullptr : getenv(std::string(name).c_str());
  return value == nullptr ? "" : value;
}

std::string generate_temp_path() {
  std::string base(get_environment_variable("TMPDIR"));
  if (!base.starts_with('/') || access(base.c_str(), W_OK | X_OK) != 0) base = "/tmp";
  return join_path(resolve_path(base).real_path, generate_sandbox_temp_name());
}

// Under sudo, root would create root-owned files in another user's home directory, and could not access them
// inside the sandbox.
bool can_store_caches_in(std::string_view directory) {
  for (; geteuid() == 0 && directory != "/"; directory = get_parent_directory(directory)) {
    if (const auto status = get_file_status(std::string(directory)); status && status->st_uid != 0)
      return false;
  }
  return true;
}

Strings find_global_git_configs(const BaseDirectories& directories) {
  Strings files{"/etc/gitconfig", directories.home + "/.gitconfig", directories.home + "/.config/git/config"};
  if (std::string override_path = get_config_directory(directories) + "/git/config";
      override_path != files.back())
    files.push_back(std::move(override_path));
  for (const char* name : {"GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM"}) {
    if (const auto file = get_environment_variable(name); file.starts_with('/') && file != "/dev/null")
      files.emplace_back(file);
  }
  return files;
}

// Dotfile managers store the files elsewhere and create symlinks to them.
void add_symlink_targets(const std::string& directory, bool (*is_public)(std::string_view),
                         HostPaths& host_paths) {
  if (!can_access(directory, R_OK)) return;
  for (const DirectoryEntry& entry : list_directory(directory)) {
    if (entry.type != S_IFLNK || (is_public != nullptr && is_public(entry.name))) continue;
    std::string real_path = resolve_path(join_path(directory, entry.name)).real_path;
    struct stat status{};
    const bool could_be_secret = stat(real_path.c_str(), &status) != 0 || S_ISREG(status.st_mode) ||
                                 (is_public != nullptr && S_ISDIR(status.st_mode));
    if (could_be_secret)
      host_paths.credentials.push_back({std::move(real_path), directory, is_public != nullptr});
  }
}

void add_credentials_in(const std::string& directory, const CredentialLocation& location,
                        const BaseDirectories& directories, HostPaths& host_paths) {
  const std::string real_path = resolve_path(directory, directories.home).real_path;
  const std::string tool_directory = location.is_dedicated_directory ? real_path : "";
  if (location.names.empty()) {
    host_paths.credentials.push_back({real_path, tool_directory});
    return add_symlink_targets(real_path, nullptr, host_paths);
  }
  const bool exists = can_access(real_path, F_OK);
  for (const std::string_view name : split(location.names, ' ')) {
    const std::string path = join_path(real_path, name);
    host_paths.credentials.push_back({exists ? resolve_path(path, real_path).real_path : path, tool_directory,
                                      is_probed_credential(name), true});
  }
}

void find_credentials(const BaseDirectories& directories, HostPaths& host_paths) {
  constexpr std::string_view kDefaultConfigDirectory = ".config";
  const std::string config_path = get_config_directory(directories);
  const bool is_config_overridden = config_path != join_path(directories.home, kDefaultConfigDirectory);
  for (const CredentialLocation& location : get_credential_locations()) {
    add_credentials_in(join_path(directories.home, location.directory), location, directories, host_paths);
    if (const auto override_path = get_environment_variable(location.variable); !override_path.empty()) {
      add_credentials_in(join_path(directories.working, override_path), location, directories, host_paths);
    }
    if (is_config_overridden && is_within(location.directory, kDefaultConfigDirectory)) {
      add_credentials_in(
          join_path(config_path, get_relative_path(location.directory, kDefaultConfigDirectory)), location,
          directories, host_paths);
    }
  }
  for (const CredentialLocation& location : get_platform_credential_locations())
    add_credentials_in(join_path(directories.home, location.directory), location, directories, host_paths);
  for (const std::string_view name : get_credential_file_variables()) {
    for (const std::string_view file : split(get_environment_variable(name), ':')) {
      std::string real_path = resolve_path(join_path(directories.working, file)).real_path;
      if (real_path != "/dev/null") host_paths.credentials.push_back({std::move(real_path)});
    }
  }

  // WSL mounts the whole distribution a second time at this path, where no rule would match.
  if (constexpr const char* kWslDistroMount = "/mnt/wslg/distro"; might_exist(kWslDistroMount))
    host_paths.credentials.push_back({kWslDistroMount});

  host_paths.ssh_directory = resolve_path(directories.home + "/.ssh", directories.home).real_path;
  add_symlink_targets(host_paths.ssh_directory, is_public_ssh_name, host_paths);
}

std::vector<ToolCache> find_tool_caches(const Config& config) {
  const std::string& home = config.directories.home;
  HostCacheLocator locator(config);
  std::map<std::string, std::string> real_parents;
  std::vector<ToolCache> caches;
  for (const KnownTool& tool : get_known_tools()) {
    std::string path = locator.find_cache(tool);
    if (path.empty()) continue;
    std::string real_path;
    if (tool.variables.empty()) {
      // These are many, and most have the same parent.
      const auto [parent, is_new] = real_parents.try_emplace(std::string(get_parent_directory(path)));
      if (is_new) parent->second = resolve_path(parent->first, home).real_path;
      real_path = normalize_path(join_path(parent->second, get_basename(path)));
    } else {
      real_path = resolve_path(path, home).real_path;
    }
    caches.push_back({&tool, std::move(real_path), std::move(path)});
  }
  return caches;
}

}  // namespace

Policy build_policy(Settings settings, Strings extra_protected_files) {
  const Config config(settings);
  const BaseDirectories& directories = config.directories;
  HostPaths host_paths;
  host_paths.temp = generate_temp_path();
  if (can_store_caches_in(directories.cache))
    host_paths.cache = get_per_project_directory(directories.cache, directories.project) + "/files";
  host_paths.tool_caches = find_tool_caches(config);
  find_private_directories(config, can_store_caches_in(directories.state), host_paths);
  host_paths.repository = find_verified_repository(directories.project, directories.outer_projects);
  host_paths.programs = std::move(extra_protected_files);
  host_paths.programs.insert(host_paths.programs.end(), {get_cordon_path(), get_helper_directory()});
  host_paths.global_git_configs = find_global_git_configs(directories);
  find_credentials(directories, host_paths);
  // These files determine which CAs the TLS proxy trusts, so they are protected like settings files.
  for (const char* name : {"SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS"}) {
    if (config.network.terminates_tls() && !get_environment_variable(name).empty())
      settings.files.push_back(
          normalize_path(join_path(directories.working, get_environment_variable(name))));
  }
  return {std::move(settings), std::move(host_paths)};
}

}  // namespace cordon
