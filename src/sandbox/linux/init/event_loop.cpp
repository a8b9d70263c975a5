#include "sandbox/linux/init/event_loop.h"

#include <chrono>

#include "base/poller.h"
#include "sandbox/linux/child_signal_fd.h"
#include "sandbox/linux/init/broker_requests.h"
#include "sandbox/linux/init/cleanup.h"

namespace cordon {
namespace {

constexpr std::chrono::milliseconds kRefreshInterval{1000};

// Returns false if the supervisor has closed its channel.
bool handle_supervisor_request(InitState& init) {
  const auto handle_flush = [&](const message::FlushRequest& flush) {
    flush_broker(init, flush.running);
    clean_up_commands(init, flush.running);
    return init.handles.supervisor.send(message::FlushReply{});
  };
  const auto handle_refresh = [&](const message::RefreshRequest& request) {
    return init.handles.supervisor.send(init.view.prepare_command(request));
  };
  const auto handle_signal = [&](const message::SignalRequest& request) {
    init.children.signal_command(request.signal_number);
    return true;
  };
  const std::optional<message::ToSandbox> received = init.handles.supervisor.receive();
  return received && dispatch_message(*received, handle_flush, handle_refresh, handle_signal);
}

}  // namespace

void run_init_event_loop(InitState& init) {
  const ChildSignalFd child_signals;
  auto refresh_time = std::chrono::steady_clock::now() + kRefreshInterval;
  for (init.children.reap(); !init.children.command_status(); init.children.reap()) {
    bool has_supervisor = true;
    Poller poller;
    poller.watch_readable(child_signals.fd(), [&] { child_signals.clear(); });
    poller.watch_readable(init.broker.fd(), [&] { handle_pending_broker_request(init); });
    poller.watch_readable(init.handles.supervisor.fd(),
                          [&] { has_supervisor = handle_supervisor_request(init); });
    poller.wait_and_dispatch(kRefreshInterval.count());
    if (!has_supervisor) return;
    // By the clock, since a command that keeps orphaning processes would never let the wait time out.
    if (std::chrono::steady_clock::now() < refresh_time) continue;
    init.view.follow_host();
    refresh_time = std::chrono::steady_clock::now() + kRefreshInterval;
  }
  flush_broker(init, {});
}

}  // namespace cordon
