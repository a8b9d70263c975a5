#include "broker/fs/private_entries.h"

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "base/format.h"
#include "base/linux/host_root.h"
#include "base/linux/procfs.h"
#include "base/paths.h"
#include "broker/fs/open_request.h"
#include "policy/fs/private_paths.h"
#include "policy/fs/shared_locations.h"
#include "policy/remedies.h"
#include "tools/home_entries.h"
#include "tools/pnpm_store.h"

namespace cordon::broker {
namespace {

// Returns true for an application's entry in a base directory, and for a configuration file that the host
// lacks.
bool is_reported_entry(const HomeClasses& classes, const std::string& host_path) {
  if (classes.classify_path(host_path) == HomeClass::cache || classes.has_shared_below(host_path))
    return false;
  return get_parent_directory(host_path) == classes.find_base(host_path)->path ||
         !classes.find_mask_name(host_path).empty();
}

bool is_dangling_marker(const std::string& path, int dir_fd = AT_FDCWD) {
  return read_symlink(path, dir_fd).value_or("").contains(kMarkerSymlink) &&
         faccessat(dir_fd, path.c_str(), F_OK, 0) != 0;
}

bool leads_to_grant(const FileRules& rules, std::string_view path) {
  return std::ranges::any_of(rules.writable_roots(), [&](const WritableRoot& root) {
    return root.kind == WritableRoot::Kind::workspace && is_within(root.rule.pattern.literal_prefix(), path);
  });
}

// `host_path` is a new entry beside the store, or the store itself. pnpm creates such an entry each time that
// it chooses its store, to probe for hard links.
void report_pnpm_store(const BrokerContext& context, const std::string& host_path) {
  const Policy& policy = context.launch.policy;
  const std::string store = join_path(get_parent_directory(host_path), get_basename(kPnpmStoreEntry));
  if (policy.files.find_writable_root(store) != nullptr) return;
  const std::string remedy = format_allow_remedy(Access::write, store, policy.settings.directories.home);
  if (is_installed_from_pnpm_store(policy.settings.directories.project, store) == true) {
    context.denials.deny(
        Access::write, store,
        make_built_in_denial(
            RuleId::host_cache_unavailable,
            "node_modules was installed from it, but without namespaces pnpm gets the project's own store",
            "remove node_modules and install again inside, or " + remedy, true));
  } else if (host_path == store) {
    context.denials.add_notice(
        "pnpm's store is in this project's private home directory, and node_modules records that path, so "
        "pnpm "
        "outside the sandbox asks for `pnpm install`; to use your own store instead, " +
        remedy);
  }
}

}  // namespace

std::string PrivateEntries::find_host_path(std::string_view path) const {
  if (context_.launch.mode.has_namespaces()) {
    const WritableRoot* root = policy().files.find_writable_root(path);
    return root != nullptr && root->is_private_mount && root->kind == WritableRoot::Kind::cache
               ? std::string(path)
               : "";
  }
  const PrivateBase* base = find_base_of_store(policy().host_paths, path);
  return base == nullptr ? "" : join_path(base->path, get_relative_path(path, base->store));
}

bool PrivateEntries::is_granted_entry(std::string_view path) const {
  const FileRules& rules = policy().files;
  const std::string_view parent = get_parent_directory(path);
  const std::string_view private_root = find_private_root(policy().host_paths, parent);
  if (private_root.empty() || is_on_writable_mount(path, private_root, context_.launch.writable_mounts) ||
      rules.find_host_writable_root(parent) != nullptr)
    return false;
  if (const WritableRoot* root = rules.find_writable_root(path))
    return root->kind == WritableRoot::Kind::workspace;
  return leads_to_grant(rules, path);
}

// The directories on the way to a granted path may so far exist only inside.
Fd PrivateEntries::open_host_directory(std::string_view directory) {
  const auto open_directory = [&] {
    return host_root_ ? open_no_symlinks(host_root_.get(), "." + std::string(directory), O_PATH | O_DIRECTORY)
                      : open_no_symlinks(AT_FDCWD, std::string(directory), O_PATH | O_DIRECTORY);
  };
  Fd opened = open_directory();
  if (opened || errno != ENOENT || directory == "/" || !leads_to_grant(policy().files, directory))
    return opened;
  Fd parent = open_host_directory(get_parent_directory(directory));
  std::string name(get_basename(directory));
  if (parent && mkdirat(parent.get(), name.c_str(), S_IRWXU) == 0)
    new_host_directories_.emplace_back(std::move(parent), std::move(name));
  return open_directory();
}

// Returns the path of the dangling marker that `resolved` is, or that an open has followed to it.
std::string PrivateEntries::find_marker(const ResolvedPath& resolved, std::string_view original_path,
                                        bool is_open) const {
  const std::string_view parent = get_parent_directory(resolved.path);
  std::string path = resolved.path;
  if (!resolved.get_status()) {
    if (!is_open || get_basename(parent) != kMarkerDirectory || original_path.contains(kMarkerDirectory))
      return "";
    path = join_path(get_parent_directory(parent), get_marked_path(resolved.component));
  } else if (!S_ISLNK(resolved.get_status()->st_mode)) {
    return "";
  }
  return path == normalize_path(path) && is_dangling_marker(path) ? path : "";
}

std::string PrivateEntries::follow_store_symlink(const ResolvedPath& resolved) const {
  std::string host_path = host_root_ ? "" : find_host_path(resolved.path);
  return !host_path.empty() && read_symlink(resolved.component, resolved.dir_fd.get()) == host_path
             ? host_path
             : "";
}

std::string PrivateEntries::prepare_entry(ResolvedPath& resolved, std::string_view original_path,
                                          bool is_open) {
  const FileRules& rules = policy().files;
  const bool has_mounts = context_.launch.mode.has_namespaces();
  if (has_mounts && is_granted_entry(resolved.path)) {
    if (is_open && resolved.get_status()) return "";
    if (Fd directory = open_host_directory(get_parent_directory(resolved.path))) {
      resolved.dir_fd = std::move(directory);
      resolved.forget_status();
      has_changed_host_entry_ = true;
    }
    return "";
  }
  std::string host_path = find_host_path(resolved.path);
  if (host_path.empty()) return "";
  if (!has_mounts) {
    const ReadRules& reads = rules.read_rules();
    const bool is_in_base = reads.home_classes().find_base(host_path) != nullptr;
    if (rules.find_writable_root(host_path) != nullptr || (!is_in_base && leads_to_grant(rules, host_path))) {
      open_host_directory(get_parent_directory(host_path));
      has_changed_host_entry_ = true;
      return host_path;
    }
    // The policy denies each of these under the host's path, with a remedy for that.
    if (!is_in_base || rules.check_protected_home_name(host_path) ||
        !follow_store_symlink(resolved).empty() ||
        (reads.is_hidden_by_rule(host_path) &&
         !reads.is_hidden_by_rule(policy().settings.directories.home))) {
      resolved.path = std::move(host_path);
      return "";
    }
  }
  std::string marker = find_marker(resolved, original_path, is_open);
  if (!marker.empty()) {
    const Fd directory =
        open_no_symlinks(AT_FDCWD, std::string(get_parent_directory(marker)), O_PATH | O_DIRECTORY);
    if (!directory || unlinkat(directory.get(), std::string(get_basename(marker)).c_str(), 0) != 0) return "";
    return new_entry_ = marker;
  }
  if (!resolved.get_status()) new_entry_ = resolved.path;
  return "";
}

bool PrivateEntries::create_marked_directory(const std::string& path) {
  if (!path.starts_with('/')) return false;
  for (std::string marker(get_parent_directory(normalize_path(path))); !find_host_path(marker).empty();
       marker.resize(get_parent_directory(marker).size())) {
    const std::string name(get_basename(marker));
    const Fd parent =
        open_no_symlinks(AT_FDCWD, std::string(get_parent_directory(marker)), O_PATH | O_DIRECTORY);
    if (!parent) continue;
    if (!is_dangling_marker(name, parent.get()) ||
        context_.checker.find_deny_reason(marker, FileChange::make_directory) ||
        unlinkat(parent.get(), name.c_str(), 0) != 0 || mkdirat(parent.get(), name.c_str(), S_IRWXU) != 0)
      return false;
    report_new_entry(marker);
    return true;
  }
  return false;
}

void PrivateEntries::prepare_rename(ResolvedPath& from, const ResolvedPath& to) const {
  if (!has_changed_host_entry_ || find_host_path(from.path).empty() || !from.get_status() ||
      !S_ISREG(from.get_status()->st_mode))
    return;
  from.mount_index = to.mount_index;
  if (!host_root_ || !is_granted_entry(to.path)) return;
  const std::string store_path = get_store_path(policy().host_paths, get_parent_directory(from.path));
  Fd directory = open_no_symlinks(host_root_.get(), "." + store_path, O_PATH | O_DIRECTORY);
  if (directory && is_same_file(directory, from.dir_fd)) from.dir_fd = std::move(directory);
}

void PrivateEntries::report_new_entry(const std::string& path) {
  const HomeClasses& classes = policy().files.read_rules().home_classes();
  const std::string& home = policy().settings.directories.home;
  std::string host_path = find_host_path(path);
  if (const std::string_view parent = get_parent_directory(host_path);
      get_basename(parent) == kMarkerDirectory)
    host_path = join_path(get_parent_directory(parent), get_marked_path(get_basename(host_path)));
  const std::string name = classes.get_table_name(host_path);
  if (name.empty() || is_within(name, kRuntimeBaseName)) return;
  if (!context_.launch.mode.has_namespaces() &&
      get_parent_directory(name) == get_parent_directory(kPnpmStoreEntry))
    report_pnpm_store(context_, host_path);
  const CommandId command = context_.current_caller.get_command();
  if (const std::string_view install_directory = find_install_directory(name); !install_directory.empty()) {
    if (name.contains("__pycache__") || !might_exist(path) ||
        !reported_installs_.emplace(command, install_directory).second)
      return;
    const std::string directory =
        host_path.substr(0, host_path.size() - (name.size() - install_directory.size()));
    context_.denials.add_notice(format_text(
        "the installation in {} went to this project's private home directory: later commands of the project "
        "can use "
        "it, but programs outside cannot; to install it for those, repeat this outside the sandbox",
        abbreviate_home(directory, home)));
  } else if (is_reported_entry(classes, host_path)) {
    std::string text = format_text(
        "{} is in this project's private home directory, which programs outside do not see; "
        "to use your own instead, {}",
        context_.denials.shorten_path(host_path), format_allow_remedy(Access::write, host_path, home));
    init_.send(message::PrivateEntryCreated{path, {std::move(text), command}});
  }
}

void PrivateEntries::finish_syscall() {
  // These directories are still empty unless the syscall has created its entry.
  for (; !new_host_directories_.empty(); new_host_directories_.pop_back()) {
    const auto& [parent, name] = new_host_directories_.back();
    unlinkat(parent.get(), name.c_str(), AT_REMOVEDIR);
  }
  if (std::exchange(has_changed_host_entry_, false) && init_.send(message::HostEntryChanged{}))
    init_.receive();
  if (!new_entry_.empty()) report_new_entry(std::exchange(new_entry_, ""));
}

bool PrivateEntries::is_link_probe(const ResolvedPath& from, const ResolvedPath& to) const {
  const struct stat& status = *from.get_status();
  const WritableRoot* root = policy().files.find_writable_root(from.path);
  return S_ISREG(status.st_mode) && status.st_size == 0 && (status.st_mode & S_IXUSR) == 0 &&
         root != nullptr && root->kind == WritableRoot::Kind::workspace && !find_host_path(to.path).empty();
}

bool PrivateEntries::is_empty_mount_point(const ResolvedPath& resolved) const {
  return !find_host_path(resolved.path).empty() &&
         list_directory(resolved.component, resolved.dir_fd.get()).empty();
}

std::optional<ResolvedPath> PrivateEntries::find_host_socket(const std::string& path) const {
  const std::string host_path = host_root_ ? path : find_host_path(path);
  if (!host_path.starts_with('/') ||
      find_private_root(policy().host_paths, normalize_path(host_path)).empty())
    return std::nullopt;
  const ScopedHostRoot host_root(host_root_);
  ResolvedPath resolved{.path = resolve_path(host_path).real_path};
  resolved.dir_fd = open_no_symlinks(AT_FDCWD, resolved.path, O_PATH);
  if (!resolved.dir_fd || !resolved.get_status() || !S_ISSOCK(resolved.get_status()->st_mode))
    return std::nullopt;
  return resolved;
}

std::optional<Reply> PrivateEntries::try_open_masked(const ResolvedPath& resolved, uint64_t flags) const {
  const mode_t mode = resolved.get_status()->st_mode;
  if (context_.launch.mode.has_namespaces() || !S_ISREG(mode)) return std::nullopt;
  // An fd still refers to the old file after the host replaces it.
  const std::string path(remove_deleted_suffix(resolved.path));
  const std::string mask_name = find_mask_name(policy().files.read_rules(), path);
  if (mask_name.empty()) return std::nullopt;
  const auto masked = read_masked_file(path, mask_name);
  if (!masked) return Errno(EACCES);
  const Fd copy = create_memory_file(masked->text);
  check_syscall(fchmod(copy.get(), mode & 0777), "mask", path);
  return reopen_file(copy, flags);
}

}  // namespace cordon::broker
