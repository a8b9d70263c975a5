// The broker's convention for errors. A function that can fail with an errno returns `ErrnoOr<T>`, or
// `ErrnoOr<void>` if it yields no value, and its callers never read `errno`. A function that throws `Error`
// instead abandons the trapped syscall, which the event loop then fails. An empty `std::optional` or `Fd`
// means "none" or "not applicable", and carries no errno.
#pragma once

#include <cerrno>
#include <expected>

#include "base/error.h"
#include "base/fd.h"

namespace cordon::broker {

template <typename T>
using ErrnoOr = std::expected<T, int>;

// An errno, as in `return Errno(EINVAL)`. Converts to any `ErrnoOr`, and to `Reply`.
using Errno = std::unexpected<int>;

// Returns the errno of `expression`, an `ErrnoOr`, from the enclosing function if `expression` has no value.
#define RETURN_IF_ERROR(expression)                                 \
  do {                                                              \
    if (const auto& checked_result = (expression); !checked_result) \
      return ::cordon::broker::Errno(checked_result.error());       \
  } while (false)

// These two convert the result of a function that sets `errno`, and must be called directly on that result.
inline ErrnoOr<void> to_errno_or(long syscall_result) {
  if (syscall_result < 0) return Errno(errno);
  return {};
}
inline ErrnoOr<Fd> to_errno_or(Fd file) {
  if (!file) return Errno(errno);
  return file;
}

template <typename T>
bool has_errno(const ErrnoOr<T>& result, int error) {
  return !result && result.error() == error;
}

// Returns the value of `result`, or throws as `fail_errno` does.
template <typename T>
T get_or_throw(ErrnoOr<T> result, std::string_view action, std::string_view subject = {}) {
  if (result) return *std::move(result);
  errno = result.error();
  fail_errno(action, subject);
}

}  // namespace cordon::broker
