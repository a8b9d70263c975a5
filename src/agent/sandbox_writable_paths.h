// Prevents an unconfined command from loading code that a sandboxed command could have written.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "policy/policy.h"
#include "shell/script.h"

namespace cordon {

class SandboxWritablePaths {
 public:
  // Relative paths are resolved against `directory`, by default the working directory.
  explicit SandboxWritablePaths(const Settings& settings, const std::string& directory = "");

  // Returns whether a sandboxed command could write `path`, or a symlink traversed while resolving it.
  bool is_sandbox_writable(std::string_view path) const;

  // Returns the first program or script in `script` that is sandbox-writable, or that is found only in a
  // sandbox-writable PATH directory.
  std::optional<std::string> find_writable_program(const Script& script) const;

  // Returns this process's environment without the sandbox-writable entries of PATH and the other
  // code-loading variables. Appends "NAME: entry" to `dropped` for each removed entry.
  Strings sanitize_environment(Strings& dropped) const;

  // Looks up `name` in the sanitized PATH, then in the standard directories. Returns only a program that is
  // not sandbox-writable.
  std::optional<std::string> find_safe_program(std::string_view name) const;

 private:
  bool is_real_path_writable(const std::string& real_path) const;
  bool is_sandbox_writable(const Word& path) const;
  std::optional<std::string> find_writable_executable(const Word& program) const;
  std::optional<std::string> find_writable_script(const SimpleCommand& command) const;
  bool is_writable_search_entry(std::string_view directory) const;
  std::optional<std::string> find_on_path(std::string_view name, bool skip_writable_directories) const;

  Policy policy_;
  std::string directory_;
};

}  // namespace cordon
