// Pairs an example policy with a model of its Seatbelt profile.
#pragma once

#include "sandbox/macos/seatbelt/profile.h"
#include "unit/example_policy.h"
#include "unit/seatbelt_model.h"

namespace cordon::seatbelt {

inline const std::string kFileType = "REGULAR-FILE";
inline const std::string kDirectoryType = "DIRECTORY";
inline const std::string kSymlinkType = "SYMLINK";

inline LaunchParameters make_example_launch(std::vector<PathRule> derived_rules = {}) {
  return {"cordon.mark", 50123, "/dev/ttys001", "/var/sessions", std::move(derived_rules)};
}

struct Example {
  explicit Example(std::vector<Entry> entries = {})
      : Example(example::make_settings(std::move(entries)), example::make_host_paths()) {}
  Example(Settings settings, HostPaths host_paths, const LaunchParameters& launch = make_example_launch())
      : policy(std::move(settings), std::move(host_paths)), model(make_profile(policy, launch)) {}

  bool allows(const char* operation, std::string_view path, const std::string& type = kFileType) const {
    return model.allows({operation, example::expand_path(path), type});
  }
  bool can_read(std::string_view path) const { return allows("file-read-data", path); }
  bool can_write(std::string_view path) const { return allows("file-write-data", path); }
  bool can_create(std::string_view path, const std::string& type = kFileType) const {
    return allows("file-write-create", path, type);
  }
  bool can_remove(std::string_view path, const std::string& type = kFileType) const {
    return allows("file-write-unlink", path, type);
  }

  Policy policy;
  Model model;
};

}  // namespace cordon::seatbelt
