#include "base/linux/procfs.h"

#include <array>
#include <charconv>

#include "base/error.h"
#include "base/format.h"

namespace cordon {
namespace {

template <typename Number>
bool parse_stat_field(std::string_view field, Number& number) {
  const auto [end, error] = std::from_chars(field.data(), field.data() + field.size(), number);
  return error == std::errc() && end == field.data() + field.size();
}

}  // namespace

std::string_view remove_deleted_suffix(std::string_view path) {
  constexpr std::string_view kDeletedSuffix = " (deleted)";
  if (path.ends_with(kDeletedSuffix)) path.remove_suffix(kDeletedSuffix.size());
  return path;
}

std::string read_process_file(int proc_fd, const std::string& path) {
  try {
    return read_file(path, proc_fd).value_or("");
  } catch (const Error&) {
    return "";
  }
}

std::vector<DirectoryEntry> list_threads(int proc_fd, pid_t pid) {
  try {
    return list_directory(format_text("{}/task", pid), proc_fd);
  } catch (const Error&) {
    return {};
  }
}

std::optional<ProcessStat> parse_process_stat(std::string_view text) {
  // A process chooses its comm, which may contain spaces and parentheses. No later field has a parenthesis.
  const size_t comm_end = text.rfind(") ");
  if (comm_end == std::string_view::npos) return std::nullopt;
  text.remove_prefix(comm_end + 2);

  // Indexes count from the field after comm. More fields follow rss, so each of these ends with a space.
  enum Index { state, ppid, pgrp, session, tty_nr, tpgid, num_threads = 17, rss = 21 };
  std::array<std::string_view, rss + 1> fields;
  for (std::string_view& field : fields) {
    const size_t end = text.find(' ');
    if (end == std::string_view::npos) return std::nullopt;
    field = text.substr(0, end);
    text.remove_prefix(end + 1);
  }
  if (fields[state].size() != 1) return std::nullopt;
  ProcessStat process{.state = fields[state].front()};
  const bool is_valid = parse_stat_field(fields[ppid], process.parent) &&
                        parse_stat_field(fields[pgrp], process.process_group) &&
                        parse_stat_field(fields[session], process.session) &&
                        parse_stat_field(fields[tty_nr], process.terminal_device) &&
                        parse_stat_field(fields[tpgid], process.foreground_group) &&
                        parse_stat_field(fields[num_threads], process.thread_count) &&
                        parse_stat_field(fields[rss], process.resident_page_count);
  return is_valid ? std::optional(process) : std::nullopt;
}

std::optional<ProcessStat> read_process_stat(int dir_fd, const std::string& path) {
  const Fd file(openat(dir_fd, path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
  if (!file) return std::nullopt;
  // The file is about 50 numbers of at most 20 digits, and the kernel returns it in one read.
  std::array<char, 2048> text;
  const ssize_t size = TEMP_FAILURE_RETRY(read(file.get(), text.data(), text.size()));
  return size > 0 ? parse_process_stat({text.data(), static_cast<size_t>(size)}) : std::nullopt;
}

std::string_view find_status_field(std::string_view text, std::string_view name) {
  for (size_t offset = 0; (offset = text.find(name, offset)) != std::string_view::npos; ++offset) {
    const std::string_view rest = text.substr(offset + name.size());
    if ((offset == 0 || text[offset - 1] == '\n') && rest.starts_with(':'))
      return trim(rest.substr(1, rest.find('\n') - 1));
  }
  return {};
}

}  // namespace cordon
