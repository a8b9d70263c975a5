// A build-time generator that writes the seccomp filter variants and the trapped syscall numbers as C++.
#include <linux/btrfs.h>
#include <linux/fs.h>
#include <linux/fscrypt.h>
#include <linux/fsverity.h>
#include <linux/net.h>
#include <linux/seccomp.h>
#include <linux/userfaultfd.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include <cstring>
#include <memory>
#include <vector>

#include "base/error.h"
#include "base/files.h"
#include "base/format.h"
#include "seccomp/compiled_filter.h"
#include "seccomp/compiler/trap_rules.h"
#include "seccomp/compiler/without_namespaces.h"
#include "seccomp/sandbox_probe.h"
#include "seccomp/trap_conditions.h"

namespace cordon {
namespace {

// A newer syscall may be a new way to modify a file, as setxattrat is, so it fails with ENOSYS.
constexpr uint32_t kLastKnownSyscall = 456;
constexpr uint32_t kMseal = 462;
constexpr uint32_t kI386Socketcall = 102;
constexpr uint32_t kI386Ipc = 117;

void deny_kernel_interfaces(FilterBuilder& filter) {
  // ENOSYS makes programs fall back to older interfaces. clone3's flags are in memory, which a filter cannot
  // read.
  filter.deny(ENOSYS,
              "io_uring_setup io_uring_enter io_uring_register clone3 add_key request_key keyctl uselib");
  filter.deny(EPERM, "bpf open_by_handle_at mount umount umount2 pivot_root");
  filter.deny(EPERM, "open_tree move_mount fsopen fsconfig fsmount fspick mount_setattr");
  // An unresolved page fault would block the broker while it reads a caller's arguments.
  filter.deny(EPERM, "userfaultfd");
  filter.deny(EPERM, "ioctl", {match_int(1, USERFAULTFD_IOC_NEW)});
  // The broker would block on the lease in open, and stall the other sandboxes.
  filter.deny(EAGAIN, "fcntl fcntl64", {match_int(1, F_SETLEASE)});
  // A newer listener would receive the notifications instead of the broker.
  constexpr uint64_t kListener = SECCOMP_FILTER_FLAG_NEW_LISTENER;
  filter.deny(EBUSY, "seccomp", {match_bits(1, kListener, kListener)});
}

void deny_host_access(FilterBuilder& filter, unsigned variant) {
  for (const uint64_t request : {TIOCSTI, TIOCLINUX, TIOCSETD})
    filter.deny(EPERM, "ioctl", {match_int(1, request)});
  // These ioctls modify a file, or create a directory entry, through a read-only fd.
  for (const uint64_t request : std::initializer_list<uint64_t>{
           FS_IOC_SETFLAGS, FS_IOC32_SETFLAGS, FS_IOC_FSSETXATTR, FS_IOC_ENABLE_VERITY,
           FS_IOC_SET_ENCRYPTION_POLICY, BTRFS_IOC_SNAP_CREATE, BTRFS_IOC_SNAP_CREATE_V2,
           BTRFS_IOC_SUBVOL_CREATE, BTRFS_IOC_SUBVOL_CREATE_V2, BTRFS_IOC_SNAP_DESTROY,
           BTRFS_IOC_SNAP_DESTROY_V2, BTRFS_IOC_SUBVOL_SETFLAGS}) {
    filter.deny(EOPNOTSUPP, "ioctl", {match_int(1, request)});
  }
  if (has_variant_flags(variant, kWithoutNamespaces)) return deny_without_namespaces(filter, variant);
  // The command may share a process group with cordon's caller.
  constexpr int kIoPriorityOfGroup = 2;
  filter.deny(EPERM, "setpriority", {match_int(0, PRIO_PGRP), match_int(1, 0)});
  filter.deny(EPERM, "ioprio_set", {match_int(0, kIoPriorityOfGroup), match_int(1, 0)});

  // Higher-numbered families include vsock, which no network namespace isolates.
  filter.deny(EAFNOSUPPORT, "socket", {{0, SCMP_CMP_GT, AF_NETLINK, 0}});
}

// Hand-written BPF for what libseccomp cannot express: a range of syscall numbers, including x32's, and
// socketcall as a syscall in its own right.
std::vector<sock_filter> build_prologue(unsigned variant) {
  const auto load = [](size_t offset) {
    return sock_filter BPF_STMT(BPF_LD | BPF_W | BPF_ABS, static_cast<uint32_t>(offset));
  };
  const auto return_action = [](uint32_t action) { return sock_filter BPF_STMT(BPF_RET | BPF_K, action); };
  const auto skip_unless = [](uint16_t comparison, uint32_t value, uint8_t count) {
    return sock_filter{static_cast<uint16_t>(BPF_JMP | BPF_K | comparison), 0, count, value};
  };
  std::vector<sock_filter> code{load(offsetof(seccomp_data, nr)), skip_unless(BPF_JGT, kLastKnownSyscall, 3),
                                skip_unless(BPF_JEQ, kMseal, 1), return_action(SCMP_ACT_ALLOW),
                                return_action(SCMP_ACT_ERRNO(ENOSYS))};
  if (!broker::is_trapped(broker::Operation::socket_call, variant)) {
    // socketcall and ipc pass their arguments in memory. Each of their operations is also a separate syscall.
    for (const uint32_t number : {kI386Socketcall, kI386Ipc}) {
      code.insert(code.end(), {load(offsetof(seccomp_data, nr)), skip_unless(BPF_JEQ, number, 3),
                               load(offsetof(seccomp_data, arch)), skip_unless(BPF_JEQ, SCMP_ARCH_X86, 1),
                               return_action(SCMP_ACT_ERRNO(ENOSYS))});
    }
    return code;
  }
  code.insert(
      code.end(),
      {skip_unless(BPF_JEQ, kI386Socketcall, 8), load(offsetof(seccomp_data, arch)),
       skip_unless(BPF_JEQ, SCMP_ARCH_X86, 6), load(offsetof(seccomp_data, args)),
       skip_unless(BPF_JEQ, SYS_SOCKETPAIR, 1),
       return_action((variant & kEmulateLandlockScope) != 0 ? SCMP_ACT_ERRNO(EACCES) : SCMP_ACT_ALLOW),
       skip_unless(BPF_JGT, SYS_CONNECT, 1), return_action(SCMP_ACT_ALLOW), return_action(SCMP_ACT_NOTIFY)});
  return code;
}

std::string generate_variant_code(unsigned variant) {
  FilterBuilder filter;
  add_trap_rules(filter, variant);
  deny_kernel_interfaces(filter);
  deny_host_access(filter, variant);
  restrict_unix_datagrams(filter, variant);
  filter.deny(kSandboxProbeError, "prctl", {match_int(0, kSandboxProbeOption)});
  std::string code = format_text("case {}: {{\nstatic constexpr sock_filter kProgram[] = {{\n", variant);
  for (const std::vector<sock_filter>& part : {build_prologue(variant), filter.export_program()}) {
    for (sock_filter instruction : part) {
      // libseccomp cannot attach data to SCMP_ACT_TRAP.
      if (instruction.code == (BPF_RET | BPF_K) && instruction.k == SCMP_ACT_TRAP)
        instruction.k |= broker::kTrapMarker;
      code += format_text("{{{}, {}, {}, {}}},\n", instruction.code, instruction.jt, instruction.jf,
                          instruction.k);
    }
  }
  return code + "};\nreturn kProgram;\n}\n";
}

std::string generate_index_code(uint32_t architecture) {
  std::string code = format_text("if (architecture == {}) switch (number) {{\n", architecture);
  for (int number = 0; number <= static_cast<int>(kLastKnownSyscall); ++number) {
    const std::unique_ptr<char, void (*)(void*)> name(seccomp_syscall_resolve_num_arch(architecture, number),
                                                      free);
    for (size_t index = 0; name && index < broker::kTrappedSyscalls.size(); ++index) {
      if (strcmp(name.get(), broker::kTrappedSyscalls[index].name) == 0)
        code += format_text("case {}: return {};\n", number, index);
    }
  }
  return code + "}\n";
}

std::string generate_source() {
  std::string code = "#include \"seccomp/compiled_filter.h\"\n";
  code +=
      "std::span<const sock_filter> cordon::get_compiled_filter(unsigned variant) {\nswitch (variant) {\n";
  for (unsigned variant = 0; variant < kFilterVariantCount; ++variant) code += generate_variant_code(variant);
  code += generate_variant_code(kWithoutNamespaces) + generate_variant_code(kWithoutSignalScope);
  code += "}\nreturn {};\n}\nint cordon::find_trapped_syscall_index(uint32_t architecture, int number) {\n";
  for (const uint32_t architecture : list_architectures()) code += generate_index_code(architecture);
  return code + "return -1;\n}\n";
}

}  // namespace
}  // namespace cordon

int main(int argc, char** argv) {
  try {
    if (argc != 2) cordon::fail("usage: compile_filter OUTPUT");
    cordon::replace_file(argv[1], cordon::generate_source(), 0644);
    return 0;
  } catch (const std::exception& error) {
    cordon::print_error(error.what());
    return 1;
  }
}
