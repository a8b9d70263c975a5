#include "sandbox/command_spawner.h"

#include <poll.h>

#include "base/files.h"
#include "base/format.h"
#include "sandbox/preflight_checks.h"

namespace cordon {

Job CommandSpawner::spawn_command(Program program, const std::array<int, 3>& streams,
                                  const std::vector<PassedFd>& passed_fds, int control_group) const {
  for (const int fd : streams) check_inherited_fd(fd, "a standard stream");
  for (const PassedFd& passed : passed_fds)
    check_inherited_fd(passed.file.get(), format_text("/dev/fd/{}", passed.number));
  program.environment = build_command_environment(policy_, std::move(program.environment), sandbox_.variables,
                                                  sandbox_.git_excludes);
  const Fd file = create_memory_file(program.encode());
  auto [supervisor_end, subreaper_end] = ChannelToSubreaper::make_pair();
  message::SpawnRequest request{attach_fd(streams[0]), attach_fd(streams[1]), attach_fd(streams[2]),
                                attach_fd(file), attach_fd(subreaper_end.fd())};
  request.passed_fds = passed_fds;
  if (control_group >= 0) request.control_groups.push_back(attach_fd(control_group));
  if (!sandbox_.start.send(std::move(request))) fail_errno("pass the command to the sandbox");
  return Job(std::move(supervisor_end));
}

std::optional<int> Job::receive_status() {
  const std::optional<message::FromSubreaper> received = channel_.receive();
  if (!received) fail("the command's subreaper process in the sandbox was killed");
  std::optional<int> status;
  dispatch_message(
      *received, [](const message::Failure& failure) { throw Error(failure.text); },
      [&](const message::SubreaperStarted& started) { subreaper_pid_ = started.pid; },
      [&](const message::CommandEnded& ended) {
        status = ended.wait_status;
        has_remaining_processes_ = ended.has_remaining_processes;
      });
  return status;
}

void Job::wait_for_subreaper() {
  constexpr int kStartTimeoutMilliseconds = 10'000;
  if (subreaper_pid_ != 0) return;
  pollfd poll_fd{channel_.fd(), POLLIN, 0};
  if (TEMP_FAILURE_RETRY(poll(&poll_fd, 1, kStartTimeoutMilliseconds)) <= 0)
    fail("the sandbox did not start the command within {} s", kStartTimeoutMilliseconds / 1000);
  receive_status();
}

void Job::send_signal(int signal_number) const {
  channel_.send(message::SignalRequest{signal_number});
}

}  // namespace cordon
