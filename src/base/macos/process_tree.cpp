#include "base/process_tree.h"

#include <array>
#include <csignal>
#include <set>

#include "base/error.h"
#include "base/macos/sandbox_processes.h"

namespace cordon {

std::string read_sandbox_marker(int fd) {
  std::array<char, 64> bytes{};
  return {bytes.data(), static_cast<size_t>(check_syscall(pread(fd, bytes.data(), bytes.size(), 0),
                                                          "read the sandbox marker"))};
}

// In a cordon session, a command consists of the processes in its subreaper's POSIX session and all their
// descendants.
std::vector<ProcessTree::Member> ProcessTree::list_members() const {
  const std::vector<cordon::ProcessInfo> all_processes =
      list_sandbox_processes(read_sandbox_marker(proc_fd_));
  std::vector<Member> found;
  std::set<pid_t> visited_pids{root_pid_};
  for (size_t previous_size = 0; previous_size != visited_pids.size();) {
    previous_size = visited_pids.size();
    for (const cordon::ProcessInfo& process : all_processes) {
      const bool is_in_tree = root_pid_ == kWholeSandbox || visited_pids.contains(process.parent) ||
                              getsid(process.pid) == root_pid_;
      if (is_in_tree && visited_pids.insert(process.pid).second)
        found.push_back({process.pid, {process.thread_count, process.memory_bytes}});
    }
  }
  return found;
}

ProcessTree::Usage ProcessTree::measure_usage(uint64_t /*exact_above*/) const {
  return sum_usage(list_members());
}

// `pid` may have been reused since the scan.
void ProcessTree::signal_process(pid_t pid, int signal_number) const {
  if (is_sandbox_process(pid, read_sandbox_marker(proc_fd_))) ::kill(pid, signal_number);
}

}  // namespace cordon
