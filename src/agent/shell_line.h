// Wraps a command line in a script that starts in a given directory and reports its final working directory.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/fd.h"

namespace cordon {

class ShellWrapper {
 public:
  // If `directory` is empty, the script starts in the shell's working directory. `prelude` is shell code to
  // run before `line`.
  ShellWrapper(std::string_view line, const std::string& directory, std::string_view prelude = "");

  // The script for `bash -c` or `zsh -c`, whose stdin must be `input_fd()`. The wrapped line reads /dev/null.
  const std::string& script() const { return script_; }
  int input_fd() const { return exchange_fd_.get(); }

  // Returns an absolute path that the command controls, or nullopt if the command ended by `exit`, `exec` or
  // a signal.
  std::optional<std::string> get_final_directory() const;

 private:
  std::string script_;
  // Holds the prelude, and the shell appends its final directory. Unlike a pipe, a file never blocks a
  // writer.
  Fd exchange_fd_;
  off_t prelude_size_;
};

}  // namespace cordon
