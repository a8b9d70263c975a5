#include "sandbox/linux/init/path_masks.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/files.h"
#include "base/format.h"
#include "base/paths.h"
#include "policy/fs/private_paths.h"
#include "policy/net/resolver_overrides.h"
#include "sandbox/linux/generic_mounts.h"
#include "sandbox/linux/init/mount_api.h"

namespace cordon {
namespace {

constexpr const char* kInaccessibleDirectory = "/dev/.cordon/hidden";
constexpr const char* kSshIncludes = "/etc/ssh/ssh_config.d";
constexpr mode_t kSearchOnly = 0111;
// Further entries of a hidden directory appear not to exist, and accesses to them are not reported.
constexpr size_t kMaxMarkersPerDirectory = 64;

constexpr size_t kMaxMaskSources = 20000;  // Far below the kernel's limit on the number of mounts.

// Returns nullopt if this user cannot access `path`, which then needs no mask mount.
std::optional<struct stat> lstat_if_accessible(const std::string& path) {
  struct stat status{};
  if (lstat(path.c_str(), &status) == 0) return status;
  if (errno == ENOMEM) fail_errno("lstat", path);
  return std::nullopt;
}

void reset_marker_atime(const std::string& marker_path) {
  constexpr std::array<timespec, 2> kZeroAtime{{{0, 0}, {0, UTIME_OMIT}}};
  check_syscall(utimensat(AT_FDCWD, marker_path.c_str(), kZeroAtime.data(), AT_SYMLINK_NOFOLLOW),
                "reset the atime of", marker_path);
}

std::vector<DirectoryEntry> list_directory_if_readable(const std::string& directory) {
  return can_access(directory, R_OK) ? list_directory(directory) : std::vector<DirectoryEntry>();
}

}  // namespace

PathMasks::PathMasks(const LaunchPlan& plan, const ReadRules& reads, const CoveredTrees& host)
    : plan_(plan), reads_(reads), host_(host), split_directories_(plan.split_directories) {
  check_syscall(mkdir(kInaccessibleDirectory, 0), "create", kInaccessibleDirectory);
}

void PathMasks::mask_host_paths(const landlock::Ruleset& rules) {
  for (const auto& [path, content] : build_resolver_overrides(plan_.policy))
    substitute_file(path, content, rules);
  // In a user namespace, root's files appear to be owned by nobody, and ssh rejects such include files.
  for (const DirectoryEntry& entry :
       geteuid() == 0 ? std::vector<DirectoryEntry>() : list_directory_if_readable(kSshIncludes)) {
    const std::string path = join_path(kSshIncludes, entry.name);
    if (entry.type == S_IFDIR || access(path.c_str(), R_OK) != 0) continue;
    substitute_file(path, read_file(path).value_or(""), rules);
  }

  if (!plan_.mode.has_read_allowlist()) return;
  for (const std::string& path : reads_.list_hidden_roots()) hide_path(path);
  const std::string& ssh_directory = plan_.policy.host_paths.ssh_directory;
  if (reads_.is_hidden(ssh_directory)) return;
  for (const DirectoryEntry& entry : list_directory_if_readable(ssh_directory))
    hide_path(join_path(ssh_directory, entry.name));
}

std::string PathMasks::allocate_source_path() {
  return format_text("{}/{}", kMaskSourceDirectory, ++source_count_);
}

void PathMasks::substitute_file(const std::string& path, std::string_view content,
                                const landlock::Ruleset& rules) {
  const MaskMount mask{allocate_source_path(), resolve_path(path).real_path};
  const auto status = lstat_if_accessible(mask.path);
  if (!status || !S_ISREG(status->st_mode) || reads_.is_hidden(mask.path)) return;
  const Fd file(open(mask.source.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644));
  if (!file || !write_all(file.get(), content)) fail_errno("write the sandbox's version of", path);
  rules.allow(file.get(), landlock::kReadFile);
  attach_mounts(clone_mount_tree(mask.source), mask.path);
  substitutes_.push_back(mask);
}

void PathMasks::restore_substitutes() const {
  for (const MaskMount& mask : substitutes_) {
    const auto target_status = lstat_if_accessible(mask.path);
    const auto source_status = lstat_if_accessible(mask.source);
    // On failure the host's file stays visible, which the policy allows anyway. The next refresh retries.
    if (target_status && source_status && S_ISREG(target_status->st_mode) &&
        target_status->st_dev != source_status->st_dev) {
      mount(mask.source.c_str(), mask.path.c_str(), nullptr, MS_BIND, nullptr);
    }
  }
}

void PathMasks::expose_replaced_file(const std::string& path) {
  const Fd file = clone_mount_tree(path);
  const std::string mount_point = allocate_source_path();
  const std::string symlink_path = allocate_source_path();
  make_mount_point(file, mount_point);
  attach_mounts(file, mount_point);
  check_syscall(symlink(mount_point.c_str(), symlink_path.c_str()), "create a mask mount for", path);
  attach_mounts(clone_mount_tree(symlink_path), path);
}

void PathMasks::mask_new_file(const std::string& path, bool is_directory) {
  const std::string source = allocate_source_path();
  if (is_directory) {
    check_syscall(mkdir(source.c_str(), kSearchOnly), "create a mask mount for", path);
    std::vector<DirectoryEntry> entries = list_directory_if_readable(path);
    entries.resize(std::min(entries.size(), kMaxMarkersPerDirectory));
    for (const DirectoryEntry& entry : entries)
      add_access_marker({join_path(source, entry.name), join_path(path, entry.name)});
  } else {
    add_access_marker({source, path, true});
  }
  attach_mounts(clone_mount_tree(source), path);
}

void PathMasks::handle_new_files() {
  for (const std::string& directory : split_directories_.poll_changes()) {
    const auto directory_status = lstat_if_accessible(directory);
    for (const DirectoryEntry& entry :
         directory_status ? list_directory_if_readable(directory) : std::vector<DirectoryEntry>()) {
      const std::string path = join_path(directory, entry.name);
      const auto status =
          entry.type == S_IFREG || entry.type == S_IFDIR ? lstat_if_accessible(path) : std::nullopt;
      const bool is_new = status && status->st_dev == directory_status->st_dev &&
                          !is_before(status->st_ctim, plan_.split_directories.last_poll_time);
      if (!is_new || source_count_ > kMaxMaskSources || reads_.is_hidden(path) || reads_.can_hide_below(path))
        continue;
      try {
        // A new file could be the temporary copy of a hidden file, and would stay readable after it is
        // renamed into place.
        if (!std::ranges::contains(plan_.readable_paths, path)) {
          mask_new_file(path, entry.type == S_IFDIR);
        } else if (entry.type == S_IFREG) {
          expose_replaced_file(path);
        }
      } catch (const Error&) {
        // The file was replaced again. The next refresh handles it.
      }
    }
  }
}

void PathMasks::add_access_marker(MaskMount mask) {
  check_syscall(symlink("/dev/.cordon/hidden/file", mask.source.c_str()), "create a mask mount for",
                mask.path);
  reset_marker_atime(mask.source);
  access_markers_.push_back(std::move(mask));
}

void PathMasks::mirror_directory(const std::string& source, const std::string& directory,
                                 std::vector<AllowedMount>& allowed_mounts) {
  check_syscall(mkdir(source.c_str(), kSearchOnly), "create a mask mount for", directory);
  size_t marker_count = 0;
  const Fd opened = host_.open_path(directory, O_RDONLY | O_DIRECTORY);
  if (!opened && !is_inaccessible_errno()) fail_errno("list", directory);
  const Strings& private_roots = plan_.private_mounts.roots;
  for (const DirectoryEntry& entry :
       opened ? list_directory(".", opened.get()) : std::vector<DirectoryEntry>()) {
    const std::string path = join_path(directory, entry.name);
    const std::string mirror_path = join_path(source, entry.name);
    const bool is_hidden = reads_.is_hidden(path) && !std::ranges::contains(private_roots, path);
    const auto is_below_entry = [&](const std::string& root) { return is_below(root, path); };
    if (entry.type == S_IFLNK && (!is_hidden || reads_.is_symlink_to_allowed(path))) {
      check_syscall(symlink(read_symlink(entry.name, opened.get()).value_or(kInaccessibleDirectory).c_str(),
                            mirror_path.c_str()),
                    "create a mask mount for", path);
    } else if (!is_hidden) {
      make_mount_point(
          allowed_mounts.emplace_back(AllowedMount{clone_mount_tree(entry.name, opened.get()), path}).tree,
          mirror_path);
    } else if (entry.type == S_IFDIR &&
               (reads_.can_allow_below(path) || std::ranges::any_of(private_roots, is_below_entry))) {
      mirror_directory(mirror_path, path, allowed_mounts);
    } else if (++marker_count <= kMaxMarkersPerDirectory) {
      add_access_marker({mirror_path, path});
    }
  }
}

void PathMasks::hide_entry(const std::string& path, mode_t type,
                           const std::function<void(const Fd&)>& attach) {
  const std::string source = allocate_source_path();
  std::vector<AllowedMount> allowed_mounts;
  if (type == S_IFDIR) {
    mirror_directory(source, path, allowed_mounts);
  } else {
    // Routine, because even `ls -l` of the parent directory reads the symlink.
    add_access_marker({source, path, true});
  }
  attach(clone_mount_tree(source));
  for (const AllowedMount& allowed_mount : allowed_mounts)
    attach_mounts(allowed_mount.tree, allowed_mount.path);
}

void PathMasks::forget_markers(const std::string& path) {
  std::erase_if(access_markers_, [&](const MaskMount& mask) { return is_within(mask.path, path); });
}

void PathMasks::hide_path(const std::string& path) {
  if (!find_private_root(plan_.policy.host_paths, path).empty()) return;
  const auto status = lstat_if_accessible(path);
  if (!status || S_ISLNK(status->st_mode)) return;
  if (!reads_.is_hidden(path) || reads_.is_hidden(get_parent_directory(path))) return;
  try {
    hide_entry(path, status->st_mode & S_IFMT, [&](const Fd& tree) { attach_mounts(tree, path); });
  } catch (const Error& error) {
    // ENOENT: the host is replacing the file.
    if (error.error_number() != ENOENT || S_ISDIR(status->st_mode)) throw;
  }
}

std::vector<Denial> PathMasks::take_denials() const {
  std::vector<Denial> denials;
  for (const MaskMount& mask : access_markers_) {
    const auto status = lstat_if_accessible(mask.source);
    if (!status || status->st_atime == 0) continue;
    reset_marker_atime(mask.source);
    AccessDecision decision = reads_.check_read(mask.path);
    if (decision.allowed) {
      decision = make_built_in_denial(RuleId::created_after_launch,
                                      "it was created next to hidden files after the sandbox had started",
                                      "run the command again; in a session, after `cordon session stop`");
    }
    decision.is_routine |= mask.is_routine;
    denials.push_back({Access::read, mask.path, std::move(decision)});
  }
  return denials;
}

}  // namespace cordon
