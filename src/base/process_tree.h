// The processes of one command, found through procfs or, on macOS, by their sandbox marker.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>
#include <vector>

#include "base/files.h"

namespace cordon {

class ProcessTree {
 public:
  // The tree is all descendants of `root_pid`. With init as the root, the broker is excluded.
  static constexpr pid_t kWholeSandbox = 1;
  ProcessTree(const Fd& proc_fd, pid_t root_pid) : proc_fd_(proc_fd.get()), root_pid_(root_pid) {}

  struct Usage {
    uint64_t task_count = 0;
    uint64_t memory_bytes = 0;
  };
  // Shared pages are counted once (PSS, which is slow to read) only if the summed RSS exceeds
  // `pss_threshold`.
  Usage measure_usage(uint64_t pss_threshold) const;

  // Includes processes that have just exited, so that a process that repeatedly forks and exits is always
  // listed.
  std::vector<pid_t> list_pids() const;

  void signal_process(pid_t pid, int signal_number) const;  // `pid` is a member of the tree.
  void signal_all(int signal_number) const;
  void kill_all() const;  // Returns when no process remains, or after a timeout.

 private:
  struct Member {
    pid_t pid;
    Usage usage;
  };
  std::vector<Member> list_members() const;
  static Usage sum_usage(const std::vector<Member>& members);

  int proc_fd_;
  pid_t root_pid_;
};

}  // namespace cordon
