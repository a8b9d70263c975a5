// Sanitizer options and wrappers that are linked into every program of a sanitized build.
#include <sched.h>
#include <seccomp.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cstddef>
#include <cstring>
#include <initializer_list>

namespace {

[[maybe_unused]] constexpr ptrdiff_t kStackSize = 8 << 20;  // Must match src/base/linux/clone_stack.h.

// The top addresses of the stacks most recently passed to clone. The sanitizers track only thread stacks.
std::array<char*, 16> stack_tops;
std::atomic<size_t> clone_count;

}  // namespace

// The sanitizers and the linker define these names.
#ifdef __clang__
#pragma clang diagnostic ignored "-Wreserved-identifier"
#endif
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" {

// Leak detection needs ptrace, which the helpers' seccomp filters deny. Use-after-return detection keeps
// per-thread state, and some of cordon's processes share one thread's TLS.
const char* __asan_default_options() {
  return "detect_leaks=0:detect_stack_use_after_return=0:abort_on_error=1";
}

const char* __ubsan_default_options() {
  return "print_stacktrace=1:abort_on_error=1";
}

const char* __tsan_default_options() {
  return "halt_on_error=1:abort_on_error=1:die_after_fork=0:atexit_sleep_ms=0";
}

int __real_seccomp_load(scmp_filter_ctx filter);

// The helpers' seccomp filters must allow the sanitizers to start a thread, write a report and abort.
// UBSan also creates a non-blocking pipe, with pipe2 and fcntl, to check each dynamic type at its first use.
int __wrap_seccomp_load(scmp_filter_ctx filter) {
  for (const char* name :
       {"sigaltstack", "sched_getaffinity", "sched_yield", "prlimit64", "prctl", "nanosleep", "gettid",
        "mprotect", "pipe2", "fcntl", "readlink", "rt_sigprocmask", "getpid", "tgkill"})
    seccomp_rule_add(filter, SCMP_ACT_ALLOW, seccomp_syscall_resolve_name(name), 0);
  return __real_seccomp_load(filter);
}

int __real_setrlimit(int resource, const rlimit* limit);

// Shadow memory counts against the RLIMIT_DATA that the git object reader sets for itself. The sanitizers
// also call setrlimit before they are initialized, so this wrapper is not instrumented.
[[gnu::no_sanitize("address", "thread", "undefined")]] int __wrap_setrlimit(int resource,
                                                                            const rlimit* limit) {
  if (resource == RLIMIT_DATA && strcmp(program_invocation_short_name, "cordon-history") == 0) return 0;
  return __real_setrlimit(resource, limit);
}

int __clone(int (*body)(void*), void* stack, int flags, void* argument, ...);

// ThreadSanitizer's interceptor treats every clone as a fork, and would reset the memory that the child
// shares.
int __wrap_clone(int (*body)(void*), void* stack, int flags, void* argument, void* parent_tid, void* tls,
                 void* child_tid) {
  stack_tops[clone_count++ % stack_tops.size()] = static_cast<char*>(stack);
  const int child = __clone(body, stack, flags, argument, parent_tid, tls, child_tid);
#ifdef __SANITIZE_THREAD__
  // Parent and child share one thread's sanitizer state, so they must not run concurrently. The delay lets
  // the child block waiting for its parent.
  const timespec turn{0, 50'000'000};
  if (child > 0 && (flags & CLONE_VFORK) == 0) syscall(SYS_nanosleep, &turn, nullptr);
#endif
  return child;
}

#ifdef __SANITIZE_ADDRESS__
void __real___asan_handle_no_return();
void __asan_unpoison_memory_region(const volatile void* start, size_t size);
[[noreturn]] void __real___cxa_throw(void* error, void* type, void (*destroy)(void*));

// Unpoisons the stack frames that a throw unwinds, including those on a clone stack.
[[gnu::no_sanitize_address]] void __wrap___asan_handle_no_return() {
  char* frame = static_cast<char*>(__builtin_frame_address(0));
  for (char* top : stack_tops) {
    if (top > frame && top - frame < kStackSize) return __asan_unpoison_memory_region(frame, top - frame);
  }
  __real___asan_handle_no_return();
}

void __wrap___cxa_throw(void* error, void* type, void (*destroy)(void*)) {
  __real___cxa_throw(error, type, destroy);  // The compiler has already called the wrapper above.
}
#endif
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
