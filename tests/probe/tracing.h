// ptrace helpers for the probes that emulate kernel behavior.
#pragma once

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>

namespace cordon {

// Skips the syscall at whose entry `task` is stopped, and makes it return `result`.
inline void skip_syscall(pid_t task, long result) {
  user_regs_struct registers{};
  iovec register_buffer{&registers, sizeof registers};
  ptrace(PTRACE_GETREGSET, task, NT_PRSTATUS, &register_buffer);
#ifdef __aarch64__
  int none = -1;
  iovec number{&none, sizeof none};
  ptrace(PTRACE_SETREGSET, task, NT_ARM_SYSTEM_CALL, &number);
  registers.regs[0] = result;
#else
  registers.orig_rax = -1;
  registers.rax = result;
#endif
  ptrace(PTRACE_SETREGSET, task, NT_PRSTATUS, &register_buffer);
}

}  // namespace cordon
