#include "policy/fs/cached_filesystem_view.h"

#include <sys/statvfs.h>

#include <algorithm>

#include "base/dac_read_search.h"
#include "base/error.h"
#include "base/files.h"
#include "base/paths.h"
#include "git/format/layout.h"

namespace cordon {
namespace {

// How long a scan result is used without revalidation. A command gains nothing from the delay: any write just
// after the host configures a new hook could equally have been made just before.
constexpr std::chrono::milliseconds kCacheTtl{3};
constexpr size_t kMaxRepositories = 1000;

bool indicates_missing_path(int error) {
  return error == ENOENT || error == ENOTDIR || error == ELOOP;
}

// Returns true on error.
bool is_bare_repository(const std::string& directory) {
  return !is_dot_git(get_basename(directory)) && has_git_directory_layout([&](const char* name) {
    const int error = check_path_exists(join_path(directory, name));
    return !indicates_missing_path(error) && error != ENAMETOOLONG;
  });
}

}  // namespace

bool CachedFilesystemView::is_worktree(const std::string& directory) const {
  const int error = check_path_exists(directory + "/.git");
  if (error != ENAMETOOLONG) return !indicates_missing_path(error);
  // A repository whose config names paths cannot be moved this deep, so only the user's global config, which
  // applies to every repository, can name paths here.
  const std::string nonexistent_path = policy_.host_paths.temp + "/.cordon-none";
  const DerivedRules global_rules = DerivedRules::from_nested_repository(policy_, nonexistent_path);
  return std::ranges::any_of(global_rules.rules(), [&](const PathRule& rule) {
    return is_within(rule.pattern.literal_prefix(), nonexistent_path);
  });
}

bool CachedFilesystemView::is_git_directory(std::string_view directory) {
  return has_git_directory_layout([&](const char* name) { return might_exist(join_path(directory, name)); });
}

bool is_confirmed_git_directory(std::string_view directory) {
  return has_git_directory_layout(
      [&](const char* name) { return check_path_exists(join_path(directory, name)) == 0; });
}

bool CachedFilesystemView::is_read_only(std::string_view path) {
  for (; path != "/"; path = get_parent_directory(path)) {
    const Fd file = open_no_symlinks(AT_FDCWD, std::string(path), O_PATH | O_NOFOLLOW);
    struct statvfs status{};
    if (file) return fstatvfs(file.get(), &status) != 0 || (status.f_flag & ST_RDONLY) != 0;
  }
  return true;
}

bool CachedFilesystemView::is_created_by_command(std::string_view directory) {
  for (; directory.size() > 1; directory = get_parent_directory(directory)) {
    if (created_directories_.contains(directory)) return true;
  }
  return false;
}

void CachedFilesystemView::on_command_started() {
  created_directories_.clear();
  has_new_gitfiles_ = false;
  // The host is most likely to add a symlink or a repository between two commands.
  constexpr int kCostFactorBetweenCommands = 10;
  if (nested_paths_ && nested_paths_->is_expired(kCostFactorBetweenCommands)) nested_paths_.reset();
  last_directory_.clear();
}

void CachedFilesystemView::on_directory_created(const std::string& directory) {
  if (!is_created_by_command(directory)) created_directories_.insert(directory);
  if (is_dot_git(get_basename(directory))) on_worktree_created();
}

void CachedFilesystemView::on_worktree_created() {
  host_path_rules_.validated_at = {};
  invalidate_repositories();
}

void CachedFilesystemView::on_directory_removed(const std::string& directory) {
  created_directories_.erase(directory);
  created_directories_.erase(created_directories_.lower_bound(directory + '/'),
                             created_directories_.lower_bound(directory + char{'/' + 1}));
  invalidate_repositories();
}

void CachedFilesystemView::invalidate_repositories() {
  last_directory_.clear();
  for (auto& [directory, cached] : repositories_) cached.validated_at = {};
}

template <typename Scan>
const std::vector<PathRule>& CachedFilesystemView::get_or_refresh(CacheEntry& cached, Clock::time_point now,
                                                                  const Scan& scan) {
  if (!cached.derived) cached = {scan(), now};
  if (now - cached.validated_at > kCacheTtl) {
    try {
      if (cached.derived->is_stale()) cached.derived = scan();
    } catch (const Error& error) {
      // On EACCES keep the cached rules: making a file unreadable must not remove the rules derived from it,
      // and git on the host cannot read it either. After any other error there may be new rules, so the write
      // is denied.
      if (error.error_number() != EACCES) throw;
    }
    cached.validated_at = now;
  }
  return cached.derived->rules();
}

const std::vector<PathRule>& CachedFilesystemView::get_nested_rules() {
  if (nested_paths_ && !nested_paths_->is_expired(NestedPaths::kDefaultCostFactor)) return nested_rules_;
  NestedPaths paths = NestedPaths::load_or_scan(policy_);
  nested_rules_ = DerivedRules::from_nested_paths(policy_, paths, *this);
  nested_paths_ = std::move(paths);
  return nested_rules_;
}

const std::vector<PathRule>& CachedFilesystemView::get_derived_rules(std::string_view path) {
  const Clock::time_point now = Clock::now();
  if (get_parent_directory(path) == last_directory_ && now - last_scan_time_ <= kCacheTtl)
    return derived_rules_;
  last_directory_.clear();
  const auto add_applicable_rules = [&](const std::vector<PathRule>& rules) {
    const std::string_view directory = get_parent_directory(path);
    std::ranges::copy_if(rules, std::back_inserter(derived_rules_), [&](const PathRule& rule) {
      return is_within(directory, rule.pattern.literal_prefix()) || rule.pattern.can_match_below(directory) ||
             std::ranges::any_of(rule.symlinks, [&](const std::string& symlink_path) {
               return is_below(symlink_path, directory);
             });
    });
  };
  derived_rules_.clear();
  if (!host_path_rules_.derived || now - host_path_rules_.validated_at > kCacheTtl)
    run_on_host([&] {
      get_or_refresh(host_path_rules_, now, [&] { return DerivedRules::from_host_paths(policy_); });
    });
  add_applicable_rules(host_path_rules_.derived.value().rules());

  if (const WritableRoot* root = policy_.files.find_writable_root(path);
      root != nullptr && root->kind == WritableRoot::Kind::workspace)
    add_applicable_rules(get_nested_rules());
  if (repositories_.size() > kMaxRepositories) repositories_.clear();
  for (std::string directory(get_parent_directory(path)); directory.size() > 1;
       directory.resize(get_parent_directory(directory).size())) {
    if (policy_.files.is_workspace_root(directory) || policy_.files.find_writable_root(directory) == nullptr)
      continue;
    if (is_bare_repository(directory))
      add_applicable_rules(get_or_refresh(repositories_[directory + "/"], now, [&] {
        return DerivedRules::from_bare_repository(policy_, directory);
      }));
    if (!is_worktree(directory)) continue;
    add_applicable_rules(get_or_refresh(repositories_[directory], now, [&] {
      return DerivedRules::from_nested_repository(policy_, directory);
    }));
  }
  last_directory_ = get_parent_directory(path);
  last_scan_time_ = now;
  return derived_rules_;
}

}  // namespace cordon
