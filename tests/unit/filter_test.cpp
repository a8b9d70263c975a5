// Tests the compiled seccomp filter with a BPF interpreter, because few kernels run x32 or
// foreign-architecture syscalls.
#include <gtest/gtest.h>
#include <linux/audit.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include <cerrno>
#include <cstring>
#include <set>

#include "seccomp/compiled_filter.h"
#include "seccomp/trap_conditions.h"

namespace cordon {
namespace {

#ifdef __x86_64__

uint32_t evaluate_filter(unsigned variant, const seccomp_data& call) {
  const auto program = get_compiled_filter(variant);
  uint32_t accumulator = 0;
  for (size_t instruction_index = 0;; ++instruction_index) {
    const sock_filter& instruction = program[instruction_index];
    switch (instruction.code) {
      case BPF_LD | BPF_W | BPF_ABS:
        std::memcpy(&accumulator, reinterpret_cast<const char*>(&call) + instruction.k, sizeof accumulator);
        break;
      case BPF_ALU | BPF_AND:
        accumulator &= instruction.k;
        break;
      case BPF_JMP | BPF_JA:
        instruction_index += instruction.k;
        break;
      case BPF_JMP | BPF_JEQ:
        instruction_index += accumulator == instruction.k ? instruction.jt : instruction.jf;
        break;
      case BPF_JMP | BPF_JGT:
        instruction_index += accumulator > instruction.k ? instruction.jt : instruction.jf;
        break;
      case BPF_JMP | BPF_JGE:
        instruction_index += accumulator >= instruction.k ? instruction.jt : instruction.jf;
        break;
      case BPF_RET:
        return instruction.k;
      default:
        throw std::logic_error("the test's BPF interpreter does not support this opcode");
    }
  }
}

bool is_trap(uint32_t action) {
  return action == SECCOMP_RET_USER_NOTIF || action == (SECCOMP_RET_TRACE | broker::kTrapMarker) ||
         action == (SECCOMP_RET_TRAP | broker::kTrapMarker);
}

class Filter : public testing::TestWithParam<unsigned> {
 protected:
  static uint32_t get_action(int number, uint32_t architecture = AUDIT_ARCH_X86_64) {
    return evaluate_filter(GetParam(), {number, architecture});
  }
};

TEST_P(Filter, X32AndUnknownSyscallsReturnEnosys) {
  EXPECT_EQ(get_action(SYS_getpid), SECCOMP_RET_ALLOW);
  for (int number = 0; number < 1000; ++number) {
    ASSERT_EQ(get_action(__X32_SYSCALL_BIT | number), SECCOMP_RET_ERRNO | ENOSYS) << number;
    ASSERT_EQ(get_action(500 + number), SECCOMP_RET_ERRNO | ENOSYS) << number;
  }
}

TEST_P(Filter, AForeignArchitectureSyscallKillsTheProcess) {
  EXPECT_EQ(get_action(SYS_getpid, AUDIT_ARCH_AARCH64), SECCOMP_RET_KILL_PROCESS);
}

TEST_P(Filter, TheBrokerHandlesEveryTrappedSyscall) {
  for (const uint32_t architecture : {AUDIT_ARCH_X86_64, uint32_t{AUDIT_ARCH_I386}}) {
    int trapped_count = 0;
    for (int number = 0; number < 500; ++number) {
      for (const uint64_t argument : {0, 1, 2, 0100}) {
        const seccomp_data call{number, architecture, 0, {argument, argument, argument}};
        if (!is_trap(evaluate_filter(GetParam(), call))) continue;
        ++trapped_count;
        ASSERT_GE(find_trapped_syscall_index(architecture, number), 0) << number;
      }
    }
    EXPECT_GT(trapped_count, 100);
  }
}

// Tries each combination of the values that the filter's argument conditions match.
bool traps_any_arguments(unsigned variant, uint32_t architecture, int number) {
  constexpr auto kValues = std::to_array<uint64_t>(
      {0, 1, 2, F_SETOWN, TIOCSPGRP, broker::kStagedFileFd, CLONE_NEWUSER | CLONE_UNTRACED});
  for (const uint64_t first : kValues) {
    for (const uint64_t second : kValues) {
      for (const uint64_t third : kValues) {
        if (is_trap(evaluate_filter(variant, {number, architecture, 0, {first, second, third}}))) return true;
      }
    }
  }
  return false;
}

TEST_P(Filter, TrapsExactlyTheOperationsThatIsTrappedSelects) {
  std::set<broker::Operation> trapped, expected;
  for (const uint32_t architecture : {AUDIT_ARCH_X86_64, uint32_t{AUDIT_ARCH_I386}}) {
    for (int number = 0; number < 500; ++number) {
      const int index = find_trapped_syscall_index(architecture, number);
      if (index < 0) continue;
      const broker::Operation operation = broker::kTrappedSyscalls.at(index).operation;
      if (traps_any_arguments(GetParam(), architecture, number)) trapped.insert(operation);
      if (broker::is_trapped(operation, GetParam())) expected.insert(operation);
    }
  }
  EXPECT_EQ(trapped, expected);
}

TEST_P(Filter, ReadingAndForkingAreNotTrapped) {
  for (const int number : {SYS_read, SYS_write, SYS_close, SYS_fork, SYS_clone, SYS_execve, SYS_newfstatat}) {
    EXPECT_EQ(get_action(number), SECCOMP_RET_ALLOW) << number;
  }
  const bool traps_reading = (GetParam() & kTrapEveryOpen) != 0;
  EXPECT_TRUE(traps_reading ? is_trap(get_action(SYS_openat)) : get_action(SYS_openat) == SECCOMP_RET_ALLOW);
}

TEST_P(Filter, FchmodIsTrappedOnlyByUserNotificationOrSigsys) {
  EXPECT_EQ(get_action(SYS_fchmod),
            (GetParam() & kTraced) != 0 ? SECCOMP_RET_TRAP | broker::kTrapMarker : SECCOMP_RET_USER_NOTIF);
}

INSTANTIATE_TEST_SUITE_P(, Filter, testing::Range<unsigned>(0, kFilterVariantCount));
INSTANTIATE_TEST_SUITE_P(WithoutNamespaces, Filter, testing::Values(kWithoutNamespaces, kWithoutSignalScope));

#endif

}  // namespace
}  // namespace cordon
