// Without an IPC namespace, System V objects are shared with the host. The broker creates each requested
// object with IPC_PRIVATE, tracks its key locally, and allows syscalls only on IDs that it created.
#pragma once

#include <map>

#include "broker/transport/syscall.h"
#include "protocol/init.h"

namespace cordon::broker {

ErrnoOr<void> remove_ipc_object(IpcKind kind, int id);

class IpcSyscallHandler {
 public:
  // Each object is reported to `init`, which removes the remaining objects at exit.
  explicit IpcSyscallHandler(const ChannelToInit& init) : init_(init) {}

  Reply handle_syscall(const Syscall& call);

 private:
  using Object = std::pair<IpcKind, int>;  // The kind and the ID.

  Reply handle_get(const Syscall& call, IpcKind kind);
  Reply handle_control(const Syscall& call, const Object& object);

  const ChannelToInit& init_;
  std::map<Object, key_t> keys_;
};

}  // namespace cordon::broker
