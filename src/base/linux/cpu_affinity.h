// CPU affinity hints, for steps where the scheduling delay would exceed the work itself. Failures are
// ignored.
#pragma once

#include <sched.h>

namespace cordon {

// Returns -1 on failure. Avoids sched_getcpu, which reads the thread's rseq area: the kernel does not update
// that area for a CLONE_VM child and its descendants, such as init, so they would always get the supervisor's
// CPU.
inline int get_current_cpu() {
  unsigned cpu = 0;
  return getcpu(&cpu, nullptr) == 0 ? static_cast<int>(cpu) : -1;
}

// Pins `task` to the caller's CPU, or excludes it from that CPU, for the lifetime of this object.
class ScopedCpuAffinity {
 public:
  enum class CpuSelection { current_cpu, other_cpus };
  ScopedCpuAffinity(pid_t task, CpuSelection selection);
  ~ScopedCpuAffinity() { restore_mask(task_); }
  ScopedCpuAffinity(const ScopedCpuAffinity&) = delete;
  ScopedCpuAffinity& operator=(const ScopedCpuAffinity&) = delete;

  // Replaces the selection. `current_cpu` remains the CPU on which the constructor ran.
  void select_cpus(CpuSelection selection) const;
  // Gives `task`, such as a child that has inherited the selection, the original mask.
  void restore_mask(pid_t task) const;

 private:
  pid_t task_;
  int cpu_;
  cpu_set_t original_mask_{};
  bool is_applicable_ = false;
};

// A new process often shares its parent's CPU while another CPU is idle. Whichever of the two runs first
// migrates the child.
inline void migrate_to_other_cpu(pid_t child) {
  const ScopedCpuAffinity affinity(child, ScopedCpuAffinity::CpuSelection::other_cpus);
}

inline void migrate_from_cpu(int parent_cpu) {
  if (get_current_cpu() == parent_cpu) migrate_to_other_cpu(0);
}

}  // namespace cordon
