#include "broker/emulation/ipc_syscalls.h"

#include <sys/msg.h>
#include <sys/sem.h>
#include <sys/shm.h>

#include <algorithm>

namespace cordon::broker {
namespace {

constexpr int kIpc64Flag = 0x100;  // IPC_64, which i386 adds to a command.

// The other commands take an index into the host's table instead of an ID.
bool is_single_object_command(IpcKind kind, int command) {
  if (command == IPC_SET || command == IPC_STAT) return true;
  if (kind == IpcKind::memory) return command == SHM_LOCK || command == SHM_UNLOCK;
  return kind == IpcKind::semaphores && command >= GETPID && command <= SETALL;
}

// A shared memory segment marked for removal can still be attached while any process has it attached, and X
// clients rely on that.
bool is_pending_destruction(int id) {
  shmid_ds status{};
  return shmctl(id, IPC_STAT, &status) == 0 && status.shm_cpid == getpid() &&
         (status.shm_perm.mode & SHM_DEST) != 0;
}

}  // namespace

ErrnoOr<void> remove_ipc_object(IpcKind kind, int id) {
  if (kind == IpcKind::memory) return to_errno_or(shmctl(id, IPC_RMID, nullptr));
  return to_errno_or(kind == IpcKind::semaphores ? semctl(id, 0, IPC_RMID) : msgctl(id, IPC_RMID, nullptr));
}

Reply IpcSyscallHandler::handle_syscall(const Syscall& call) {
  const auto kind = static_cast<IpcKind>(call.arguments[0]);
  if (call.operation == Operation::get_ipc) return handle_get(call, kind);
  const Object object{kind, call.get_int_argument(1)};
  if (!keys_.contains(object) && !(kind == IpcKind::memory && is_pending_destruction(object.second)))
    return Errno(EINVAL);
  return call.operation == Operation::control_ipc ? handle_control(call, object) : Reply::proceed();
}

Reply IpcSyscallHandler::handle_get(const Syscall& call, IpcKind kind) {
  const key_t key = call.get_int_argument(1);
  const int flags = call.get_int_argument(3);
  if (key != IPC_PRIVATE) {
    const auto existing = std::ranges::find_if(
        keys_, [&](const auto& entry) { return entry.first.first == kind && entry.second == key; });
    const bool is_exclusive = (flags & (IPC_CREAT | IPC_EXCL)) == (IPC_CREAT | IPC_EXCL);
    if (existing != keys_.end()) return is_exclusive ? Errno(EEXIST) : Reply::success(existing->first.second);
    if ((flags & IPC_CREAT) == 0) return Errno(ENOENT);
  }
  const int private_flags = flags & ~0077;
  const int id = kind == IpcKind::memory       ? shmget(IPC_PRIVATE, call.arguments[2], private_flags)
                 : kind == IpcKind::semaphores ? semget(IPC_PRIVATE, call.get_int_argument(2), private_flags)
                                               : msgget(IPC_PRIVATE, private_flags);
  if (id < 0) return Errno(errno);
  keys_[{kind, id}] = key;
  init_.send(message::IpcObjectCreated{kind, id});
  return Reply::success(id);
}

Reply IpcSyscallHandler::handle_control(const Syscall& call, const Object& object) {
  const auto [kind, id] = object;
  const int command = call.get_int_argument(2) & ~kIpc64Flag;
  if (command != IPC_RMID) return is_single_object_command(kind, command) ? Reply::proceed() : Errno(EINVAL);
  // The host may reuse this ID.
  keys_.erase(object);
  init_.send(message::IpcObjectRemoved{kind, id});
  return remove_ipc_object(kind, id);
}

}  // namespace cordon::broker
