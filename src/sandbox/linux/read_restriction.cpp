#include "sandbox/linux/read_restriction.h"

#include <algorithm>

#include "base/files.h"
#include "base/paths.h"
#include "policy/fs/private_paths.h"
#include "protocol/tls_proxy.h"

namespace cordon {
namespace {

// Above this count, adding Landlock rules would delay the launch more than the broker slows a short command.
constexpr size_t kMaxReadablePaths = 4000;

// Appends the largest subtrees of `directory` that contain no hidden path to `plan.readable_paths`. Returns
// false if they cannot be listed or are too many.
bool find_readable_paths(const ReadRules& reads, const std::string& directory, LaunchPlan& plan) {
  if (access(directory.c_str(), R_OK | X_OK) != 0) return access(directory.c_str(), X_OK) != 0;
  if (!reads.is_hidden_by_rule(directory)) plan.split_directories.directories.push_back(directory);
  for (const DirectoryEntry& entry : list_directory(directory)) {
    std::string path = join_path(directory, entry.name);
    // Init adds the rule for a private directory.
    if (entry.type == S_IFLNK || std::ranges::contains(plan.private_mounts.roots, path)) continue;
    const bool is_hidden = reads.is_hidden_by_rule(path);
    if (entry.type == S_IFDIR && (is_hidden ? reads.can_allow_below(path) : reads.can_hide_below(path))) {
      if (!find_readable_paths(reads, path, plan)) return false;
    } else if (!is_hidden) {
      plan.readable_paths.push_back(std::move(path));
    }
  }
  return plan.readable_paths.size() <= kMaxReadablePaths;
}

// Returns whether a private directory would show the hidden `path`. One Landlock rule covers all of it.
bool is_exposed_by_private_directory(const LaunchPlan& plan, const HomeView& view, const std::string& path) {
  const HostPaths& host_paths = plan.policy.host_paths;
  const std::string_view root = find_private_root(host_paths, path);
  if (root.empty() || root == path) return false;
  if (find_root_base(host_paths, path) == nullptr) return true;
  // A mask mount shows each allowed directory below it as a whole.
  return std::ranges::any_of(view.entries, [&](const ViewEntry& entry) {
    return entry.kind == ViewEntry::Kind::hidden && entry.type == S_IFDIR && is_below(path, entry.path) &&
           !view.reads.is_hidden_by_rule(get_parent_directory(path));
  });
}

}  // namespace

ReadRestriction choose_read_restriction(LaunchPlan& plan) {
  const HomeView& view = plan.view.value();
  const ReadRules& reads = view.reads;
  const HostPaths& host_paths = plan.policy.host_paths;
  const auto contains_hidden = [&](const std::string& directory) {
    return reads.can_hide_below(directory) ||
           (reads.is_hidden_by_rule(directory) && directory != get_parent_directory(host_paths.cache));
  };
  if (!contains_hidden("/")) return ReadRestriction::none;
  const bool has_mounts = plan.mode.has_namespaces();
  const bool has_masked_files = has_mounts && plan.command.interception_artifacts != nullptr &&
                                !plan.command.interception_artifacts->files.empty();
  const auto grants_hidden = [&](const WritableRoot& root) {
    return root.kind == WritableRoot::Kind::workspace &&
           reads.can_hide_below(root.rule.pattern.literal_prefix());
  };
  // The command sees new files in these directories, and a rule for the whole directory would include the
  // hidden files.
  if (has_masked_files || reads.has_globs() || std::ranges::any_of(plan.writable_mounts, contains_hidden) ||
      std::ranges::any_of(plan.policy.files.writable_roots(), grants_hidden) ||
      contains_hidden(plan.policy.settings.directories.project) || contains_hidden("/proc") ||
      contains_hidden("/dev") || contains_hidden(host_paths.temp))
    return ReadRestriction::broker;
  if (has_mounts) {
    Strings hidden_roots = reads.list_hidden_roots();
    if (const Credential* keys = reads.ssh_keys()) hidden_roots.push_back(keys->path);
    if (std::ranges::any_of(hidden_roots, [&](const auto& path) {
          return is_exposed_by_private_directory(plan, view, path);
        }))
      return ReadRestriction::broker;
    if (std::ranges::none_of(hidden_roots,
                             [&](const auto& path) { return find_private_root(host_paths, path).empty(); }))
      return ReadRestriction::none;
  }
  return find_readable_paths(reads, "/", plan) ? ReadRestriction::allowlist : ReadRestriction::broker;
}

}  // namespace cordon
