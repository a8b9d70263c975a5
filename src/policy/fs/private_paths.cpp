#include "policy/fs/private_paths.h"

#include <sys/random.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/files.h"
#include "base/format.h"
#include "base/paths.h"
#include "settings/base_directories.h"
#include "tools/platform_credentials.h"

namespace cordon {
namespace {

constexpr auto kXdgBases = std::to_array<std::pair<const char*, std::string_view>>({
    {"XDG_CONFIG_HOME", ".config"},
    {"XDG_CACHE_HOME", ".cache"},
    {"XDG_DATA_HOME", ".local/share"},
    {"XDG_STATE_HOME", ".local/state"},
});

bool is_directory_path(const std::string& path) {
  return can_access(path + "/.", F_OK);
}

bool can_create_directory(std::string path) {
  while (!can_access(path, F_OK) && path != "/") path.resize(get_parent_directory(path).size());
  return can_access(path, W_OK);
}

// Returns whether commands may write to all of the host's `directory`, or work in it.
bool is_granted_directory(const Config& config, std::string_view directory) {
  const BaseDirectories& directories = config.directories;
  if (!is_within(directories.home, directories.working) && is_within(directory, directories.working))
    return true;
  return std::ranges::any_of(config.files.list_write_grants(), [&](const PathSetting& grant) {
    const std::string& glob = grant.path().glob;
    return (glob.empty() || glob == "**" || glob == "*") && is_within(directory, grant.path().real_path);
  });
}

void find_private_bases(const Config& config, const std::string& state_directory, HostPaths& host_paths) {
  const BaseDirectories& directories = config.directories;
  const std::string& home = directories.home;
  if (home == "/" || is_granted_directory(config, home) || !is_directory_path(home)) return;
  std::vector<PrivateBase>& bases = host_paths.private_bases;
  host_paths.private_home = state_directory + "/home";
  bases = {{home, "", "HOME", host_paths.private_home}, {home + "/snap", "snap"}};
  const auto add_base = [&](const std::string& configured_path, std::string_view name, const char* variable,
                            std::string store) {
    std::string path = resolve_path(configured_path, home).real_path;
    if (is_within(home, path) || path == "/tmp" || path == "/var/tmp" || is_within(path, "/dev") ||
        std::ranges::contains(bases, path, &PrivateBase::path))
      return;
    if (is_within(path, home)) {
      store.clear();
    } else if (!is_directory_path(path) || is_granted_directory(config, path) ||
               find_root_base(host_paths, path)) {
      return;
    }
    bases.push_back({std::move(path), name, variable, std::move(store)});
  };
  for (const auto& [variable, name] : kXdgBases) {
    add_base(
        get_xdg_directory(variable, directories, name), name, variable,
        format_text("{}/xdg-{}", state_directory, get_basename(name).substr(name.contains('/') ? 0 : 1)));
  }
  if (const char* runtime = getenv("XDG_RUNTIME_DIR"); runtime != nullptr && runtime[0] == '/')
    add_base(runtime, kRuntimeBaseName, "XDG_RUNTIME_DIR", host_paths.temp + "/.cordon-run");
}

}  // namespace

// The name is short, since a Unix socket's path is limited to 107 bytes.
std::string generate_sandbox_temp_name() {
  uint64_t random_bits = 0;
  check_syscall(getentropy(&random_bits, sizeof random_bits), "get random bytes");
  return format_text("cordon-{:010x}", random_bits >> 24);
}

bool is_sandbox_temp_name(std::string_view name) {
  constexpr std::string_view kPrefix = "cordon-";
  constexpr size_t kDigits = 10;
  return name.size() == kPrefix.size() + kDigits &&
         equals_ignoring_case(name.substr(0, kPrefix.size()), kPrefix) &&
         parse_number(name.substr(kPrefix.size()), 16).has_value();
}

std::string get_marker_target(std::string_view relative_path) {
  std::string name(relative_path);
  std::string target;
  for (char& c : name) {
    if (c != '/') continue;
    c = '%';
    target += "../";
  }
  return target + join_path(kMarkerSymlink, name);
}

std::string get_marked_path(std::string_view target_name) {
  std::string path(target_name);
  std::ranges::replace(path, '%', '/');
  return path;
}

void find_private_directories(const Config& config, bool can_store_state, HostPaths& host_paths) {
  if (!supports_private_directories() || config.files.is_disabled() ||
      config.credentials.hides_only_listed_secrets())
    return;
  const BaseDirectories& directories = config.directories;
  const bool is_persistent = can_store_state && can_create_directory(directories.state);
  host_paths.project_state = is_persistent ? get_per_project_directory(directories.state, directories.project)
                                           : host_paths.temp + "/.cordon-state";
  find_private_bases(config, host_paths.project_state, host_paths);
  for (const char* directory : {"/tmp", "/var/tmp"}) {
    const auto has_glob_grant = [&](const PathSetting& grant) { return grant.path().real_path == directory; };
    const auto status = get_file_status(directory);
    if (status && S_ISDIR(status->st_mode) && directories.home != directory &&
        directories.project != directory && !is_granted_directory(config, directory) &&
        std::ranges::none_of(config.files.list_write_grants(), has_glob_grant))
      host_paths.private_temp_directories.emplace_back(directory);
  }
}

const PrivateBase* find_root_base(const HostPaths& host_paths, std::string_view path) {
  const auto found = std::ranges::find_if(host_paths.private_bases, [&](const PrivateBase& base) {
    return !base.store.empty() && is_within(path, base.path);
  });
  return found == host_paths.private_bases.end() ? nullptr : &*found;
}

const PrivateBase* find_base_of_store(const HostPaths& host_paths, std::string_view store_path) {
  const auto found = std::ranges::find_if(
      host_paths.private_bases, [&](const PrivateBase& base) { return is_within(store_path, base.store); });
  return found == host_paths.private_bases.end() ? nullptr : &*found;
}

std::string_view find_private_root(const HostPaths& host_paths, std::string_view path) {
  if (const PrivateBase* base = find_root_base(host_paths, path)) return base->path;
  for (const std::string& directory : host_paths.private_temp_directories) {
    if (is_within(path, directory)) return directory;
  }
  return "";
}

bool is_on_writable_mount(std::string_view path, std::string_view private_root,
                          const Strings& writable_mounts) {
  return std::ranges::any_of(writable_mounts, [&](const std::string& mount_point) {
    return mount_point.size() > private_root.size() && is_within(path, mount_point);
  });
}

std::string get_store_path(const HostPaths& host_paths, std::string_view path) {
  const PrivateBase* base = find_root_base(host_paths, path);
  return base == nullptr ? "" : join_path(base->store, get_relative_path(path, base->path));
}

}  // namespace cordon
