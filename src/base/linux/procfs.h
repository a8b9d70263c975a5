// Reads and parses the files of a procfs mount, whose processes may exit at any time.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/files.h"

namespace cordon {

// Returns the contents of `path` under `proc_fd`, or "" if the process has exited.
std::string read_process_file(int proc_fd, const std::string& path);
std::vector<DirectoryEntry> list_threads(int proc_fd, pid_t pid);

// Returns the target `path` of a procfs symlink without the " (deleted)" that marks an unlinked file.
std::string_view remove_deleted_suffix(std::string_view path);

// The fields of /proc/PID/stat that cordon uses. An ID is 0 if it is outside the PID namespace of the procfs
// mount.
struct ProcessStat {
  char state = 0;
  pid_t parent = 0;
  pid_t process_group = 0;
  pid_t session = 0;
  int terminal_device = 0;     // 0 without a controlling terminal.
  pid_t foreground_group = 0;  // -1 without a controlling terminal.
  uint64_t thread_count = 0;
  uint64_t resident_page_count = 0;

  bool operator==(const ProcessStat&) const = default;
};

// Returns nullopt if `text` is truncated or malformed. Does not allocate.
std::optional<ProcessStat> parse_process_stat(std::string_view text);

// Reads the stat file at `path` under `dir_fd`. Returns nullopt if the process has exited or the file is
// unreadable.
std::optional<ProcessStat> read_process_stat(int dir_fd, const std::string& path);

// Returns the value on the line "`name`: VALUE" of a status or fdinfo file, or "" if there is no such line.
// The kernel escapes newlines in a task's name, so a task cannot forge a line.
std::string_view find_status_field(std::string_view text, std::string_view name);

}  // namespace cordon
