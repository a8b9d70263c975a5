#include "sandbox/package_caches.h"

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "base/format.h"
#include "base/paths.h"
#include "policy/remedies.h"

namespace cordon {
namespace {

void add_tool_variables(const KnownTool& tool, std::string_view placeholder, const std::string& directory,
                        Variables& variables) {
  for (const std::string_view assignment : split(tool.variables, ' ')) {
    const std::string_view name = assignment.substr(0, assignment.find('='));
    std::string value(assignment.substr(name.size() + 1));
    const size_t offset = value.find(placeholder);
    if (offset != std::string::npos) value.replace(offset, placeholder.size(), directory);
    add_variable(variables, name, std::move(value));
  }
}

// A symlink resolves to the file's canonical path, so the rules that hide or protect that path still apply.
void symlink_host_files(std::string_view names, const std::string& host_cache, const std::string& directory) {
  for (const std::string_view component : split(names, ' ')) {
    const std::string name(component), target = join_path(host_cache, name);
    if (access(target.c_str(), F_OK) != 0) continue;
    const std::optional<std::string> existing_target = read_symlink(join_path(directory, name));
    if (existing_target == target) continue;
    const Fd directory_fd = create_directories_below(std::string(get_parent_directory(directory)), directory);
    if (existing_target) unlinkat(directory_fd.get(), name.c_str(), 0);
    if (symlinkat(target.c_str(), directory_fd.get(), name.c_str()) != 0 && errno != EEXIST)
      fail_errno("link", target);
  }
}

void symlink_tool_configuration(const KnownTool& tool, const std::string& host_cache,
                                const std::string& directory, const BaseDirectories& directories) {
  try {
    symlink_host_files(tool.symlinks, host_cache, directory);
    const bool is_found_by_ancestor_search =
        is_within(directories.project, get_parent_directory(host_cache)) &&
        get_basename(host_cache) == "." + std::string(tool.name);
    if (!is_found_by_ancestor_search)
      symlink_host_files(tool.symlinks_unless_inherited, host_cache, directory);
  } catch (const Error& error) {
    // A file or symlink that a command has substituted for the directory must not make later launches fail.
    if (error.error_number() != ELOOP && error.error_number() != ENOTDIR && error.error_number() != EACCES)
      throw;
  }
}

// An overlay on `directory` would show all of it, and cover what is mounted below.
bool can_layer_directory(const Policy& policy, const std::string& directory) {
  const ReadRules& reads = policy.files.read_rules();
  const auto is_below_directory = [&](const std::string& path) { return is_below(path, directory); };
  const auto has_grant = [&](const WritableRoot& root) {
    return root.kind == WritableRoot::Kind::workspace && root.rule.pattern.can_match_below(directory);
  };
  // With a glob, the broker performs every open.
  return !reads.is_hidden_by_rule(directory) &&
         std::ranges::none_of(policy.files.writable_roots(), has_grant) &&
         !is_within(policy.host_paths.temp, directory) &&
         (!reads.can_hide_below(directory) ||
          std::ranges::none_of(reads.list_hidden_roots(), is_below_directory));
}

bool can_use_host_path(const Policy& policy, const ToolCache& cache, const Strings& writable_mounts) {
  const HomeClasses& classes = policy.files.read_rules().home_classes();
  const auto contains_cache = [&](const std::string& mount_point) {
    return is_within(cache.path, mount_point);
  };
  if (classes.bases().empty() || cache.tool->layered_directories.empty() ||
      std::ranges::any_of(writable_mounts, contains_cache))
    return false;
  const bool is_in_base = classes.find_base(cache.path) != nullptr;
  if (cache.tool->layered_directories == ".")
    return (is_in_base || can_access(cache.path, F_OK)) && can_layer_directory(policy, cache.path);
  // The tool also writes beside its caches, so that directory must be private.
  return is_in_base && classes.classify_path(cache.path) == HomeClass::private_data &&
         !policy.files.read_rules().is_granted(cache.path) &&
         std::ranges::all_of(split(cache.tool->layered_directories, ' '), [&](std::string_view name) {
           const std::string directory = join_path(cache.path, name);
           return policy.files.find_writable_root(directory) == nullptr &&
                  can_layer_directory(policy, directory);
         });
}

class CachePlanner {
 public:
  CachePlanner(const Policy& policy, bool is_persistent) : policy_(policy), is_persistent_(is_persistent) {
    if (!is_persistent) return;
    stored_tools_ = list_directory(policy.host_paths.cache);
    layered_tools_ = list_directory(join_path(get_parent_directory(policy.host_paths.cache), "layers"));
  }

