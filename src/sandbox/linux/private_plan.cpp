#include "sandbox/linux/private_plan.h"

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "base/paths.h"
#include "base/spawn.h"
#include "policy/fs/private_paths.h"
#include "protocol/tls_proxy.h"
#include "sandbox/linux/private_store.h"
#include "tools/pnpm_store.h"

namespace cordon {
namespace {

constexpr long kMaxVisibleEntries = 20000;  // Far below the kernel's limit on the number of mounts.

void prepare_stores(LaunchPlan& plan, const HomeView& view) {
  const bool has_mounts = plan.mode.has_namespaces();
  try {
    plan.store_lock = lock_private_store(plan.policy.host_paths);
    synchronize_private_store(
        plan.policy, view, has_mounts ? StoreLayout::mount_points : StoreLayout::symlinks, plan.store_lock);
  } catch (const Error& error) {
    // On a full disk, the user must still be able to run the command that frees space.
    if (!has_mounts || (error.error_number() != ENOSPC && error.error_number() != EDQUOT)) throw;
    plan.store_lock.reset();
  }
}

// Gives pnpm a granted store under its real path.
void select_pnpm_store(LaunchPlan& plan) {
  const Policy& policy = plan.policy;
  for (const auto& [tool, path, configured_path] : policy.host_paths.tool_caches) {
    if (tool->name != kPnpmStoreTool || policy.files.find_writable_root(path) == nullptr) continue;
    for (std::string& name : list_pnpm_store_variables(policy.settings.directories.project, configured_path))
      plan.variables.emplace_back(std::move(name), configured_path);
  }
}

void name_stores(LaunchPlan& plan) {
  const HostPaths& host_paths = plan.policy.host_paths;
  for (const PrivateBase& base : host_paths.private_bases) {
    if (base.variable != nullptr && (base.name.empty() || getenv(base.variable) != nullptr))
      plan.variables.emplace_back(base.variable, get_store_path(host_paths, base.path));
  }
  // Java takes the home directory from the account.
  add_variable(plan.variables, "JAVA_TOOL_OPTIONS", "-Duser.home=" + host_paths.private_home);
  select_pnpm_store(plan);
}

void list_private_mounts(LaunchPlan& plan) {
  const HostPaths& host_paths = plan.policy.host_paths;
  Strings& roots = plan.private_mounts.roots;
  roots = host_paths.private_temp_directories;
  for (const PrivateBase& base : host_paths.private_bases) {
    if (!base.store.empty()) roots.push_back(base.path);
  }
  for (const CacheLayer& layer : plan.cache_layers) {
    if (layer.is_at_host_path() &&
        plan.policy.files.read_rules().home_classes().find_base(layer.host_cache) == nullptr)
      roots.push_back(layer.host_cache);
  }
  plan.private_mounts.host_directories = plan.writable_mounts;
  // The part of the project that is not writable must not silently get private copies.
  const BaseDirectories& directories = plan.policy.settings.directories;
  if (!is_within(directories.home, directories.project))
    plan.private_mounts.host_directories.push_back(directories.project);
}

}  // namespace

void plan_private_directories(LaunchPlan& plan) {
  const HostPaths& host_paths = plan.policy.host_paths;
  plan.view_request.locations = SharedLocations::from_environment(get_process_environment());
  if (const InterceptionArtifacts* artifacts = plan.command.interception_artifacts)
    plan.view_request.masked_files = artifacts->files;
  const HomeView& view = plan.view.emplace(scan_home_view(plan.policy, plan.view_request));
  const auto is_visible = [](const ViewEntry& entry) { return entry.kind != ViewEntry::Kind::marker; };
  if (std::ranges::count_if(view.entries, is_visible) > kMaxVisibleEntries)
    fail("the home directory has more than {} readable entries; move some into a subdirectory",
         kMaxVisibleEntries);
  if (!host_paths.project_state.empty()) prepare_stores(plan, view);
  if (!plan.mode.has_namespaces()) return host_paths.private_bases.empty() ? void() : name_stores(plan);
  list_private_mounts(plan);
  // The name is that of another sandbox's temp directory, to which the broker lets no symlink lead.
  if (plan.command.arguments.empty() && plan.store_lock &&
      !is_within(host_paths.project_state, host_paths.temp))
    plan.temp_layers = join_path(host_paths.project_state, generate_sandbox_temp_name());
  if (plan.policy.config().files.find_private_tmp() &&
      std::ranges::contains(host_paths.private_temp_directories, "/tmp"))
    plan.variables.emplace_back("TMPDIR", "/tmp");
}

}  // namespace cordon
