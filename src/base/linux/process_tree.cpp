#include "base/process_tree.h"

#include <sys/syscall.h>

#include <algorithm>
#include <csignal>
#include <map>

#include "base/error.h"
#include "base/files.h"
#include "base/format.h"
#include "base/linux/procfs.h"
#include "base/linux/sandbox_pids.h"

namespace cordon {

std::vector<ProcessTree::Member> ProcessTree::list_members() const {
  std::multimap<pid_t, Member> by_parent;
  for (const DirectoryEntry& entry : list_directory(".", proc_fd_)) {
    const auto pid = static_cast<pid_t>(parse_number(entry.name).value_or(0));
    if (pid == 0 || (pid == kBrokerPid && root_pid_ == kWholeSandbox)) continue;
    const std::optional<ProcessStat> process = read_process_stat(proc_fd_, entry.name + "/stat");
    if (!process) continue;
    const bool is_zombie = process->state == 'Z' && process->thread_count == 1;
    const Usage usage{is_zombie ? 0 : process->thread_count, process->resident_page_count * getpagesize()};
    by_parent.insert({process->parent, {pid, usage}});
  }
  std::vector<Member> found;
  for (std::vector<pid_t> parents{root_pid_}; !parents.empty();) {
    const auto [first, last] = by_parent.equal_range(parents.back());
    parents.pop_back();
    for (auto child = first; child != last; child = by_parent.erase(child)) {
      parents.push_back(child->second.pid);
      if (child->second.usage.task_count > 0) found.push_back(child->second);
    }
  }
  return found;
}

std::vector<pid_t> ProcessTree::list_pids() const {
  std::vector<pid_t> found;
  const auto add_pid = [&](std::string_view number) {
    const auto pid = static_cast<pid_t>(parse_number(number).value_or(0));
    if (pid != 0 && (root_pid_ != kWholeSandbox || pid > kBrokerPid)) found.push_back(pid);
  };
  if (root_pid_ == kWholeSandbox) {
    for (const DirectoryEntry& entry : list_directory(".", proc_fd_)) add_pid(entry.name);
  } else if (!get_file_status(format_text("{0}/task/{0}/children", root_pid_), proc_fd_)) {
    for (const Member& member : list_members()) found.push_back(member.pid);
  } else {
    for (size_t next = 0; next <= found.size(); ++next) {
      const pid_t parent = next == 0 ? root_pid_ : found[next - 1];
      for (const DirectoryEntry& thread : list_threads(proc_fd_, parent)) {
        const std::string children =
            read_process_file(proc_fd_, format_text("{}/task/{}/children", parent, thread.name));
        std::ranges::for_each(split(children, ' '), add_pid);
      }
    }
  }
  return found;
}

ProcessTree::Usage ProcessTree::measure_usage(uint64_t pss_threshold) const {
  const std::vector<Member> all_members = list_members();
  Usage total = sum_usage(all_members);
  if (total.memory_bytes <= pss_threshold) return total;
  total.memory_bytes = 0;
  for (const Member& member : all_members) {
    const std::string text = read_process_file(proc_fd_, format_text("{}/smaps_rollup", member.pid));
    const std::string_view pss = find_status_field(text, "Pss");
    const auto kibibytes = parse_number(pss.substr(0, pss.find(' ')));
    if (kibibytes) {
      total.memory_bytes += *kibibytes * 1024;
    } else if (const auto process = read_process_stat(proc_fd_, format_text("{}/stat", member.pid))) {
      // smaps_rollup is unreadable if the process is not dumpable, and also once it has exited. The RSS is
      // read again, since the listed value would count the shared pages of an exited process in full.
      total.memory_bytes += process->resident_page_count * getpagesize();
    }
  }
  return total;
}

void ProcessTree::signal_process(pid_t pid, int signal_number) const {
  const Fd process(openat(proc_fd_, std::to_string(pid).c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (process) syscall(SYS_pidfd_send_signal, process.get(), signal_number, nullptr, 0);
}

}  // namespace cordon
