#include "broker/transport/registers.h"

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

#include <algorithm>

namespace cordon::broker {
namespace {

constexpr long kNoSyscall = -1;
using Values = user_regs_struct;

#if defined(__x86_64__)

constexpr uint64_t kSyscallInstructionSize = 2;
constexpr auto kInstructionPointer = &Values::rip;
constexpr auto kStackPointer = &Values::rsp;

auto& get_argument_register(auto& values, size_t index, bool is_32_bit) {
  constexpr std::array k64BitRegisters{&Values::rdi, &Values::rsi, &Values::rdx,
                                       &Values::r10, &Values::r8,  &Values::r9};
  constexpr std::array k32BitRegisters{&Values::rbx, &Values::rcx, &Values::rdx,
                                       &Values::rsi, &Values::rdi, &Values::rbp};
  return values.*(is_32_bit ? k32BitRegisters : k64BitRegisters).at(index);
}

auto& get_result_register(auto& values) {
  return values.rax;
}

auto& get_number_register(Values& values) {
  return values.rax;
}

// Unlike PTRACE_GETREGSET, these requests use one layout for 32-bit and 64-bit tracees.
void read_registers(pid_t thread, Values& values) {
  ptrace(PTRACE_GETREGS, thread, nullptr, &values);
}

void write_registers(pid_t thread, Values values, long syscall_number) {
  values.orig_rax = syscall_number;
  ptrace(PTRACE_SETREGS, thread, nullptr, &values);
}

#elif defined(__aarch64__)

constexpr uint64_t kSyscallInstructionSize = 4;
constexpr auto kInstructionPointer = &Values::pc;
constexpr auto kStackPointer = &Values::sp;

auto& get_argument_register(auto& values, size_t index, bool /*is_32_bit*/) {
  return values.regs[index];
}

auto& get_result_register(auto& values) {
  return values.regs[0];
}

auto& get_number_register(Values& values) {
  return values.regs[8];
}

void read_registers(pid_t thread, Values& values) {
  iovec set{&values, sizeof values};
  ptrace(PTRACE_GETREGSET, thread, NT_PRSTATUS, &set);
}

void write_registers(pid_t thread, Values values, long syscall_number) {
  iovec set{&values, sizeof values};
  ptrace(PTRACE_SETREGSET, thread, NT_PRSTATUS, &set);
  auto number = static_cast<int>(syscall_number);
  set = {&number, sizeof number};
  ptrace(PTRACE_SETREGSET, thread, NT_ARM_SYSTEM_CALL, &set);
}

#else
#error "cordon runs on x86-64 and arm64"
#endif

}  // namespace

Registers::Registers(pid_t thread, bool is_32_bit) : thread_(thread), is_32_bit_(is_32_bit) {
  read_registers(thread, values_);
}

Registers::Arguments Registers::get_arguments() const {
  Arguments argument_values{};
  for (size_t index = 0; index < argument_values.size(); ++index)
    argument_values.at(index) = get_argument_register(values_, index, is_32_bit_);
  return argument_values;
}

long Registers::get_result() const {
  return is_32_bit_ ? static_cast<int32_t>(get_result_register(values_))
                    : static_cast<long>(get_result_register(values_));
}

uint64_t Registers::get_stack_pointer() const {
  return values_.*kStackPointer;
}

Values Registers::build_syscall_registers(long number, const Arguments& arguments) const {
  Values values = values_;
  get_number_register(values) = number;
  for (size_t index = 0; index < arguments.size(); ++index)
    get_argument_register(values, index, is_32_bit_) = arguments.at(index);
  return values;
}

void Registers::replace_syscall(long number, const Arguments& arguments) const {
  write_registers(thread_, build_syscall_registers(number, arguments), number);
}

void Registers::skip_syscall(long result) const {
  finish_syscall(kNoSyscall, result);
}

void Registers::start_syscall(long number, const Arguments& arguments) const {
  Values values = build_syscall_registers(number, arguments);
  values.*kInstructionPointer -= kSyscallInstructionSize;
  write_registers(thread_, values, kNoSyscall);
}

void Registers::finish_syscall(long number, long result) const {
  Values values = values_;
  get_result_register(values) = result;
  write_registers(thread_, values, number);
}

}  // namespace cordon::broker
