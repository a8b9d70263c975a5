#include "sandbox/linux/launch_plan.h"

#include <algorithm>

#include "base/error.h"
#include "base/file_state.h"
#include "base/files.h"
#include "base/linux/landlock.h"
#include "base/paths.h"
#include "base/spawn.h"
#include "git/excludes/excludes_file.h"
#include "policy/fs/private_paths.h"
#include "policy/net/ssh_key_use.h"
#include "sandbox/interception_artifacts.h"
#include "sandbox/linux/network_setup.h"
#include "sandbox/linux/private_plan.h"
#include "sandbox/linux/read_restriction.h"
#include "sandbox/linux/seccomp_filter.h"
#include "sandbox/preflight_checks.h"

namespace cordon {
namespace {

bool is_existing_directory(const std::string& path) {
  struct stat status{};
  if (lstat(path.c_str(), &status) == 0) return S_ISDIR(status.st_mode);
  if (!is_inaccessible_errno()) fail_errno("lstat", path);
  return false;
}

void find_terminal(LaunchPlan& plan) {
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    struct stat status{};
    check_syscall(fstat(fd, &status), "fstat a standard stream");
    if (!plan.terminal.empty() || !S_ISCHR(status.st_mode) || isatty(fd) == 0) continue;
    const std::string name = read_symlink(get_proc_fd_path(fd)).value_or("");
    struct stat path_status{};
    if (stat(name.c_str(), &path_status) == 0 && is_same_file(path_status, status)) {
      plan.terminal = name;
    }
  }
}

void add_devices(const PathPattern& grant, LaunchPlan& plan) {
  if (grant.is_literal() && grant.literal_prefix() != "/dev") {
    if (get_file_status(grant.literal_prefix())) plan.devices.push_back(grant.literal_prefix());
    return;
  }
  for (const DirectoryEntry& entry : list_directory(grant.literal_prefix())) {
    const std::string path = join_path(grant.literal_prefix(), entry.name);
    const bool is_sandbox_provided = path == "/dev/pts" || path == "/dev/ptmx" || path == "/dev/shm";
    if (entry.type != S_IFLNK && !is_sandbox_provided && grant.matches_subtree(path))
      plan.devices.push_back(path);
  }
}

// Removes each directory that is on the mount of another.
Strings merge_mount_points(Strings directories, const HostPaths& host_paths) {
  std::ranges::sort(directories);
  const auto is_on_same_mount = [&](const std::string& directory, const std::string& outer) {
    return is_within(directory, outer) &&
           is_within(directory, host_paths.temp) == is_within(outer, host_paths.temp) &&
           is_within(directory, "/dev") == is_within(outer, "/dev") &&
           find_private_root(host_paths, directory) == find_private_root(host_paths, outer);
  };
  Strings mount_points;
  for (std::string& directory : directories) {
    if (std::ranges::none_of(mount_points,
                             [&](const auto& outer) { return is_on_same_mount(directory, outer); }))
      mount_points.push_back(std::move(directory));
  }
  return mount_points;
}

// Returns whether mounting the host's `directory` would replace a private one.
bool is_private_directory(const Policy& policy, const std::string& directory) {
  const std::string_view root = find_private_root(policy.host_paths, directory);
  const ReadRules& reads = policy.files.read_rules();
  if (find_root_base(policy.host_paths, directory) == nullptr) return !root.empty();
  return root == directory || reads.home_classes().classify_path(directory) == HomeClass::private_data ||
         reads.home_classes().has_private_below(directory);
}

void find_writable_mounts(LaunchPlan& plan) {
  const HostPaths& host_paths = plan.policy.host_paths;
  Strings directories;
  // These are writable for the broker, which changes the granted entries in them on the host.
  Strings unmounted_directories;
  for (const WritableRoot& root : plan.policy.files.writable_roots()) {
    const std::string& root_directory = root.rule.pattern.literal_prefix();
    if (root_directory == host_paths.temp || root_directory == "/dev/shm" ||
        is_within(root_directory, "/proc"))
      continue;
    if (is_within(root_directory, "/dev") && !is_within(root_directory, "/dev/shm")) {
      add_devices(root.rule.pattern, plan);
    } else if (root.rule.id == RuleId::private_directory) {
      unmounted_directories.push_back(root_directory);
    } else if (root_directory == host_paths.cache) {
      // The overlay layers are siblings of the cache directory, and must be on a writable mount too.
      if (is_existing_directory(root_directory))
        directories.emplace_back(get_parent_directory(root_directory));
    } else {
      // Replacing a file or creating a missing path requires a writable parent directory.
      std::string directory = root_directory;
      while (!is_existing_directory(directory)) directory.resize(get_parent_directory(directory).size());
      if (directory == host_paths.temp || directory == "/dev/shm") continue;
      const ReadRules& reads = plan.policy.files.read_rules();
      if (reads.is_hidden_by_rule(directory) && !reads.can_allow_below(directory)) continue;
      const bool is_whole = directory == root_directory && root.rule.pattern.is_literal();
      const bool is_temp_glob =
          directory == root_directory && find_root_base(host_paths, directory) == nullptr;
      (is_whole || is_temp_glob || !is_private_directory(plan.policy, directory) ? directories
                                                                                 : unmounted_directories)
          .push_back(directory);
    }
  }
  plan.view_request.writable_mounts = merge_mount_points(directories, host_paths);
  directories.append_range(unmounted_directories);
  plan.writable_mounts = plan.mode.has_namespaces()
                             ? plan.view_request.writable_mounts
                             : merge_mount_points(std::move(directories), {.temp = host_paths.temp});
  plan.view_request.writable_mounts.push_back(host_paths.temp);
}

HostMode detect_host_mode(bool has_namespaces) {
  // The Landlock mode skips the listener probe, because its broker cannot trace.
  if (!has_namespaces) return HostMode::landlock;
  return is_seccomp_listener_available() ? HostMode::namespaces : HostMode::ptrace;
}

}  // namespace

