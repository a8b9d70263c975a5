// The seccomp filter for a helper that parses untrusted input. Users of this header must link libseccomp.
#pragma once

#include <fcntl.h>
#include <seccomp.h>

#include <initializer_list>
#include <memory>

#include "base/error.h"
#include "base/text.h"

namespace cordon {

// Always allows a read-only openat. Any syscall that is not allowed fails with ENOSYS.
class SyscallAllowlist {
 public:
  // `names` is a space-separated list of syscalls. Names that libseccomp cannot resolve on this architecture
  // are skipped.
  explicit SyscallAllowlist(std::string_view names) {
    for (const std::string_view name : split(names, ' ')) {
      const int syscall_number = seccomp_syscall_resolve_name(std::string(name).c_str());
      if (syscall_number >= 0) allow_if(syscall_number, {});
    }
    allow_if(SCMP_SYS(openat), {{2, SCMP_CMP_MASKED_EQ, O_ACCMODE | O_CREAT | O_TRUNC, O_RDONLY}});
  }

  void allow_if(int syscall_number, std::initializer_list<scmp_arg_cmp> conditions) const {
    check_result(seccomp_rule_add_array(filter_.get(), SCMP_ACT_ALLOW, syscall_number, conditions.size(),
                                        conditions.begin()));
  }

  void enforce() const { check_result(seccomp_load(filter_.get())); }

 private:
  static void check_result(int result) {
    errno = -result;
    check_syscall(result, "install a helper's seccomp filter");
  }

  std::unique_ptr<void, void (*)(void*)> filter_{seccomp_init(SCMP_ACT_ERRNO(ENOSYS)), seccomp_release};
};

}  // namespace cordon