  void add_at_host_path(const ToolCache& cache) {
    const KnownTool& tool = *cache.tool;
    add_tool_variables(tool, "{cache}", cache.configured_path, caches.variables);
    const std::string stored = join_path(policy_.host_paths.cache, tool.name);
    caches.layers.push_back({&tool, cache.path, cache.path, stored, has_entry(layered_tools_, tool)});
    if (!has_entry(stored_tools_, tool)) return;
    for (const std::string_view directory : split(tool.layered_directories, ' ')) {
      const std::string_view name = directory == "." ? "" : directory;
      if (open_no_symlinks(AT_FDCWD, join_path(stored, name), O_PATH | O_DIRECTORY))
        caches.stored_caches.emplace_back(join_path(cache.path, name), join_path(stored, name));
    }
  }

  void add_redirected(const ToolCache& cache) {
    const KnownTool& tool = *cache.tool;
    const HostPaths& host_paths = policy_.host_paths;
    const std::string directory = join_path(is_persistent_ ? host_paths.cache : host_paths.temp, tool.name);
    add_tool_variables(tool, "{cache}", directory, caches.variables);
    const bool is_needed_now = !tool.symlinks.empty() || tool.premount != PremountMode::never;
    const bool has_host_cache = is_needed_now && access(cache.path.c_str(), X_OK) == 0;
    if (has_host_cache)
      symlink_tool_configuration(tool, cache.configured_path, directory, policy_.settings.directories);
    if (is_persistent_ && !tool.layered_directories.empty() && !is_base_directory(cache.path)) {
      caches.layers.push_back(
          {&tool, cache.path, directory, directory, has_host_cache && tool.premount != PremountMode::never});
    }
  }

  // A cache there would show every application's data.
  bool is_base_directory(const std::string& path) const {
    return std::ranges::any_of(policy_.host_paths.private_bases,
                               [&](const PrivateBase& base) { return is_within(base.path, path); });
  }

  PackageCaches caches;

 private:
  static bool has_entry(const std::vector<DirectoryEntry>& entries, const KnownTool& tool) {
    return std::ranges::contains(entries, tool.name, &DirectoryEntry::name);
  }

  const Policy& policy_;
  bool is_persistent_;
  std::vector<DirectoryEntry> stored_tools_;
  std::vector<DirectoryEntry> layered_tools_;
};

}  // namespace

Denial make_host_cache_denial(const CacheLayer& layer, std::string_view cause, std::string_view home) {
  return {
      Access::read, layer.host_cache,
      make_built_in_denial(
          RuleId::host_cache_unavailable,
          format_text("the project's package cache cannot use it as a base layer: {}", cause),
          "fetch the packages again inside, or " + format_allow_remedy(Access::write, layer.host_cache, home),
          true)};
}

Fd create_directories_below(const std::string& base_directory, std::string_view directory) {
  Fd current_fd = open_no_symlinks(AT_FDCWD, base_directory, O_PATH | O_DIRECTORY);
  for (const std::string_view component : split(get_relative_path(directory, base_directory), '/')) {
    const std::string name(component);
    mkdirat(check_syscall(current_fd.get(), "create", directory), name.c_str(), 0700);
    current_fd = open_no_symlinks(current_fd.get(), name, O_PATH | O_DIRECTORY);
  }
  check_syscall(current_fd.get(), "create", directory);
  return current_fd;
}

bool create_project_cache(const HostPaths& host_paths) try {
  if (!host_paths.cache.empty()) create_directories(host_paths.cache, 0700);
  return !host_paths.cache.empty();
} catch (const Error&) {
  return false;
}

PackageCaches prepare_package_caches(const Policy& policy, bool is_persistent,
                                     const Strings* writable_mounts) {
  CachePlanner planner(policy, is_persistent);
  Variables& variables = planner.caches.variables;
  for (const ToolCache& cache : policy.host_paths.tool_caches) {
    const KnownTool& tool = *cache.tool;
    const bool is_writable = policy.files.find_writable_root(cache.path) != nullptr &&
                             policy.files.check_write(cache.path).allowed;
    if (tool.uses_host_path || is_writable) {
      if (tool.always_sets_variables)
        add_tool_variables(tool, "{cache}", tool.uses_host_path ? cache.configured_path : cache.path,
                           variables);
    } else if (is_persistent && writable_mounts != nullptr && !planner.is_base_directory(cache.path) &&
               can_use_host_path(policy, cache, *writable_mounts)) {
      planner.add_at_host_path(cache);
    } else if (!tool.variables.empty()) {
      planner.add_redirected(cache);
    }
  }
  for (const KnownTool& tool : get_known_tools()) {
    if (tool.host_cache_sources.empty())
      add_tool_variables(tool, "{temp}", policy.host_paths.temp, variables);
  }
  return std::move(planner.caches);
}

}  // namespace cordon
