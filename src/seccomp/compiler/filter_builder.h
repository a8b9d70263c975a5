// Collects seccomp rules for every architecture that the machine can run. Used only at build time.
#pragma once

#include <linux/filter.h>
#include <seccomp.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <cstring>
#include <memory>
#include <vector>

#include "base/error.h"
#include "base/files.h"

namespace cordon {

inline constexpr uint64_t kIntMask = 0xffffffff;

using Conditions = std::vector<scmp_arg_cmp>;

inline scmp_arg_cmp match_bits(unsigned argument, uint64_t mask, uint64_t value) {
  return {argument, SCMP_CMP_MASKED_EQ, mask, value};
}

// The kernel ignores the upper 32 bits of an int argument, so the filter must too.
inline scmp_arg_cmp match_int(unsigned argument, uint64_t value) {
  return match_bits(argument, kIntMask, value);
}

inline scmp_arg_cmp match_nonzero(unsigned argument) {
  return {argument, SCMP_CMP_NE, 0, 0};
}

// Returns the first argument with which setpriority or ioprio_set targets a single task. The next two values
// target a process group and a user.
inline int get_task_selector(std::string_view syscall_name) {
  constexpr int kIoPriorityOfTask = 1;
  return syscall_name == "setpriority" ? PRIO_PROCESS : kIoPriorityOfTask;
}

inline std::vector<uint32_t> list_architectures() {
  if (seccomp_arch_native() == SCMP_ARCH_X86_64) return {SCMP_ARCH_X86_64, SCMP_ARCH_X86};
  return {seccomp_arch_native()};
}

class FilterBuilder {
 public:
  FilterBuilder() {
    // Otherwise libseccomp probes the build machine's kernel, which may be an emulator, for the supported
    // features.
    constexpr unsigned kNotifyApiLevel = 6;
    check_result(seccomp_api_set(kNotifyApiLevel), "this version of libseccomp");
    check_result(seccomp_attr_set(context_.get(), SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_KILL_PROCESS),
                 "architectures");
    check_result(seccomp_attr_set(context_.get(), SCMP_FLTATR_CTL_OPTIMIZE, 2), "a binary tree");
    for (const uint32_t architecture : list_architectures()) {
      if (architecture != seccomp_arch_native())
        check_result(seccomp_arch_add(context_.get(), architecture), "architectures");
    }
  }

  void add_rule(uint32_t action, std::string_view syscall_names, const Conditions& conditions = {}) {
    for (const std::string_view syscall_name : split(syscall_names, ' ')) {
      const int number = seccomp_syscall_resolve_name(std::string(syscall_name).c_str());
      check_result(
          seccomp_rule_add_array(context_.get(), action, number, conditions.size(), conditions.data()),
          syscall_name);
    }
  }

  void deny(int error, std::string_view syscall_names, const Conditions& conditions = {}) {
    add_rule(SCMP_ACT_ERRNO(error), syscall_names, conditions);
  }

  std::vector<sock_filter> export_program() const {
    const Fd file(check_syscall(memfd_create("filter", 0), "create a memfd"));
    check_result(seccomp_export_bpf(context_.get(), file.get()), "the program");
    lseek(file.get(), 0, SEEK_SET);
    const std::string bytes = read_all(file.get(), "the filter");
    std::vector<sock_filter> instructions(bytes.size() / sizeof(sock_filter));
    std::memcpy(instructions.data(), bytes.data(), bytes.size());
    return instructions;
  }

 private:
  static void check_result(int result, std::string_view subject) {
    errno = -result;
    check_syscall(result, "compile the filter for", subject);
  }

  std::unique_ptr<void, void (*)(void*)> context_{seccomp_init(SCMP_ACT_ALLOW), seccomp_release};
};

}  // namespace cordon
