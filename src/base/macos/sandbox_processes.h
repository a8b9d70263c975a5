// Enumerates the processes of one sandbox. macOS has no PID namespace, and a process can leave its parent,
// process group and session. It cannot leave its Seatbelt profile, so each profile has a marker that
// sandbox_check can query.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>
#include <vector>

namespace cordon {

struct ProcessInfo {
  pid_t pid = 0;
  pid_t parent = 0;
  bool is_stopped = false;
  uint64_t thread_count = 0;
  uint64_t memory_bytes = 0;
  uint64_t context_switch_count = 0;
};

// These functions query macOS directly.
bool is_sandbox_process(pid_t pid, const std::string& marker);
std::vector<ProcessInfo> list_sandbox_processes(const std::string& marker);  // Live processes only.
std::string get_system_program_path(const char* name);  // An absolute path that cannot be redirected.

// Where Linux passes a procfs fd, macOS passes a file that contains the marker.
std::string read_sandbox_marker(int fd);

}  // namespace cordon
