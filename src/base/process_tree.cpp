#include "base/process_tree.h"

#include <chrono>
#include <csignal>
#include <thread>

namespace cordon {
namespace {

// A process in uninterruptible sleep dies when it wakes.
constexpr std::chrono::seconds kKillTimeout{5};

}  // namespace

ProcessTree::Usage ProcessTree::sum_usage(const std::vector<Member>& members) {
  Usage total;
  for (const Member& member : members)
    total = {total.task_count + member.usage.task_count, total.memory_bytes + member.usage.memory_bytes};
  return total;
}

void ProcessTree::signal_all(int signal_number) const {
  for (const Member& member : list_members()) signal_process(member.pid, signal_number);
}

void ProcessTree::kill_all() const {
  const auto deadline = std::chrono::steady_clock::now() + kKillTimeout;
  // A scan is not atomic, and a process may be reparented during it, so require two consecutive empty scans.
  for (int empty_scan_count = 0; empty_scan_count < 2 && std::chrono::steady_clock::now() < deadline;) {
    const std::vector<Member> live_members = list_members();
    for (const Member& member : live_members) signal_process(member.pid, SIGKILL);
    empty_scan_count = live_members.empty() ? empty_scan_count + 1 : 0;
    if (!live_members.empty()) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

}  // namespace cordon
