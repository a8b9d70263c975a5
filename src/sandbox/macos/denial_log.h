// Streams the macOS system log, the only source of Seatbelt's denials.
#pragma once

#include <chrono>
#include <vector>

#include "base/fd.h"
#include "policy/fs/cached_filesystem_view.h"

namespace cordon {

// Some denials are missed: the log stream starts late, lags, and is available only to administrators.
class DenialLog {
 public:
  DenialLog(const Policy& policy, std::string sandbox_tag);
  DenialLog(const DenialLog&) = delete;
  ~DenialLog();

  int fd() const { return log_pipe_.get(); }

  // Returns the denials that arrive within `timeout`.
  std::vector<Denial> take_denials(std::chrono::milliseconds timeout = {});

 private:
  const Policy& policy_;
  CachedFilesystemView filesystem_;
  std::string sandbox_tag_;
  pid_t reader_pid_ = -1;
  Fd log_pipe_;
  std::string partial_line_;
};

}  // namespace cordon
