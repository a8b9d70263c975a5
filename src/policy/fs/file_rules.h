// Decides whether a command may read or modify a path. All paths are canonical and absolute.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "base/file_change.h"
#include "policy/fs/read_rules.h"

namespace cordon {

// The filesystem state that the rules need at the time of a change. The base class reports no state.
class FilesystemView {
 public:
  virtual ~FilesystemView() = default;

  // Returns whether git would recognize `directory` as a repository.
  virtual bool is_git_directory(std::string_view /*directory*/) { return false; }

  // Returns whether the current command created `directory` or one of its ancestors.
  virtual bool is_created_by_command(std::string_view /*directory*/) { return false; }

  // Returns whether `path`, or its nearest existing ancestor, is on a read-only mount.
  virtual bool is_read_only(std::string_view /*path*/) { return false; }

  // Returns whether a symlink outside the temp directory may point host programs into it.
  virtual bool is_temp_exposed() { return false; }
  // Returns protected paths derived from filesystem state, such as symlink targets. The result includes every
  // rule that applies to `path`.
  virtual const std::vector<PathRule>& get_derived_rules(std::string_view /*path*/) { return derived_rules_; }

 protected:
  std::vector<PathRule> derived_rules_;
};

// A directory tree that the command may write to.
struct WritableRoot {
  enum class Kind {
    workspace,  // All protected names apply.
    git,        // A git directory. Only git's protected names and nested skills apply.
    cache,      // The package cache or a private home directory. Protected like `git`.
    ephemeral,  // No protected names apply, because the contents are deleted when the command exits.
  };
  PathRule rule;
  Kind kind;
  // True for an allowWrite entry, which exempts exactly the path that it names.
  bool exempts_protected_name = false;
  // True for one of `PrivateMounts::roots`, in which only the read-only mounts are the host's.
  bool is_private_mount = false;
};

struct DenyReason {
  enum class Kind {
    outside_roots,  // The path is in no writable root.
    rule,
    git_config,  // The file may be written if its content passes validation.
    gitfile,     // Validated like `git_config`.
  };
  Kind kind;
  AccessDecision decision;
  // For a name that is protected in any directory: the directory that the name belongs to.
  std::string_view owner_directory;
  // For nested skills that an installer can proceed without: the path of the skills directory.
  std::string_view optional_skills;
};

class FileRules {
 public:
  FileRules(const Config& config, const HostPaths& host_paths);

  const ReadRules& read_rules() const { return read_rules_; }
  void set_read_rules(ReadRules rules) { read_rules_ = std::move(rules); }
  // Call last, and only in a process that has the sandbox's mount tree. See `ReadRules`.
  void enter_private_mounts(PrivateMounts mounts, const HostPaths& host_paths);
  AccessDecision check_read(std::string_view path) const { return read_rules_.check_read(path); }

  // Returns nullopt if `change` is allowed. The result may point into `path`.
  std::optional<DenyReason> find_deny_reason(std::string_view path, FileChange change,
                                             FilesystemView& filesystem) const;
  AccessDecision check_write(std::string_view path, FileChange change, FilesystemView& filesystem) const;
  AccessDecision check_write(std::string_view path) const;

  // Returns whether every rule that denies `change` to `path` makes an exception for a trusted version.
  bool accepts_trusted_version(std::string_view path, FileChange change, FilesystemView& filesystem) const;

  // Returns the outermost directory whose rules protect `path`, a path that accepts trusted versions, or an
  // empty string if no rule protects it. Repositories below that directory are not trusted, because a command
  // can create them.
  std::string find_owner_directory(std::string_view path, FilesystemView& filesystem) const;

  const std::vector<WritableRoot>& writable_roots() const { return writable_roots_; }
  // Returns the narrowest root that contains `path`, or null.
  const WritableRoot* find_writable_root(std::string_view path) const;
  // Like `find_writable_root`, but only among the directories that the host has at the same path.
  const WritableRoot* find_host_writable_root(std::string_view path) const;

  // For a `path` in a base directory. Returns why a command may not have its own version there either.
  std::optional<DenyReason> check_protected_home_name(std::string_view path) const;

  // Returns whether `directory` is the project directory or the root directory of a `workspace` root.
  bool is_workspace_root(std::string_view directory) const;

  // Returns whether renaming `path` would move a writable root out of the scope of its rules.
  bool contains_writable_root(std::string_view path) const;

  // Returns whether a rule that depends on a specific path, or on the name of `directory`, could apply below
  // `directory`.
  bool has_rules_below(std::string_view directory, FilesystemView& filesystem) const;

  // Returns the git directory of the project, or of another workspace root, that contains `path`, or an empty
  // string. The result points into `path`.
  std::string_view find_main_git_directory(std::string_view path, FilesystemView& filesystem) const;

  const std::vector<PathRule>& denies() const { return denies_.all(); }
  bool is_disabled() const { return is_disabled_; }

 private:
  std::optional<DenyReason> check_path_rules(std::string_view path, FileChange change,
                                             const WritableRoot* root, FilesystemView& filesystem) const;
  std::optional<DenyReason> check_tool_paths(std::string_view path, FileChange change,
                                             const WritableRoot& root, FilesystemView& filesystem) const;
  std::optional<DenyReason> check_nested_skills(std::string_view path, FileChange change,
                                                const WritableRoot& root) const;
  std::optional<DenyReason> check_ephemeral_root(std::string_view path, FileChange change,
                                                 const WritableRoot& root, FilesystemView& filesystem) const;
  DenyReason make_tool_path_reason(std::string_view protected_path, std::string_view owner_directory) const;
  std::optional<DenyReason> check_git_paths(std::string_view path, FileChange change,
                                            const WritableRoot& root, FilesystemView& filesystem) const;
  bool is_main_git_directory(std::string_view directory, FilesystemView& filesystem) const;
  bool is_root_or_ancestor(std::string_view path) const;
  DenyReason make_outside_roots_reason(std::string_view path) const;

  ReadRules read_rules_;
  std::string home_;
  std::string project_;
  std::string cache_directory_;
  Strings git_directories_;
  std::vector<WritableRoot> writable_roots_;
  std::vector<WritableRoot> private_mounts_;
  PathRules denies_;
  bool is_disabled_;
};

// Returns a built-in denial that no setting overrides.
AccessDecision make_protected_decision(RuleId id, std::string rule);

}  // namespace cordon
