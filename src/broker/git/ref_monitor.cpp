#include "broker/git/ref_monitor.h"

#include <algorithm>

#include "base/dac_read_search.h"
#include "base/error.h"
#include "base/files.h"
#include "base/paths.h"
#include "git/format/layout.h"

namespace cordon::broker {
namespace {

constexpr size_t kMaxRegisteredRepositories = 200;

bool has_repository_entry(const std::string& directory, const char* name) {
  const int error = check_path_exists(join_path(directory, name));
  errno = error;
  if (error != 0 && !is_missing_path_errno()) fail_errno("check for a repository in", directory);
  return error == 0;
}

// Also true for the temporary file that git first writes the object to. Such a path has no other meaning to a
// repository.
bool is_loose_object(std::string_view path, std::string_view object_directory) {
  const std::string_view directory = get_parent_directory(path);
  const std::string_view name = get_basename(path);
  return get_parent_directory(directory) == object_directory && get_basename(directory).size() == 2 &&
         !is_git_marker(name) && !can_contain_refs(name, "");
}

}  // namespace

bool has_ref_store(const std::string& directory, std::string_view added_name) {
  return std::ranges::all_of(std::array{"objects", "refs", "HEAD"}, [&](const char* name) {
    return equals_ignoring_case(name, added_name) || has_repository_entry(directory, name);
  });
}

bool RefMonitor::is_monitored(std::string_view directory) const {
  const WritableRoot* root = rules_.find_writable_root(directory);
  return !rules_.is_disabled() && root != nullptr &&
         (root->kind == WritableRoot::Kind::workspace || root->kind == WritableRoot::Kind::git);
}

void RefMonitor::on_change(const ResolvedPath& resolved) {
  const std::string_view path = resolved.path;
  // Fast path, since git writes thousands of objects.
  if (!active_object_directory_.empty() && is_loose_object(path, active_object_directory_)) return;
  active_object_directory_.clear();
  std::string_view object_directory;
  for (const std::string_view name : split(path, '/')) {
    const std::string_view prefix = path.substr(0, name.data() + name.size() - path.data());
    const bool could_initialize = prefix == path && is_git_marker(name);
    // A new commit object counts too: a ref that is a link can start to refer to it without any change
    // visible here.
    const bool is_object_directory = equals_ignoring_case(name, "objects");
    if (!could_initialize && !is_object_directory && !can_contain_refs(name, get_relative_path(path, prefix)))
      continue;
    const std::string directory(get_parent_directory(prefix));
    if (!is_monitored(directory) || !has_ref_store(directory, could_initialize ? name : "")) continue;
    require_registration(directory, could_initialize && !has_ref_store(directory));
    if (is_object_directory) object_directory = prefix;
  }
  active_object_directory_ = object_directory;
}

void RefMonitor::on_repository_moved_in(const std::string& repository) {
  if (has_ref_store(repository)) require_registration(repository, true);
}

void RefMonitor::require_registration(const std::string& directory, bool is_new) {
  const ScopedDacReadSearch read_capability;
  Fd opened = open_no_symlinks(AT_FDCWD, directory, O_PATH | O_DIRECTORY);
  check_syscall(opened.get(), "open", directory);
  if (is_registered(opened)) return;
  unregistered_ = {std::move(opened), is_new};
  throw RepositoryNotRegistered();
}

bool RefMonitor::is_registered(const Fd& directory) const {
  struct stat status{};
  check_syscall(fstat(directory.get(), &status), "stat a repository directory");
  return std::ranges::any_of(registered_, [&](const RegisteredRepository& registered) {
    return registered.inode == status.st_ino && registered.device == status.st_dev;
  });
}

void RefMonitor::add_registered(Fd directory, Fd registration_fd) {
  struct stat status{};
  check_syscall(fstat(directory.get(), &status), "stat a repository directory");
  registered_.push_back({std::move(directory), std::move(registration_fd), status.st_dev, status.st_ino});
}

bool RefMonitor::release_repositories() {
  active_object_directory_.clear();
  return !std::exchange(registered_, {}).empty();
}

bool RefMonitor::is_full() const {
  return registered_.size() >= kMaxRegisteredRepositories;
}

}  // namespace cordon::broker
