// Decides which paths are hidden (denied for reading). All paths are canonical and absolute.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "policy/events.h"
#include "policy/fs/home_classes.h"
#include "policy/fs/path_rules.h"
#include "policy/host_paths.h"

namespace cordon {

// What a sandbox with namespaces has mounted over the host's directories.
struct PrivateMounts {
  Strings roots;             // Stores, temp overlays, and cache overlays outside those.
  Strings host_directories;  // The directories below them that are the host's again.
};

class ReadRules {
 public:
  ReadRules(const Config& config, const HostPaths& host_paths);

  // A denial's remedy grants `remedy_access`.
  AccessDecision check_read(std::string_view path, Access remedy_access = Access::read) const;
  bool is_hidden(std::string_view path) const { return is_hidden_by_rule(path) || is_private(path); }
  bool is_hidden_by_rule(std::string_view path) const;  // By a deny rule, or as a credential.

  // Returns whether a setting or the project shares `path`, whatever its class.
  bool is_granted(std::string_view path) const;
  // Returns whether a grant names `path` itself, which then is not masked either.
  bool is_granted_by_name(std::string_view path) const;
  bool has_grant_below(std::string_view directory) const;

  const HomeClasses& home_classes() const { return home_classes_; }
  HomeClasses& home_classes() { return home_classes_; }

  // Afterwards, paths are those of the sandbox's mount tree, in which the host's private entries are absent.
  void enter_private_mounts(PrivateMounts mounts) { private_mounts_ = std::move(mounts); }
  // Returns the element of `PrivateMounts::roots` to which `path` belongs, or "". A read-only mount of the
  // host's may still be in between.
  std::string_view find_private_mount(std::string_view path) const;

  // These ignore private entries. Return whether a rule could hide, or re-allow, a strict descendant of
  // `directory`.
  bool can_hide_below(std::string_view directory) const;
  bool can_allow_below(std::string_view directory) const;

  // Returns whether every hidden path under `directory` would also be hidden if the tree appeared at
  // `other_directory`.
  bool hides_equally_below(std::string_view directory, std::string_view other_directory) const;

  // Return whether the path of a rule was resolved through the symlink `path`.
  bool is_symlink_to_hidden(std::string_view path) const;
  bool is_symlink_to_allowed(std::string_view path) const;

  // Returns whether hiding depends on a glob, so that no fixed list of paths can describe it.
  bool has_globs() const;

  // Returns the roots of the hidden subtrees, parents first. The list is complete unless `has_globs()`.
  Strings list_hidden_roots() const;

  // Accessors for translating the rules to another syntax.
  const std::vector<PathRule>& denies() const { return denies_.all(); }
  const std::vector<PathRule>& allows() const { return allows_.all(); }
  const std::vector<Credential>& credentials() const { return credentials_; }
  const Credential* ssh_keys() const { return ssh_directory_.empty() ? nullptr : &ssh_keys_; }
  std::vector<PathPattern> find_grants_for(const Credential& credential) const;

 private:
  struct Match {
    const PathRule* rule = nullptr;
    size_t length = 0;
  };
  void add_configured_rules(const FileConfig& files);
  // Returns the rule of `denies_` or `allows_` that decides `path`, or null. Sets `is_denied` to whether that
  // rule hides `path`.
  const PathRule* find_deciding_rule(std::string_view path, bool& is_denied) const;
  // Like `find_deciding_rule`, but treats a backup copy of a hidden file as an unrelated file.
  const PathRule* find_direct_rule(std::string_view path, bool& is_denied) const;
  bool is_private(std::string_view path) const;
  // For a credential that its tool cannot start without, such as gh's hosts.yml.
  bool is_served_masked(std::string_view path) const;
  // Returns whether a deny rule that matches `length` bytes of `path` is not meant for it.
  bool is_exempt(const PathRule& deny, size_t length, std::string_view path) const;
  bool has_credentials_below(std::string_view directory) const;
  const Credential* find_hiding_credential(std::string_view path) const;

  std::string home_;
  std::string ssh_directory_;
  PathRules denies_;
  PathRules unconditional_denies_;  // The subset of `denies_` that no allow rule overrides.
  PathRules allows_;
  std::vector<PathPattern> grants_;  // Patterns that can re-allow a built-in credential.
  std::vector<Credential> credentials_;
  std::string credentials_ancestor_;  // A common ancestor of all credentials and of the SSH directory.
  Credential ssh_keys_;
  bool only_managed_allows_ = false;
  HomeClasses home_classes_;
  std::string state_directory_;
  std::vector<PathPattern> host_grants_;  // The write grants, the working directory and the git directories.
  std::optional<PrivateMounts> private_mounts_;
};

}  // namespace cordon
