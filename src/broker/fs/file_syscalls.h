// Handlers for trapped filesystem syscalls. Each handler performs or denies the syscall, as its source file
// describes.
#pragma once

#include "broker/fs/syscall_context.h"

namespace cordon::broker {

Reply handle_open(const SyscallContext& context, const Syscall& call);
Reply handle_openat2(const SyscallContext& context, const Syscall& call);

Reply handle_create(const SyscallContext& context, const Syscall& call);  // mkdir, mknod or symlink.
Reply handle_remove(const SyscallContext& context, const Syscall& call);

Reply handle_rename(const SyscallContext& context, const Syscall& call);
Reply handle_link(const SyscallContext& context, const Syscall& call);

Reply handle_attribute_change(const SyscallContext& context, const Syscall& call);  // Includes truncate.

// access, faccessat or faccessat2 with W_OK. `can_connect` answers for a socket file.
Reply handle_access(const SyscallContext& context, const Syscall& call,
                    const std::function<bool(const ResolvedPath&)>& can_connect);

}  // namespace cordon::broker
