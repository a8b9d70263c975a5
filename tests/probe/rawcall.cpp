// usage: rawcall [--i386] NUMBER ARGUMENT...
// Makes one syscall and prints "ok" or the errno name. An ARGUMENT is a number, @PATH for a read-only fd,
// ^PATH for an O_PATH fd, =A,B,... for an array of 64-bit numbers, or a string.
#include <fcntl.h>
#include <sys/mman.h>

#include <array>
#include <cstdio>
#include <cstring>

#include "base/error.h"
#include "base/files.h"

namespace {

using Arguments = std::array<long, 6>;

// Pointer arguments of an i386 syscall must be in the low 4 GiB.
long copy_to_low_memory(const void* bytes, size_t size) {
  static auto* next = reinterpret_cast<char*>(0x20000000);
  constexpr size_t kSlotSize = 1 << 16;
  void* slot = mmap(next += kSlotSize, kSlotSize, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return reinterpret_cast<long>(memcpy(slot, bytes, size));
}

long parse_argument(const char* text) {
  if (*text == '@') return cordon::check_syscall(open(text + 1, O_RDONLY), "open", text);
  if (*text == '^') return cordon::check_syscall(open(text + 1, O_PATH), "open", text);
  if (*text == '=') {
    std::vector<long> numbers;
    for (const auto element : cordon::split(text + 1, ','))
      numbers.push_back(parse_argument(std::string(element).c_str()));
    return copy_to_low_memory(numbers.data(), numbers.size() * sizeof(long));
  }
  char* end = nullptr;
  const long number = strtol(text, &end, 0);
  return *text != '\0' && *end == '\0' ? number : copy_to_low_memory(text, strlen(text) + 1);
}

int invoke_native_syscall(long number, const Arguments& a) {
  return syscall(number, a[0], a[1], a[2], a[3], a[4], a[5]) < 0 ? errno : 0;
}

int invoke_i386_syscall([[maybe_unused]] long number, [[maybe_unused]] const Arguments& a) {
#ifdef __x86_64__
  int result = 0;
  const std::array<char, 4096> stack_buffer{};
  const long stack =
      copy_to_low_memory(stack_buffer.data(), stack_buffer.size()) + static_cast<long>(stack_buffer.size());
  asm volatile("mov %%rsp, %%r12; mov %[stack], %%rsp; int $0x80; mov %%r12, %%rsp"
               : "=a"(result)
               : "a"(number), "b"(a[0]), "c"(a[1]), "d"(a[2]), "S"(a[3]), "D"(a[4]), [stack] "r"(stack)
               : "memory", "r8", "r9", "r10", "r11", "r12");
  return result < 0 ? -result : 0;
#else
  return ENOSYS;
#endif
}

}  // namespace

int main(int argc, char** argv) {
  const bool is_i386 = std::string_view(argv[1]) == "--i386";
  const int first_argument_index = is_i386 ? 3 : 2;
  const long number = parse_argument(argv[first_argument_index - 1]);
  Arguments arguments{};
  for (int i = first_argument_index; i < argc; ++i)
    arguments.at(i - first_argument_index) = parse_argument(argv[i]);
  const pid_t original_pid = getpid();
  const int error =
      is_i386 ? invoke_i386_syscall(number, arguments) : invoke_native_syscall(number, arguments);
  if (getpid() != original_pid) return 0;  // This is the child of a clone syscall.
  puts(error == 0 ? "ok" : strerrorname_np(error));
  return error == 0 ? 0 : 1;
}
