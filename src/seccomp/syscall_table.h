// The syscalls that are trapped to the broker. Each maps to one generic operation, so that the same code
// handles `creat`, `open` and `openat` on every architecture.
#pragma once

#include <fcntl.h>

#include <array>
#include <cerrno>
#include <cstdint>

#include "protocol/ipc_kind.h"

namespace cordon::broker {

// Each comment lists the arguments. trap_conditions.h states when an operation is trapped, and
// continue_rules.h when the kernel may continue it.
enum class Operation {
  open,              // dir_fd, path, flags, mode
  open_how,          // dir_fd, path, struct open_how, struct size
  make_directory,    // dir_fd, path, mode
  make_node,         // dir_fd, path, mode, device
  make_symlink,      // dir_fd, path, target
  remove,            // dir_fd, path, flags
  rename,            // dir_fd, path, new dir_fd, new path, flags
  link,              // dir_fd, path, new dir_fd, new path, flags
  truncate,          // dir_fd, path, flags, length, upper 32 bits of length on i386
  set_mode,          // dir_fd, path, flags, mode
  set_owner,         // dir_fd, path, flags, UID, GID
  set_times,         // dir_fd, path, flags, times, TimeFormat
  set_attribute,     // dir_fd, path, flags, name, value, size, XATTR_ flags
  remove_attribute,  // dir_fd, path, flags, name
  check_access,      // dir_fd, path, flags, mode
  bind,              // socket, address, length
  connect,           // socket, address, length
  socket_call,       // i386's socket multiplexer: operation, argument array
  make_pair,         // type, output array for the two fds
  set_foreground,    // terminal, process group
  kill,              // PID, signal
  set_limit,         // PID
  close_staged_file,
  make_user_namespace,  // flags
  debug,
  make_socket,        // family, type, protocol
  listen,             // socket, backlog
  get_socket_name,    // socket, address, pointer to length
  set_scheduling,     // task ID
  set_priority,       // task ID, if the syscall targets a single task
  signal_task,        // task ID
  set_signal_owner,   // PID or process group
  set_process_group,  // PID, process group
  get_ipc,            // IpcKind, key, size, flags
  use_ipc,            // IpcKind, id
  control_ipc,        // IpcKind, id, command
};

// For ptrace mode: the filter's SECCOMP_RET_DATA value, and a sixth syscall argument that the tracer answers
// with `kProbeError`.
inline constexpr int kTrapMarker = 0xc0d0;
inline constexpr uint64_t kProbeArgument = 0x636f72646f6e3f3f;
inline constexpr int kProbeError = EHWPOISON;

enum class TimeFormat { seconds, microseconds, nanoseconds, nanoseconds_64 };

// Replaces the AT_ flags: the dir_fd argument is the file itself, as in fchmod.
inline constexpr int64_t kByDescriptor = int64_t{1} << 40;
// truncate64 passes its length as two 32-bit halves.
inline constexpr int64_t kSplitLength = int64_t{1} << 41;

// A staged file gets this fd number if it is free, so that the filter can trap close for that fd only.
inline constexpr int kStagedFileFd = 1021;

// Either the index of a syscall argument, or a constant.
struct Argument {
  int index = -1;
  int64_t constant = 0;
};

struct TrappedSyscall {
  const char* name;
  Operation operation;
  std::array<Argument, 7> arguments;
};

namespace syscall_table {
using enum Operation;
constexpr Argument fixed(auto value) {
  return {-1, static_cast<int64_t>(value)};
}
inline constexpr Argument a0{0}, a1{1}, a2{2}, a3{3}, a4{4}, none{};
inline constexpr Argument cwd = fixed(AT_FDCWD), no_follow = fixed(AT_SYMLINK_NOFOLLOW),
                          by_fd = fixed(kByDescriptor);
inline constexpr Argument memory = fixed(IpcKind::memory), semaphores = fixed(IpcKind::semaphores),
                          queue = fixed(IpcKind::queue);

// clang-format off
inline constexpr auto kSyscalls = std::to_array<TrappedSyscall>({
    {"open",               open,                 {cwd, a0, a1, a2}},
    {"openat",             open,                 {a0, a1, a2, a3}},
    {"creat",              open,                 {cwd, a0, fixed(O_CREAT | O_WRONLY | O_TRUNC), a1}},
    {"openat2",            open_how,             {a0, a1, a2, a3}},
    {"mkdir",              make_directory,       {cwd, a0, a1}},
    {"mkdirat",            make_directory,       {a0, a1, a2}},
    {"mknod",              make_node,            {cwd, a0, a1, a2}},
    {"mknodat",            make_node,            {a0, a1, a2, a3}},
    {"symlink",            make_symlink,         {cwd, a1, a0}},
    {"symlinkat",          make_symlink,         {a1, a2, a0}},
    {"unlink",             remove,               {cwd, a0}},
    {"rmdir",              remove,               {cwd, a0, fixed(AT_REMOVEDIR)}},
    {"unlinkat",           remove,               {a0, a1, a2}},
    {"rename",             rename,               {cwd, a0, cwd, a1}},
    {"renameat",           rename,               {a0, a1, a2, a3}},
    {"renameat2",          rename,               {a0, a1, a2, a3, a4}},
    {"link",               link,                 {cwd, a0, cwd, a1}},
    {"linkat",             link,                 {a0, a1, a2, a3, a4}},
    {"truncate",           truncate,             {cwd, a0, none, a1}},
    {"truncate64",         truncate,             {cwd, a0, fixed(kSplitLength), a1, a2}},
    {"chmod",              set_mode,             {cwd, a0, none, a1}},
    {"fchmod",             set_mode,             {a0, none, by_fd, a1}},
    {"fchmodat",           set_mode,             {a0, a1, none, a2}},
    {"fchmodat2",          set_mode,             {a0, a1, a3, a2}},
    {"chown",              set_owner,            {cwd, a0, none, a1, a2}},
    {"chown32",            set_owner,            {cwd, a0, none, a1, a2}},
    {"lchown",             set_owner,            {cwd, a0, no_follow, a1, a2}},
    {"lchown32",           set_owner,            {cwd, a0, no_follow, a1, a2}},
    {"fchown",             set_owner,            {a0, none, by_fd, a1, a2}},
    {"fchown32",           set_owner,            {a0, none, by_fd, a1, a2}},
    {"fchownat",           set_owner,            {a0, a1, a4, a2, a3}},
    {"utime",              set_times,            {cwd, a0, none, a1, fixed(TimeFormat::seconds)}},
    {"utimes",             set_times,            {cwd, a0, none, a1, fixed(TimeFormat::microseconds)}},
    {"futimesat",          set_times,            {a0, a1, none, a2, fixed(TimeFormat::microseconds)}},
    {"utimensat",          set_times,            {a0, a1, a3, a2, fixed(TimeFormat::nanoseconds)}},
    {"utimensat_time64",   set_times,            {a0, a1, a3, a2, fixed(TimeFormat::nanoseconds_64)}},
    {"setxattr",           set_attribute,        {cwd, a0, none, a1, a2, a3, a4}},
    {"lsetxattr",          set_attribute,        {cwd, a0, no_follow, a1, a2, a3, a4}},
    {"fsetxattr",          set_attribute,        {a0, none, by_fd, a1, a2, a3, a4}},
    {"removexattr",        remove_attribute,     {cwd, a0, none, a1}},
    {"lremovexattr",       remove_attribute,     {cwd, a0, no_follow, a1}},
    {"fremovexattr",       remove_attribute,     {a0, none, by_fd, a1}},
    {"access",             check_access,         {cwd, a0, none, a1}},
    {"faccessat",          check_access,         {a0, a1, none, a2}},
    {"faccessat2",         check_access,         {a0, a1, a3, a2}},
    {"close",              close_staged_file,    {}},
    {"bind",               bind,                 {a0, a1, a2}},
    {"connect",            connect,              {a0, a1, a2}},
    {"socketcall",         socket_call,          {a0, a1}},
    {"socketpair",         make_pair,            {a1, a3}},
    {"ioctl",              set_foreground,       {a0, a2}},
    {"kill",               kill,                 {a0, a1}},
    {"prlimit64",          set_limit,            {a0}},
    {"clone",              make_user_namespace,  {a0}},
    {"unshare",            make_user_namespace,  {}},
    {"ptrace",             debug,                {}},

    {"socket",             make_socket,          {a0, a1, a2}},
    {"listen",             listen,               {a0, a1}},
    {"getsockname",        get_socket_name,      {a0, a1, a2}},
    {"sched_setaffinity",  set_scheduling,       {a0}},
    {"sched_setattr",      set_scheduling,       {a0}},
    {"sched_setparam",     set_scheduling,       {a0}},
    {"sched_setscheduler", set_scheduling,       {a0}},
    {"setpriority",        set_priority,         {a1}},
    {"ioprio_set",         set_priority,         {a1}},
    {"tkill",              signal_task,          {a0}},
    {"tgkill",             signal_task,          {a0}},
    {"rt_sigqueueinfo",    signal_task,          {a0}},
    {"rt_tgsigqueueinfo",  signal_task,          {a0}},
    {"fcntl",              set_signal_owner,     {a2}},
    {"fcntl64",            set_signal_owner,     {a2}},
    {"setpgid",            set_process_group,    {a0, a1}},
    {"shmget",             get_ipc,              {memory, a0, a1, a2}},
    {"semget",             get_ipc,              {semaphores, a0, a1, a2}},
    {"msgget",             get_ipc,              {queue, a0, none, a1}},
    {"shmat",              use_ipc,              {memory, a0}},
    {"semop",              use_ipc,              {semaphores, a0}},
    {"semtimedop",         use_ipc,              {semaphores, a0}},
    {"semtimedop_time64",  use_ipc,              {semaphores, a0}},
    {"msgsnd",             use_ipc,              {queue, a0}},
    {"msgrcv",             use_ipc,              {queue, a0}},
    {"shmctl",             control_ipc,          {memory, a0, a1}},
    {"semctl",             control_ipc,          {semaphores, a0, a2}},
    {"msgctl",             control_ipc,          {queue, a0, a1}},
});
// clang-format on
}  // namespace syscall_table

inline constexpr auto& kTrappedSyscalls = syscall_table::kSyscalls;

}  // namespace cordon::broker
