#include "policy/fs/home_classes.h"

#include <algorithm>
#include <utility>

#include "base/paths.h"
#include "tools/home_entries.h"

namespace cordon {
namespace {

bool has_table_entry_below(const std::string& name) {
  const auto first = std::ranges::lower_bound(get_shared_home_entries(), name + '/', std::less<>());
  return first != get_shared_home_entries().end() && is_below(*first, name);
}

}  // namespace

HomeClasses::HomeClasses(const HostPaths& host_paths) : bases_(host_paths.private_bases) {
  if (bases_.empty()) return;
  for (const auto& [tool, path, configured_path] : host_paths.tool_caches) {
    if (tool->uses_host_path && find_base(path) != nullptr) add_shared(path);
    for (const std::string_view directory : split(tool->layered_directories, ' '))
      add_rule(directory == "." ? path : join_path(path, directory), {Rule::Kind::cache});
    for (const std::string_view names : {tool->symlinks, tool->symlinks_unless_inherited}) {
      for (const std::string_view name : split(find_base(path) == nullptr ? "" : names, ' '))
        add_config(join_path(path, name), join_path(configured_path, name));
    }
  }
}

bool HomeClasses::add_rule(const std::string& path, Rule rule) {
  return rules_.emplace(path, std::move(rule)).second;
}

bool HomeClasses::has_rule(std::string_view path, Rule::Kind kind) const {
  const auto found = rules_.find(path);
  return found != rules_.end() && found->second.kind == kind;
}

bool HomeClasses::add_config(const std::string& path, std::string mask_name) {
  Rule& rule = rules_.try_emplace(path, Rule{Rule::Kind::shared}).first->second;
  if (!rule.mask_name.empty()) return false;
  rule.mask_name = std::move(mask_name);
  return true;
}

const PrivateBase* HomeClasses::find_base(std::string_view path) const {
  const PrivateBase* narrowest = nullptr;
  for (const PrivateBase& base : bases_) {
    if (is_within(path, base.path) && (narrowest == nullptr || base.path.size() > narrowest->path.size()))
      narrowest = &base;
  }
  const bool is_user_entry = narrowest != nullptr && narrowest->name.empty() &&
                             !get_relative_path(path, narrowest->path).starts_with('.');
  return is_user_entry ? nullptr : narrowest;
}

std::string HomeClasses::get_table_name(std::string_view path) const {
  const PrivateBase* base = find_base(path);
  return base == nullptr ? "" : join_path(base->name, get_relative_path(path, base->path));
}

HomeClass HomeClasses::classify_path(std::string_view path) const {
  const PrivateBase* base = find_base(path);
  const size_t base_length = base == nullptr ? 1 : base->path.size();
  for (std::string_view ancestor = path, child; ancestor.size() > base_length;
       child = std::exchange(ancestor, get_parent_directory(ancestor))) {
    const auto found = rules_.find(ancestor);
    if (found == rules_.end()) continue;
    if (found->second.kind == Rule::Kind::cache) return HomeClass::cache;
    if (found->second.kind != Rule::Kind::prefix ||
        (!child.empty() && !is_private_prefix_entry(get_basename(child))))
      return HomeClass::shared;
  }
  if (base == nullptr) return HomeClass::other;
  const std::string table_name = get_table_name(path);
  for (std::string_view name = table_name; !name.empty();
       name = name.substr(0, name.contains('/') ? name.rfind('/') : 0)) {
    if (std::ranges::binary_search(get_shared_home_entries(), name)) return HomeClass::shared;
  }
  return HomeClass::private_data;
}

bool HomeClasses::has_base_below(std::string_view directory) const {
  return std::ranges::any_of(bases_, [&](const PrivateBase& base) { return is_below(base.path, directory); });
}

bool HomeClasses::has_private_below(std::string_view directory) const {
  for (auto rule = rules_.lower_bound(std::string(directory) + '/');
       rule != rules_.end() && is_below(rule->first, directory); ++rule) {
    if (!rule->second.mask_name.empty()) return true;
  }
  return has_base_below(directory);
}

bool HomeClasses::has_shared_below(std::string_view directory) const {
  if (has_rule(directory, Rule::Kind::prefix)) return true;
  const auto first = rules_.lower_bound(std::string(directory) + '/');
  if ((first != rules_.end() && is_below(first->first, directory)) || has_base_below(directory)) return true;
  const PrivateBase* base = find_base(directory);
  return base != nullptr && (base->path == directory || has_table_entry_below(get_table_name(directory)));
}

std::string HomeClasses::find_mask_name(std::string_view path, bool is_executable) const {
  if (const auto rule = rules_.find(path); rule != rules_.end() && !rule->second.mask_name.empty())
    return rule->second.mask_name;
  const bool is_masked = (!is_executable && has_rule(get_parent_directory(path), Rule::Kind::prefix)) ||
                         std::ranges::binary_search(get_shared_home_entries(), get_table_name(path));
  return is_masked ? std::string(path) : "";
}

Strings HomeClasses::list_configs() const {
  Strings paths;
  for (const auto& [path, rule] : rules_) {
    if (!rule.mask_name.empty()) paths.push_back(path);
  }
  return paths;
}

std::vector<std::string_view> HomeClasses::list_paths_below(const std::string& directory) const {
  std::vector<std::string_view> paths;
  for (auto rule = rules_.lower_bound(directory + '/');
       rule != rules_.end() && is_below(rule->first, directory); ++rule)
    paths.push_back(get_relative_path(rule->first, directory));
  for (const PrivateBase& base : bases_) {
    if (is_below(base.path, directory)) paths.push_back(get_relative_path(base.path, directory));
  }
  const std::span<const std::string_view> table = get_shared_home_entries();
  const std::string name = get_table_name(directory);
  const std::string prefix = name.empty() ? "" : name + '/';
  for (auto entry = std::ranges::lower_bound(table, prefix, std::less<>());
       entry != table.end() && entry->starts_with(prefix); ++entry)
    paths.push_back(entry->substr(prefix.size()));
  return paths;
}

std::string_view HomeClasses::find_shared_entry(std::string_view path) const {
  while (find_base(get_parent_directory(path)) != nullptr &&
         classify_path(get_parent_directory(path)) != HomeClass::private_data)
    path = get_parent_directory(path);
  return path;
}

std::string_view HomeClasses::find_private_entry(std::string_view path) const {
  while (find_base(get_parent_directory(path)) != nullptr && !has_shared_below(get_parent_directory(path)))
    path = get_parent_directory(path);
  return path;
}

}  // namespace cordon
