#include "prompt/process_tree_suspension.h"

#include <algorithm>
#include <chrono>
#include <csignal>
#include <thread>

#include "base/error.h"

namespace cordon {
namespace {

constexpr std::chrono::seconds kSuspensionTimeout{5};
constexpr std::chrono::milliseconds kSuspensionPollInterval{1};
constexpr std::chrono::milliseconds kSyscallDrainDelay{50};  // Lets in-flight syscalls complete.

}  // namespace

ProcessTreeSuspension::ProcessTreeSuspension(const Fd& proc, pid_t root_pid)
    : proc_fd_(proc.get()), tree_(proc, root_pid) {
  const auto deadline = std::chrono::steady_clock::now() + kSuspensionTimeout;
  while (std::chrono::steady_clock::now() < deadline) {
    snapshot_ = take_snapshot();
    stop_parents_first(snapshot_);
    const bool all_quiescent =
        std::ranges::all_of(snapshot_, [](const auto& entry) { return entry.second.is_quiescent; });
    std::this_thread::sleep_for(all_quiescent ? kSyscallDrainDelay : kSuspensionPollInterval);
    // A snapshot is not atomic, so only two equal snapshots prove that all processes were suspended at the
    // same instant.
    if (all_quiescent && is_intact()) return;
  }
  resume_processes();
  fail("the sandbox processes did not stop within {} s of SIGSTOP", kSuspensionTimeout.count());
}

bool ProcessTreeSuspension::is_intact() const {
  return take_snapshot() == snapshot_;
}

// A shell would interpret a stopped child as Ctrl-Z, so a child is stopped only after its parent is
// quiescent.
void ProcessTreeSuspension::stop_parents_first(const ProcessSnapshot& snapshot) {
  for (const auto& [pid, process] : snapshot) {
    const auto parent = snapshot.find(process.parent);
    if (process.is_stopped || (parent != snapshot.end() && !parent->second.is_quiescent)) continue;
    tree_.signal_process(pid, SIGSTOP);
    if (!std::ranges::contains(stopped_pids_, pid)) stopped_pids_.push_back(pid);
  }
}

void ProcessTreeSuspension::resume_processes() {
  for (; !stopped_pids_.empty(); stopped_pids_.pop_back())
    tree_.signal_process(stopped_pids_.back(), SIGCONT);
}

}  // namespace cordon
