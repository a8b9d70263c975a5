// A shell process that runs outside the sandbox.
#pragma once

#include <sys/types.h>

#include <string>

#include "agent/bash_tool.h"
#include "agent/shell_line.h"

namespace cordon {

// The destructor kills the process if it is still running.
class HostProcess {
 public:
  // If `output_fd` is valid, it becomes stdout and stderr and the shell calls setsid, so that `stop` also
  // kills its children. With -1 the shell shares the caller's streams and process group. `directory` must be
  // a real path; no symlink is followed.
  HostProcess(const HostLaunch& launch, const ShellWrapper& line, const std::string& directory,
              int output_fd);
  HostProcess(const HostProcess&) = delete;
  ~HostProcess();

  int fd() const { return exit_fd_.get(); }  // Becomes readable when the process exits.
  int wait();                                // Returns the exit status, or 128+N for signal N.
  void stop() const;

 private:
  pid_t pid_ = 0;
  bool has_process_group_;
  Fd exit_fd_;
};

}  // namespace cordon
