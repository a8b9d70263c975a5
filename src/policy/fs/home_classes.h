// Classifies the host's paths in the home directory and the XDG base directories. Performs no I/O.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "policy/host_paths.h"

namespace cordon {

enum class HomeClass {
  other,         // Not an application's data, such as ~/Documents or /usr.
  shared,        // Commands read the host's.
  cache,         // Commands read the host's, under the project's layer.
  private_data,  // Commands get the project's own.
};

class HomeClasses {
 public:
  HomeClasses() = default;  // Classifies every path as `other`.
  explicit HomeClasses(const HostPaths& host_paths);

  HomeClass classify_path(std::string_view path) const;

  // Returns whether a strict descendant of `directory` is shared, a cache or a base directory.
  bool has_shared_below(std::string_view directory) const;
  bool has_base_below(std::string_view directory) const;
  // Returns whether sharing all of `directory` would expose a base directory or a masked file.
  bool has_private_below(std::string_view directory) const;

  // Returns the name under which the regular file `path` is masked, or "" if commands get it unchanged.
  std::string find_mask_name(std::string_view path, bool is_executable = false) const;

  Strings list_configs() const;  // Returns the arguments of `add_config`.

  // Returns the base directory in which `path` is an application's data, or null. That excludes the home
  // directory's entries that start with no dot.
  const PrivateBase* find_base(std::string_view path) const;
  const std::vector<PrivateBase>& bases() const { return bases_; }

  // Returns the outermost ancestor of the private `path`, or `path` itself, with nothing shared below it.
  std::string_view find_private_entry(std::string_view path) const;

  // Returns the outermost shared entry or cache in a base directory that contains `path`, or else `path`.
  std::string_view find_shared_entry(std::string_view path) const;

  // Returns the shared entries, caches and base directories below `directory`, relative to it.
  std::vector<std::string_view> list_paths_below(const std::string& directory) const;

  // Returns the name of `path` in the tables of tools/home_entries.h, or "" if it has no base.
  std::string get_table_name(std::string_view path) const;

  // Each returns whether that is a change.
  bool add_shared(const std::string& path) { return add_rule(path, {Rule::Kind::shared}); }
  // Shares `path`, and masks it as `mask_name` if it is a regular file.
  bool add_config(const std::string& path, std::string mask_name);
  // Shares the symlink `path`, but not its target.
  bool add_symlink(const std::string& path) { return add_rule(path, {Rule::Kind::symlink}); }
  bool is_symlink(std::string_view path) const { return has_rule(path, Rule::Kind::symlink); }
  // Shares the entries of `directory` one by one, so that the tool can keep private state beside them.
  bool add_prefix(const std::string& directory) { return add_rule(directory, {Rule::Kind::prefix}); }

  bool operator==(const HomeClasses& other) const { return rules_ == other.rules_; }

 private:
  struct Rule {
    enum class Kind { shared, symlink, prefix, cache };
    Kind kind;
    std::string mask_name;

    bool operator==(const Rule&) const = default;
  };
  bool add_rule(const std::string& path, Rule rule);
  bool has_rule(std::string_view path, Rule::Kind kind) const;

  std::vector<PrivateBase> bases_;
  std::map<std::string, Rule, std::less<>> rules_;
};

}  // namespace cordon
