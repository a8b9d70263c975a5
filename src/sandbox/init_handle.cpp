#include "sandbox/init_handle.h"

#include <sys/wait.h>
#include <unistd.h>

namespace cordon {

ChannelToSupervisor InitHandle::open_channel() {
  auto [supervisor_end, init_end] = ChannelToSandbox::make_pair();
  channel_ = std::move(supervisor_end);
  return std::move(init_end);
}

message::ToSupervisor InitHandle::receive_message() {
  std::optional<message::ToSupervisor> received = channel_.receive();
  if (!received) fail("the sandbox was killed");
  if (const auto* failure = std::get_if<message::Failure>(&*received)) message::throw_failure(*failure);
  has_sandbox_ended_ |= std::holds_alternative<message::SandboxEnded>(*received);
  return std::move(*received);
}

message::SandboxStarted InitHandle::receive_started() {
  message::ToSupervisor received = receive_message();
  auto* started = std::get_if<message::SandboxStarted>(&received);
  if (started == nullptr) message::fail_out_of_sequence(received.index());
  return std::move(*started);
}

void InitHandle::shut_down() {
  channel_.close();
  if (const pid_t pid = std::exchange(pid_, -1); pid > 0) TEMP_FAILURE_RETRY(waitpid(pid, nullptr, 0));
}

}  // namespace cordon
