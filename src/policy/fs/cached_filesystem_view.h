// Implements `FilesystemView` on the real filesystem, with a short-lived cache.
#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "policy/fs/derived_rules.h"

namespace cordon {

class CachedFilesystemView : public FilesystemView {
 public:
  explicit CachedFilesystemView(const Policy& policy) : policy_(policy) {}

  bool is_git_directory(std::string_view directory) override;
  bool is_created_by_command(std::string_view directory) override;
  bool is_read_only(std::string_view path) override;
  bool is_temp_exposed() override { return is_temp_exposed_; }
  void mark_temp_exposed() { is_temp_exposed_ = true; }
  const std::vector<PathRule>& get_derived_rules(std::string_view path) override;

  // Must call its argument with paths resolving as they do for the host's programs. The rules for those
  // programs depend on files that a private home directory leaves out.
  std::function<void(const std::function<void()>&)> run_on_host = [](const auto& body) { body(); };

  // Call these methods as the command changes the filesystem, to keep `is_created_by_command` accurate.
  void on_directory_created(const std::string& directory);
  void on_directory_removed(const std::string& directory);
  void on_worktree_created();
  void on_command_started();

  // A directory created by the command can be moved without a scan, unless such a directory may contain a
  // `.git` file.
  void on_gitfile_created() { has_new_gitfiles_ = true; }
  bool can_skip_move_scan(std::string_view directory) {
    return !has_new_gitfiles_ && is_created_by_command(directory);
  }

 private:
  using Clock = std::chrono::steady_clock;
  struct CacheEntry {
    std::optional<DerivedRules> derived;
    Clock::time_point validated_at;
  };

  bool is_worktree(const std::string& directory) const;  // Returns true on error.
  const std::vector<PathRule>& get_nested_rules();
  void invalidate_repositories();  // Forces revalidation before the next use.

  template <typename Scan>
  const std::vector<PathRule>& get_or_refresh(CacheEntry& cached, Clock::time_point now, const Scan& scan);

  const Policy& policy_;
  std::set<std::string, std::less<>> created_directories_;  // No element is a descendant of another.
  bool has_new_gitfiles_ = false;
  bool is_temp_exposed_ = false;
  CacheEntry host_path_rules_;
  std::optional<NestedPaths> nested_paths_;
  std::vector<PathRule> nested_rules_;
  std::map<std::string, CacheEntry> repositories_;
  std::string last_directory_;  // The directory for which `derived_rules_` was computed.
  Clock::time_point last_scan_time_;
};

// Returns false on error, for checks in which true permits an access. `FilesystemView::is_git_directory`
// returns true on error.
bool is_confirmed_git_directory(std::string_view directory);

}  // namespace cordon
