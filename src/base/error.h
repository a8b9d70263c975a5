// The error that makes cordon exit with status 125. An exception, so that no caller can ignore a failed setup
// step and run the command anyway.
#pragma once

#include <cerrno>
#include <stdexcept>
#include <string>
#include <string_view>

#include "base/format.h"

namespace cordon {

inline constexpr int kSandboxErrorStatus = 125;

class Error : public std::runtime_error {
 public:
  explicit Error(const std::string& message, int error_number = 0)
      : std::runtime_error(message), error_number_(error_number) {}
  int error_number() const { return error_number_; }  // The underlying errno, or 0.

 private:
  int error_number_;
};

// The host lacks a feature that every sandbox needs, regardless of the settings.
class HostUnsupported : public Error {
 public:
  using Error::Error;
};

template <typename... Args>
[[noreturn]] void fail(std::format_string<const Args&...> pattern, const Args&... arguments) {
  throw Error(format_text(pattern, arguments...));
}

// Throws an `Error` with the message "cannot ACTION SUBJECT: <strerror(errno)>".
[[noreturn]] void fail_errno(std::string_view action, std::string_view subject = {});

// Returns the syscall's `result`, or calls `fail_errno` if `result` is negative.
template <typename T>
T check_syscall(T result, std::string_view action, std::string_view subject = {}) {
  if (result < 0) fail_errno(action, subject);
  return result;
}

// Writes "cordon: LINE" to standard error, with terminal control characters escaped.
void print_error(std::string_view line);

}  // namespace cordon