LaunchPlan make_launch_plan(const Policy& policy, const Command& command, bool has_namespaces) {
  run_preflight_checks(policy);
  LaunchPlan plan{policy,
                  command,
                  {.host_mode = detect_host_mode(has_namespaces),
                   .landlock_abi = landlock::get_abi_version(),
                   .requests_user_namespaces = policy.config().sandbox.allows_nested_user_namespaces()}};
  sched_getaffinity(0, sizeof plan.cpu_affinity, &plan.cpu_affinity);
  find_terminal(plan);
  const bool has_project_cache = create_project_cache(policy.host_paths);
  find_writable_mounts(plan);
  PackageCaches caches =
      prepare_package_caches(policy, has_project_cache, has_namespaces ? &plan.writable_mounts : nullptr);
  plan.view_request.stored_caches = std::move(caches.stored_caches);
  plan.cache_layers = std::move(caches.layers);
  plan.variables = std::move(caches.variables);
  for (auto& variable : get_network_variables(policy)) plan.variables.push_back(std::move(variable));
  if (should_filter_ssh_agent(policy)) plan.variables.emplace_back("SSH_AUTH_SOCK", kSshFilterPath);
  if (command.interception_artifacts != nullptr)
    install_interception_artifacts(*command.interception_artifacts, policy.host_paths, plan.variables);
  plan_private_directories(plan);
  if (!has_namespaces) plan.caller_session_id = getsid(0);
  // Without namespaces the broker performs every open, so an allowlist only prevents a program that denyRead
  // hides from running.
  if (has_namespaces || policy.config().files.has_read_denies())
    plan.mode.read_restriction = choose_read_restriction(plan);
  if (plan.mode.traps_all_opens()) plan.split_directories.directories.clear();
  plan.git_excludes = write_git_excludes(policy);
  plan.environment =
      build_command_environment(policy, get_process_environment(), plan.variables, plan.git_excludes);
  return plan;
}

}  // namespace cordon
