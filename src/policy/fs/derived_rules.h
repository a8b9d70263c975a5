// Derives protected paths from filesystem state: symlink targets, and paths named in git's configuration.
#pragma once

#include <sys/stat.h>

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "policy/fs/nested_paths.h"
#include "policy/policy.h"

namespace cordon {

// The properties that all derived rules with one id share.
struct Protection {
  RuleId id;
  const char* name;  // Display text.
  PathRule::TrustedVersions trusted_versions;
};

class DerivedRules {
 public:
  // Returns the rules that apply everywhere, derived from the settings files, the workspace roots and their
  // repositories.
  static DerivedRules from_host_paths(const Policy& policy);

  // Returns the rules for a nested repository, which may be removed. `skip_global_config` omits the user's
  // global git config.
  static DerivedRules from_nested_repository(const Policy& policy, const std::string& worktree,
                                             bool skip_global_config = false);

  static DerivedRules from_bare_repository(const Policy& policy, const std::string& directory);

  // Returns the rules for paths that nested repositories name outside their own directory, and for the
  // targets of nested symlinks. These rules have no staleness check.
  static std::vector<PathRule> from_nested_paths(const Policy& policy, const NestedPaths& paths,
                                                 FilesystemView& filesystem);
  // Returns the rules that would apply if `worktree` belonged to `git_directory`.
  static DerivedRules from_new_worktree(const Policy& policy, const std::string& worktree,
                                        const std::string& git_directory);

  // Returns the rules for the git directory `directory` alone, regardless of its worktree.
  static DerivedRules from_git_directory(const Policy& policy, const std::string& directory);

  const std::vector<PathRule>& rules() const { return rules_; }

  // Returns whether a file from which the rules were derived has changed.
  bool is_stale();

 private:
  struct Fingerprint {
    ino_t inode = 0;
    long seconds = 0;
    long nanoseconds = 0;
    off_t size = 0;
    bool operator==(const Fingerprint&) const = default;
  };
  struct SourceFile {
    std::string path;
    bool tracks_content;  // If false, only replacement of the directory counts as a change.
    Fingerprint fingerprint;
  };
  // Most sources do not exist, and cannot appear while their parent directory's fingerprint is unchanged.
  struct MissingSources {
    Strings paths;
    std::optional<Fingerprint> directory_fingerprint;
  };

  explicit DerivedRules(const Policy& policy) : policy_(&policy) {}
  Fingerprint read_fingerprint(const std::string& path, bool tracks_content) const;
  bool is_accessible(const std::string& path, int mode) const;
  bool track_source(const std::string& path, bool tracks_content = true);

  std::string protect_path(const std::string& path, const Protection& protection);
  std::string protect_if_symlinked(const std::string& path, const Protection& protection);
  void protect_symlinks_in(const std::string& directory, const Protection& protection, int depth);
  void protect_hooks(const std::string& path);
  void add_tool_symlinks(const std::string& root_directory);
  void add_nested_symlink(const std::string& path);
  void add_repository(const std::string& worktree, bool skip_global_config);
  void add_git_directory(const std::string& git_directory, const std::string& worktree);
  void add_git_config(const std::string& file, const std::string& worktree, int depth);

  const Policy* policy_;
  bool allows_removal_ = false;
  std::string owner_;
  Strings git_directories_;  // Git directories of the repository that is currently being added.
  std::vector<PathRule> rules_;
  std::vector<SourceFile> sources_;
  std::map<std::string, MissingSources> missing_sources_;
};

}  // namespace cordon
