// Example settings and host paths for file policy tests. None of these paths is accessed on disk.
#pragma once

#include <gmock/gmock.h>

#include <random>

#include "base/paths.h"
#include "policy/host_paths.h"
#include "settings/settings.h"

namespace cordon::example {

// Returns the absolute form of `path`, which starts with "~" or "/", or is relative to the project.
inline std::string expand_path(std::string_view path) {
  if (path.starts_with('~')) return "/home/ann" + std::string(path.substr(1));
  return normalize_path(join_path("/home/ann/project", path));
}

inline Entry make_entry(Key key, std::string_view path, Source source = Source::user) {
  const std::string absolute_path = expand_path(path);
  const size_t wildcard_index = absolute_path.find_first_of("*?[");
  const size_t literal_length =
      wildcard_index == std::string::npos ? absolute_path.size() : absolute_path.rfind('/', wildcard_index);
  return {key,
          std::string(path),
          {source, "settings.json", 7},
          "",
          {normalize_path(absolute_path.substr(0, literal_length)),
           absolute_path.substr(std::min(literal_length + 1, absolute_path.size()))}};
}

inline Entry make_enabled_entry(Key key) {
  return {key, "true", {Source::managed, "managed.json", 1}};
}

inline Settings make_settings(std::vector<Entry> entries = {}) {
  return {.directories = {.working = expand_path("."),
                          .project = expand_path("."),
                          .home = expand_path("~"),
                          .user_settings = expand_path("~/.claude"),
                          .managed_settings = "/etc/claude-code",
                          .state = expand_path("~/.local/state/cordon"),
                          .cache = expand_path("~/.cache/cordon")},
          .entries = std::move(entries),
          .files = {expand_path(".claude/settings.json"), expand_path(".claude/settings.local.json"),
                    expand_path("~/.claude/settings.json")}};
}

inline HostPaths make_host_paths() {
  HostPaths host_paths;
  host_paths.temp = "/tmp/own";
  host_paths.cache = expand_path("~/.cache/cordon/own");
  host_paths.repository = Repository{expand_path("."), expand_path(".git"), expand_path(".git")};
  host_paths.programs = {expand_path("~/bin/cordon")};
  host_paths.ssh_directory = expand_path("~/.ssh");
  host_paths.credentials = {{expand_path("~/.netrc"), "", true},
                            {expand_path("~/.kube"), expand_path("~/.kube")},
                            {expand_path("~/.docker/config.json"), expand_path("~/.docker")}};
  return host_paths;
}

// Generates seeded random paths from a few component names, so that paths often overlap.
class RandomPaths {
 public:
  size_t next_below(size_t limit) { return random_() % limit; }

  std::string generate_path(const Strings& names, size_t max_components) {
    Strings components(1 + next_below(max_components));
    for (std::string& name : components) name = names[next_below(names.size())];
    return join(components, "/");
  }

 private:
  std::mt19937 random_{1};
};

}  // namespace cordon::example
