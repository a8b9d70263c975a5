#include "supervisor/limit_enforcer.h"

#include <sys/wait.h>

#include <algorithm>

#include "base/exit_status.h"
#include "base/format.h"

namespace cordon {
namespace {

// After SIGTERM, so that programs such as git can remove their lock files.
constexpr std::chrono::seconds kTerminationGracePeriod{1};
constexpr std::chrono::milliseconds kSampleInterval{20};
// The interval as a multiple of a sample's duration, so that sampling costs at most 5%.
constexpr int kSampleIntervalFactor = 20;

}  // namespace

LimitEnforcer::LimitEnforcer(const Limits& limits) : limits_(limits) {
  if (limits.timeout.count() > 0) deadline_ = Clock::now() + limits.timeout;
  if (limits.memory == 0 && limits.processes == 0) return;
  group_ = create_resource_group(limits.memory, limits.processes);
  if (!group_) next_sample_ = Clock::now() + kSampleInterval;
}

int LimitEnforcer::get_poll_timeout() const {
  const Clock::time_point next_deadline = std::min(deadline_, next_sample_);
  if (next_deadline == kNever) return -1;
  return static_cast<int>(std::clamp<long>(
      std::chrono::ceil<std::chrono::milliseconds>(next_deadline - Clock::now()).count(), 0, INT32_MAX));
}

std::string LimitEnforcer::format_memory_notice() const {
  return format_text("killed at the memory limit of {:g} MiB ({}); raise --memory",
                     static_cast<double>(limits_.memory) / (1 << 20),
                     group_ ? "enforced by a cgroup" : "found by sampling, as no cgroup is delegated");
}

std::string LimitEnforcer::format_process_notice() const {
  return format_text("{} at the limit of {} processes and threads ({}); raise --processes",
                     group_ ? "denied a fork" : "killed", limits_.processes,
                     group_ ? "enforced by a cgroup" : "found by sampling, as no cgroup is delegated");
}

bool LimitEnforcer::enforce_limits(const ProcessTree& tree) {
  const Clock::time_point now = Clock::now();
  if (now >= deadline_ && !has_timed_out_) {
    has_timed_out_ = true;
    violation_notice_ = format_text("timed out after {:g} s; raise --timeout",
                                    std::chrono::duration<double>(limits_.timeout).count());
    deadline_ = now + kTerminationGracePeriod;
    tree.signal_all(SIGTERM);
    tree.signal_all(SIGCONT);
    return false;
  }
  if (now < deadline_) {
    if (now < next_sample_) return false;
    const ProcessTree::Usage usage = tree.measure_usage(limits_.memory == 0 ? UINT64_MAX : limits_.memory);
    next_sample_ = now + std::clamp<Clock::duration>(kSampleIntervalFactor * (Clock::now() - now),
                                                     kSampleInterval, kTerminationGracePeriod);
    const bool exceeds_memory = limits_.memory > 0 && usage.memory_bytes > limits_.memory;
    if (!exceeds_memory && (limits_.processes == 0 || usage.task_count <= limits_.processes)) return false;
    if (!has_timed_out_)
      violation_notice_ = exceeds_memory ? format_memory_notice() : format_process_notice();
  }
  deadline_ = next_sample_ = kNever;
  tree.kill_all();
  return true;
}

Strings LimitEnforcer::get_notices() const {
  Strings lines;
  if (was_exceeded()) lines.push_back(violation_notice_);
  if (group_ && group_->has_hit_memory_limit()) lines.push_back(format_memory_notice());
  if (group_ && group_->has_hit_task_limit()) lines.push_back(format_process_notice());
  return lines;
}

int LimitEnforcer::adjust_wait_status(int command_status) const {
  if (has_timed_out_) return W_EXITCODE(kTimedOutStatus, 0);
  return was_exceeded() ? W_EXITCODE(0, SIGKILL) : command_status;
}

}  // namespace cordon
