#include "sandbox/linux/init/ipc_objects.h"

#include "broker/emulation/ipc_syscalls.h"

namespace cordon {

void IpcObjects::remove_all() {
  for (const auto& [kind, id] : std::exchange(objects_, {}))
    std::ignore = broker::remove_ipc_object(kind, id);
}

}  // namespace cordon
