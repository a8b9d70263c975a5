// The paths that a launch discovers in the filesystem and the environment, so that the policy needs access to
// neither.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/text.h"
#include "git/format/repository.h"
#include "tools/known_tools.h"

namespace cordon {

// A built-in hidden path.
struct Credential {
  std::string path;
  std::string tool_directory;  // A grant of this directory also makes the credential readable. May be empty.
  bool is_probed = false;      // Programs try to read the path even when they do not need it.
  // Temporary and backup files in the same directory are also hidden: NAME.tmp, NAME~, NAME123.
  bool includes_backups = false;
};

// The home directory or an XDG base directory, whose applications' entries are private by default.
struct PrivateBase {
  std::string path;
  std::string_view name;           // Its default location, relative to the home directory.
  const char* variable = nullptr;  // The environment variable that names it, if any.
  std::string store;  // The host directory with the project's version. Empty if it is inside another base.
};
inline constexpr std::string_view kRuntimeBaseName = "runtime";

// A tool's cache on the host, which need not exist.
struct ToolCache {
  const KnownTool* tool;
  std::string path;
  std::string configured_path;  // `path` before symlinks are resolved.
};

struct HostPaths {
  std::string temp;                      // The temp directory, which does not exist yet.
  std::string cache;                     // The writable part of the project's package cache.
  std::optional<Repository> repository;  // The project's repository.
  Strings programs;                      // cordon's installed files.
  Strings global_git_configs;
  std::string ssh_directory;
  std::vector<Credential> credentials;
  std::vector<ToolCache> tool_caches;

  // All empty if commands get no private directories.
  std::string project_state;               // Holds the stores. Never expires.
  std::string private_home;                // The store of the home directory.
  std::vector<PrivateBase> private_bases;  // The home directory first.
  Strings private_temp_directories;        // Private only in a sandbox with namespaces.

  // Returns the project's git directory, followed by its common directory if that differs.
  Strings get_git_directories() const {
    if (!repository) return {};
    if (repository->common_directory == repository->git_directory) return {repository->git_directory};
    return {repository->git_directory, repository->common_directory};
  }
};

}  // namespace cordon
