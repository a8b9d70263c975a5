#include "base/macos/sandbox_processes.h"

#include <libproc.h>
#include <sys/proc.h>
#include <sys/resource.h>

#include "base/error.h"

// No public header declares these symbols. Browser sandboxes have long relied on them.
extern "C" int sandbox_check(pid_t pid, const char* operation, int filter, ...);
extern "C" const int SANDBOX_CHECK_NO_REPORT;

namespace cordon {
namespace {

constexpr int kByGlobalName = 2;

// Returns 0 if the lookup of `service` is allowed, 1 if it is denied, and -1 if `pid` has exited.
int check_mach_lookup(pid_t pid, const std::string& service) {
  return sandbox_check(pid, "mach-lookup", kByGlobalName | SANDBOX_CHECK_NO_REPORT, service.c_str());
}

std::vector<pid_t> list_user_processes() {
  for (std::vector<pid_t> pids(1024);; pids.resize(2 * pids.size())) {
    const auto capacity = static_cast<int>(pids.size() * sizeof(pid_t));
    const int size = proc_listpids(PROC_UID_ONLY, geteuid(), pids.data(), capacity);
    if (size <= 0) fail_errno("list the processes");
    if (size == capacity) continue;
    pids.resize(size / sizeof(pid_t));
    return pids;
  }
}

}  // namespace

// An unsandboxed process may look up both names; a process in another sandbox, both or neither.
bool is_sandbox_process(pid_t pid, const std::string& marker) {
  return pid > 0 && check_mach_lookup(pid, marker) == 0 && check_mach_lookup(pid, marker + ".not") > 0;
}

std::vector<ProcessInfo> list_sandbox_processes(const std::string& marker) {
  std::vector<ProcessInfo> processes;
  for (const pid_t pid : list_user_processes()) {
    proc_taskallinfo task_info{};
    if (!is_sandbox_process(pid, marker) ||
        proc_pidinfo(pid, PROC_PIDTASKALLINFO, 0, &task_info, sizeof task_info) <= 0)
      continue;
    // ri_phys_footprint counts shared pages once, and includes compressed pages.
    rusage_info_v0 usage{};
    const bool has_usage =
        proc_pid_rusage(pid, RUSAGE_INFO_V0, reinterpret_cast<rusage_info_t*>(&usage)) == 0;
    processes.push_back({pid, static_cast<pid_t>(task_info.pbsd.pbi_ppid), task_info.pbsd.pbi_status == SSTOP,
                         static_cast<uint64_t>(task_info.ptinfo.pti_threadnum),
                         has_usage ? usage.ri_phys_footprint : task_info.ptinfo.pti_resident_size,
                         static_cast<uint64_t>(task_info.ptinfo.pti_csw)});
  }
  return processes;
}

std::string get_system_program_path(const char* name) {
  return std::string("/usr/bin/") + name;
}

}  // namespace cordon
