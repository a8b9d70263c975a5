// The part of `FileRules` that builds the writable roots from the settings, and finds the root of a path.
#include <algorithm>

#include "base/paths.h"
#include "policy/fs/file_rules.h"
#include "settings/baseline.h"
#include "tools/protected_names.h"

namespace cordon {
namespace {

constexpr const char* kPrivateDirectoryRule = "a private directory, which programs outside do not see";

// Path components above a writable root are never checked. A grant derived from an Edit rule,
// additionalDirectories or filesystem.allow therefore creates no writable root if it starts at or below a
// protected name.
bool is_derived_grant_of_protected_name(const PathSetting& grant, std::string_view project) {
  const auto has_protected_name = [&](std::string_view path) {
    const std::string_view root_directory = is_within(path, project) ? project : "/";
    for (; is_below(path, root_directory); path = get_parent_directory(path)) {
      if (is_run_by_tools(get_basename(get_parent_directory(path)), get_basename(path))) return true;
    }
    return false;
  };
  return grant.is_derived() && (has_protected_name(grant.path().real_path) ||
                                std::ranges::any_of(grant.path().symlinks, has_protected_name));
}

}  // namespace

FileRules::FileRules(const Config& config, const HostPaths& host_paths)
    : read_rules_(config, host_paths),
      home_(config.directories.home),
      project_(config.directories.project),
      cache_directory_(config.directories.cache),
      git_directories_(host_paths.get_git_directories()),
      is_disabled_(config.files.is_disabled()) {
  const BaseDirectories& directories = config.directories;
  const auto add_root = [&](const std::string& directory, RuleId id, const char* name,
                            WritableRoot::Kind kind) {
    if (!directory.empty()) writable_roots_.push_back({{PathPattern(directory), id, name}, kind});
  };
  // Of two roots with the same directory the first applies, so add the stricter kinds first.
  if (!config.files.allows_only_listed_writes()) {
    if (!is_within(home_, directories.working))
      add_root(directories.working, RuleId::working_directory, "the working directory",
               WritableRoot::Kind::workspace);
    for (const std::string& directory : git_directories_)
      add_root(directory, RuleId::git_directory, "the git directory", WritableRoot::Kind::git);
  }
  add_root(host_paths.cache, RuleId::package_cache, "the project's package cache", WritableRoot::Kind::cache);
  add_root(host_paths.temp, RuleId::temp_directory, "the temp directory", WritableRoot::Kind::ephemeral);
  for (const PrivateBase& base : host_paths.private_bases) {
    if (!is_within(base.store, host_paths.temp))
      add_root(base.store, RuleId::private_directory, kPrivateDirectoryRule, WritableRoot::Kind::cache);
  }
  add_root("/dev/shm", RuleId::shared_memory, "the sandbox's private shared memory",
           WritableRoot::Kind::ephemeral);
  if (const std::optional<Setting> setting = config.files.find_disabling_setting()) {
    writable_roots_.push_back(
        {{PathPattern("/"), RuleId::filesystem_disabled, setting->describe(), setting->origin()},
         WritableRoot::Kind::ephemeral});
    return;
  }
  for (const PathSetting& grant : config.files.list_write_grants()) {
    if (!is_derived_grant_of_protected_name(grant, project_))
      writable_roots_.push_back({make_path_rule(grant), WritableRoot::Kind::workspace, !grant.is_derived()});
  }
  for (const PathSetting& deny : config.files.list_write_denies()) denies_.add(make_path_rule(deny));

  const auto protect_settings = [&](const std::string& path) -> PathRule& {
    return denies_.add({PathPattern(path), RuleId::settings_file, "settings files are protected"});
  };
  const auto protect_cordon_files = [&](const std::string& path) {
    denies_.add({PathPattern(path), RuleId::cordon_file, "cordon's files are protected"});
  };
  for (const std::string& file : config.settings_files) {
    PathRule& rule = protect_settings(file);
    if (is_project_settings_file(file) && !is_within(file, directories.user_settings)) {
      rule.trusted_versions = PathRule::TrustedVersions::single_file;
      rule.owner = get_parent_directory(get_parent_directory(file));
    }
  }
  protect_settings(directories.managed_settings);
  protect_cordon_files(directories.state);
  for (const std::string& program : host_paths.programs) protect_cordon_files(program);
}

void FileRules::enter_private_mounts(PrivateMounts mounts, const HostPaths& host_paths) {
  for (const std::string& root : mounts.roots) {
    const PrivateBase* base = read_rules_.home_classes().find_base(root);
    const bool is_ephemeral = std::ranges::contains(host_paths.private_temp_directories, root) ||
                              (base != nullptr && base->name == kRuntimeBaseName);
    private_mounts_.push_back(
        {.rule = {PathPattern(root), RuleId::private_directory, kPrivateDirectoryRule},
         .kind = is_ephemeral ? WritableRoot::Kind::ephemeral : WritableRoot::Kind::cache,
         .is_private_mount = true});
  }
  read_rules_.enter_private_mounts(std::move(mounts));
}

const WritableRoot* FileRules::find_writable_root(std::string_view path) const {
  if (const WritableRoot* root = find_host_writable_root(path)) return root;
  const std::string_view mount_point = path == home_ ? "" : read_rules_.find_private_mount(path);
  const auto found = std::ranges::find_if(private_mounts_, [&](const WritableRoot& root) {
    return root.rule.pattern.literal_prefix() == mount_point;
  });
  return found == private_mounts_.end() ? nullptr : &*found;
}

const WritableRoot* FileRules::find_host_writable_root(std::string_view path) const {
  const WritableRoot* narrowest = nullptr;
  for (const WritableRoot& root : writable_roots_) {
    const PathPattern& pattern = root.rule.pattern;
    if ((narrowest == nullptr ||
         pattern.literal_prefix().size() > narrowest->rule.pattern.literal_prefix().size()) &&
        pattern.matches_subtree(path)) {
      narrowest = &root;
    }
  }
  return narrowest;
}

bool FileRules::is_workspace_root(std::string_view directory) const {
  return directory == project_ || std::ranges::any_of(writable_roots_, [&](const WritableRoot& root) {
           return root.kind == WritableRoot::Kind::workspace &&
                  root.rule.pattern.literal_prefix() == directory;
         });
}

bool FileRules::is_root_or_ancestor(std::string_view path) const {
  return std::ranges::any_of(writable_roots_, [&](const WritableRoot& root) {
    return is_within(root.rule.pattern.literal_prefix(), path);
  });
}

bool FileRules::contains_writable_root(std::string_view path) const {
  if (is_disabled_) return false;
  const auto is_moved = [&](const WritableRoot& root) {
    return is_within(root.rule.pattern.literal_prefix(), path);
  };
  if (std::ranges::any_of(private_mounts_, is_moved)) return true;
  // A granted directory inside another root, such as `build`, may be moved: only the grant depends on its
  // path.
  return is_within(project_, path) || std::ranges::any_of(writable_roots_, [&](const WritableRoot& root) {
           const std::string& root_directory = root.rule.pattern.literal_prefix();
           if (root.rule.origin.source == Source::built_in) return is_within(root_directory, path);
           const WritableRoot* enclosing_root =
               is_within(root_directory, path) ? find_writable_root(get_parent_directory(path)) : nullptr;
           return enclosing_root != nullptr &&
                  (enclosing_root->kind == WritableRoot::Kind::ephemeral || enclosing_root->is_private_mount);
         });
}

}  // namespace cordon
