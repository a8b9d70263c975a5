// Some of git's state files name programs that git on the host would later run, or paths that it would read
// or write without validation. Git needs these files inside the sandbox, so they stay writable and are
// sanitized when the command that changed them exits. Until then the broker filters each write to them; see
// broker/git/state_files.h.
//
// The caller's process opens, copies and renames these files, which may need its capabilities. Their content
// is parsed only by `run_confined_parser`, and a file is renamed if its parser fails.
#pragma once

#include <sys/stat.h>

#include <vector>

#include "base/fd.h"
#include "policy/events.h"

namespace cordon {

class GitStateSanitizer {
 public:
  // Directories are tracked by fd, so that renaming one does not evade sanitization.
  void watch_rebase(Fd directory, CommandId command);
  void watch_repository(Fd git_directory, CommandId command);

  // Returns a denial for each file that had to be modified. Skips directories last changed by one of
  // `running_commands`.
  std::vector<Denial> sanitize(const CommandIds& running_commands);

  struct WatchedDirectory {
    Fd directory;
    CommandId command;
  };

 private:
  std::vector<WatchedDirectory> rebases_;
  std::vector<WatchedDirectory> repositories_;
};

}  // namespace cordon
