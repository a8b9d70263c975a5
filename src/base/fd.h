// An owned file descriptor.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <utility>

namespace cordon {

class Fd {
 public:
  Fd() = default;
  explicit Fd(long raw) : raw_(static_cast<int>(raw)) {}
  Fd(Fd&& other) noexcept : raw_(other.release()) {}
  Fd& operator=(Fd&& other) noexcept {
    reset(other.release());
    return *this;
  }
  Fd(const Fd&) = delete;
  Fd& operator=(const Fd&) = delete;
  ~Fd() { reset(); }

  int get() const { return raw_; }
  explicit operator bool() const { return raw_ >= 0; }
  Fd duplicate() const { return Fd(fcntl(raw_, F_DUPFD_CLOEXEC, 0)); }
  int release() { return std::exchange(raw_, -1); }

  // Preserves errno, so that a destructor does not overwrite the error of an earlier call.
  void reset(int raw = -1) {
    if (raw_ >= 0) {
      const int saved_errno = errno;
      if (::close(raw_) != 0) errno = saved_errno;
    }
    raw_ = raw;
  }

 private:
  int raw_ = -1;
};

}  // namespace cordon
