// The registers of a traced thread that is stopped at a syscall. All architecture-specific code is in this
// class.
#pragma once

#include <sys/types.h>
#include <sys/user.h>

#include <array>
#include <cstdint>

namespace cordon::broker {

// If the thread has been killed, reads and writes have no effect, and its next wait status reports the exit.
class Registers {
 public:
  using Arguments = std::array<uint64_t, 6>;

  Registers(pid_t thread, bool is_32_bit);

  Arguments get_arguments() const;
  long get_result() const;
  uint64_t get_stack_pointer() const;

  // At syscall entry: replace the syscall with another, or skip it and return `result`.
  void replace_syscall(long number, const Arguments& arguments) const;
  void skip_syscall(long result) const;

  // At syscall exit: make the thread run another syscall next, or resume with `result`. If `result` is a
  // restart code, the kernel may restart syscall `number`.
  void start_syscall(long number, const Arguments& arguments) const;
  void finish_syscall(long number, long result) const;

 private:
  user_regs_struct build_syscall_registers(long number, const Arguments& arguments) const;

  pid_t thread_;
  bool is_32_bit_;
  user_regs_struct values_{};
};

}  // namespace cordon::broker
