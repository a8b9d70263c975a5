#include "base/linux/cpu_affinity.h"

namespace cordon {

ScopedCpuAffinity::ScopedCpuAffinity(pid_t task, CpuSelection selection)
    : task_(task), cpu_(get_current_cpu()) {
  is_applicable_ = cpu_ >= 0 && sched_getaffinity(task, sizeof original_mask_, &original_mask_) == 0 &&
                   CPU_COUNT(&original_mask_) > 1 && CPU_ISSET(cpu_, &original_mask_);
  select_cpus(selection);
}

void ScopedCpuAffinity::select_cpus(CpuSelection selection) const {
  if (!is_applicable_) return;
  cpu_set_t mask{};
  CPU_SET(cpu_, &mask);
  if (selection == CpuSelection::other_cpus) CPU_XOR(&mask, &mask, &original_mask_);
  sched_setaffinity(task_, sizeof mask, &mask);
}

void ScopedCpuAffinity::restore_mask(pid_t task) const {
  if (is_applicable_) sched_setaffinity(task, sizeof original_mask_, &original_mask_);
}

}  // namespace cordon
