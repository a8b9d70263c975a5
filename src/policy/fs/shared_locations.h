// Finds the paths in the home directory that a command needs although no table lists them: toolchains on
// PATH, files that a variable or git's configuration names, and the targets of symlinks.
#pragma once

#include <string>

#include "policy/policy.h"

namespace cordon {

// What a command's environment contributes. Holds no secret.
struct SharedLocations {
  Strings search_path;
  Strings variable_paths;

  static SharedLocations from_environment(const Strings& environment);
  // Adds the entries of `other`, since earlier commands may still be running. Returns whether any was new.
  bool merge(SharedLocations other);
};

// Adds to `classes`. No symlink that a command can change is followed.
class LocationFinder {
 public:
  LocationFinder(const Policy& policy, HomeClasses& classes, Strings& sources)
      : policy_(policy), classes_(classes), sources_(sources) {}

  void add_locations(const SharedLocations& locations);

  // Shares what the symlink or shared entry `path` leads to. Returns whether that changes any entry's class.
  bool share_target(const std::string& path);

 private:
  // Shares the symlinks that `path` traverses, and returns its real path, or "" if it must not be followed.
  std::string follow_path(const std::string& path);
  bool is_sandbox_writable(std::string_view path) const;
  bool can_share(std::string_view path) const;
  bool needs_sharing(const std::string& path) const;
  void share_path(const std::string& path);
  // Shares `real_path`, with placeholders if it is a regular file and `mask_name` is not empty.
  void share_config(const std::string& real_path, const std::string& mask_name);
  void share_tool_configs(const ToolCache& cache);
  void share_program_directory(const std::string& directory);
  void share_search_directory(const std::string& path);
  void share_git_config(const std::string& file, int depth);

  const Policy& policy_;
  HomeClasses& classes_;
  Strings& sources_;  // Receives the files and directories on which the result depends.
  bool has_changed_ = false;
};

// Returns the name under which the regular file `path` is masked, or "" if commands get it unchanged.
std::string find_mask_name(const ReadRules& reads, const std::string& path);

// Returns `mask_config_secrets` of the regular file `path`, or nullopt if it is too large or cannot be read.
// Leaves no secret in memory, since the sandbox's processes are forks of the caller.
struct MaskedText {
  std::string text;
  bool has_secrets;
};
std::optional<MaskedText> read_masked_file(const std::string& path, std::string_view mask_name);

}  // namespace cordon
