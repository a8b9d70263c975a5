// All of cordon's tool-specific knowledge, as one table. docs/files.md has the same list.
#pragma once

#include <span>
#include <string_view>

namespace cordon {

// When a cache that is not at its own path must be mounted for reading before the first write to it.
enum class PremountMode {
  never,            // The tool writes first, and nothing else reads the cache.
  after_first_use,  // The tool writes first, but its messages and outputs refer to cached files.
  always,           // The tool reads first.
};

// List fields are space-separated.
struct KnownTool {
  std::string_view name;  // Also the tool's directory name in the project's cache.

  // NAME=VALUE pairs, where {temp} is the temporary directory and {cache} is the cache to use. An empty VALUE
  // unsets the variable. For a tool with a cache, they are set only if the host cache is not writable, or
  // with `always_sets_variables`.
  std::string_view variables;
  bool always_sets_variables = false;

  // The host cache's location: the first source that yields a path. `~/.cache`, `~/.config` and
  // `~/.local/share` follow the XDG variables, and `./` is the working directory. A source is one of:
  // - $NAME[/SUFFIX]: an environment variable
  // - FILE:KEY[/SUFFIX]: a line `KEY=VALUE` or an element `<KEY>` in a configuration file
  // - PATH?: the path, if it exists
  // - PATH
  std::string_view host_cache_sources;
  bool uses_host_path = false;  // The host path is only read, so {cache} is always that path.

  // The host cache's subdirectories that seed the private cache. "." means the whole cache.
  std::string_view layered_directories;
  // The layered directory that two sandboxes cannot share as one plain directory.
  std::string_view exclusive_directory;
  PremountMode premount = PremountMode::never;
  // A tool that reads first creates a file with this name prefix before that read.
  std::string_view trigger_prefix;
  // Entries are written under their final names, so a layer in use is incomplete.
  bool unpacks_in_place = false;
  bool tolerates_stale_entries = false;  // A stale entry only costs time.
  // Without namespaces, commands get the host's cache read-only instead of an empty one of their own.
  bool is_usable_read_only = false;

  // Configuration and programs in the host cache, symlinked from the private cache.
  std::string_view symlinks;
  // Like `symlinks`, but omitted below the host cache's parent directory, where the tool finds them anyway.
  std::string_view symlinks_unless_inherited;

  std::string_view programs;          // The tool's process names (comm).
  std::string_view namespace_remedy;  // How to run `programs` when user namespaces are denied.

  std::string_view denied_write_directory;  // A directory that is not writable.
  std::string_view write_remedy;            // The remedy for a write directly in `denied_write_directory`.
};

std::span<const KnownTool> get_known_tools();

// Returns whether `variable` is a list of options, to which cordon's options are added.
bool is_option_list(std::string_view variable);

// Both functions return a remedy in the imperative mood, or "".
std::string_view get_tool_write_remedy(std::string_view path);
std::string_view get_tool_namespace_remedy(std::string_view program);

}  // namespace cordon
