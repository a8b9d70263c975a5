// The kinds of System V IPC object, as the syscall table and the broker's messages to init name them.
#pragma once

namespace cordon {

enum class IpcKind { memory, semaphores, queue };
constexpr IpcKind get_last_enumerator(IpcKind) {
  return IpcKind::queue;
}

}  // namespace cordon
