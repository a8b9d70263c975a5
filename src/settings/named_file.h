// Reads a settings file named by the caller, which unlike the other sources may be a pipe.
#pragma once

#include <string>

namespace cordon {

struct NamedFile {
  std::string text;
  bool is_pipe;  // A pipe cannot be read a second time.
};

// Throws an `Error` if `path` is missing, or is a FIFO that no process opens for writing within one second.
NamedFile read_named_file(const std::string& path);

}  // namespace cordon
