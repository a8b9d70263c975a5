#include "sandbox/linux/control_group.h"

#include <algorithm>
#include <csignal>

#include "base/error.h"
#include "base/files.h"
#include "base/format.h"
#include "base/paths.h"

namespace cordon {
namespace {

constexpr std::string_view kCgroupRoot = "/sys/fs/cgroup";
constexpr std::string_view kCgroupPrefix = "cordon-";

// A cgroup that contains processes cannot enable controllers for its children, so the new cgroup is a sibling
// of the caller's.
std::string find_parent_cgroup() {
  const std::string groups = read_file("/proc/self/cgroup").value_or("");
  for (const std::string_view line : split(groups, '\n')) {
    if (line.starts_with("0::/"))
      return normalize_path(format_text("{}{}", kCgroupRoot, get_parent_directory(line.substr(3))));
  }
  return "";
}

// Removes the cgroups that remained because cordon was killed or a background process was running. rmdir
// fails on a cgroup that is in use.
void remove_abandoned_cgroups(const std::string& parent) {
  for (const DirectoryEntry& entry : list_directory(parent)) {
    if (!entry.name.starts_with(kCgroupPrefix)) continue;
    const auto creator_pid = parse_number(split(entry.name, '-').back()).value_or(0);
    if (kill(static_cast<pid_t>(creator_pid), 0) != 0 && errno == ESRCH)
      rmdir(join_path(parent, entry.name).c_str());
  }
}

}  // namespace

std::unique_ptr<ResourceGroup> create_resource_group(uint64_t memory_limit, uint64_t task_limit) {
  const std::string parent = find_parent_cgroup();
  // Moving a process requires write access to the common ancestor of the source and destination cgroups.
  if (!is_within(parent, kCgroupRoot) || access((parent + "/cgroup.procs").c_str(), W_OK) != 0)
    return nullptr;
  remove_abandoned_cgroups(parent);
  static unsigned created_count = 0;
  const std::string directory = format_text("{}/{}{}-{}", parent, kCgroupPrefix, ++created_count, getpid());
  if (mkdir(directory.c_str(), 0755) != 0) return nullptr;
  auto group = std::make_unique<ControlGroup>(directory);
  return group->configure(memory_limit, task_limit) ? std::move(group) : nullptr;
}

bool ControlGroup::configure(uint64_t memory_limit, uint64_t task_limit) {
  // The files of a controller that is not delegated are absent.
  if (memory_limit > 0 && !(write_value("memory.max", memory_limit) && write_value("memory.oom.group", 1)))
    return false;
  if (memory_limit > 0) write_value("memory.swap.max", 0);  // Absent on a kernel without swap.
  if (task_limit > 0 && !write_value("pids.max", task_limit)) return false;
  procs_fd_ = Fd(open((directory_ + "/cgroup.procs").c_str(), O_WRONLY | O_CLOEXEC));
  return static_cast<bool>(procs_fd_);
}

ControlGroup::~ControlGroup() {
  rmdir(directory_.c_str());
}

bool ControlGroup::write_value(const char* file, uint64_t value) const {
  const Fd control_file(open(join_path(directory_, file).c_str(), O_WRONLY | O_CLOEXEC));
  return control_file && write_all(control_file.get(), std::to_string(value));
}

unsigned long ControlGroup::read_event_count(const char* file, std::string_view event) const {
  const std::string text = read_file(join_path(directory_, file)).value_or("");
  for (const std::string_view line : split(text, '\n')) {
    if (const auto words = split(line, ' '); words.size() == 2 && words[0] == event)
      return parse_number(words[1]).value_or(0);
  }
  return 0;
}

bool join_control_group(int procs_fd) {
  return write_all(procs_fd, "0");
}

}  // namespace cordon
