#include "cli/srt_control.h"

#include <array>
#include <climits>
#include <cstring>

#include "base/error.h"
#include "base/files.h"
#include "base/format.h"
#include "base/line_splitter.h"
#include "policy/net/host_rules.h"
#include "settings/srt.h"

namespace cordon {

SrtControl::SrtControl(const std::string& fd_text, BaseDirectories directories)
    : directories_(std::move(directories)) {
  const unsigned long parsed = parse_number(fd_text).value_or(0);
  if (parsed <= STDERR_FILENO || parsed > INT_MAX)
    fail("--control-fd needs a descriptor's number, 3 or more");
  const int descriptor = static_cast<int>(parsed);
  if ((check_syscall(fcntl(descriptor, F_GETFL), "read --control-fd", fd_text) & O_ACCMODE) == O_WRONLY) {
    fail("cannot read --control-fd {}: it is open only for writing", fd_text);
  }
  fcntl(descriptor, F_SETFD, FD_CLOEXEC);
  input_ = Fd(descriptor);
}

// The failed update may have been meant to deny a host, so the previous lists must not stay in effect.
Settings SrtControl::deny_all_hosts(std::string_view cause) const {
  print_error(format_text("{}; every host is denied until a valid update arrives", cause));
  return {.directories = directories_};
}

Settings SrtControl::parse_update(std::string_view line) const {
  try {
    if (line.size() > kMaxFileSize) fail("--control-fd: a line is over the limit of 4 MiB");
    Settings settings = parse_srt_settings(directories_, line, "--control-fd");
    const HostRules validated_rules(settings);
    return settings;
  } catch (const Error& error) {
    return deny_all_hosts(error.what());
  }
}

std::optional<Settings> SrtControl::take_update() {
  std::array<char, 64 << 10> buffer;
  const ssize_t size = read(input_.get(), buffer.data(), buffer.size());
  if (size < 0 && (errno == EAGAIN || errno == EINTR)) return std::nullopt;
  if (size < 0 && !has_delivered_) fail_errno("read --control-fd");
  const int error = errno;
  if (size <= 0) input_.reset();
  if (size < 0) return deny_all_hosts(format_text("cannot read --control-fd: {}", strerror(error)));
  std::optional<Settings> newest;
  split_lines(size > 0 ? std::string_view(buffer.data(), size) : "\n", pending_, kMaxFileSize,
              [&](const std::string& line) {
                if (!trim(line).empty()) newest = parse_update(line);
              });
  has_delivered_ |= newest.has_value();
  return newest;
}

}  // namespace cordon
