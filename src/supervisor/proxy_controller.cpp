#include "supervisor/proxy_controller.h"

#include <sys/wait.h>

#include <cstring>

#include "base/error.h"
#include "base/format.h"

namespace cordon {
namespace {

// Longer than the proxy's own timeout for forwarding the command's remaining data.
constexpr int kProxyExitTimeoutMilliseconds = 35'000;

}  // namespace

void ProxyController::watch(Poller& poller) {
  if (state_ == State::waiting_for_connection) {
    sockets_.watch(poller, [this] {
      if (state_ == State::waiting_for_connection) start_process();
    });
  }
  if (!process_) return;
  poller.watch_readable(process_->channel().fd(), [this] {
    if (process_ && process_->channel().is_ready()) receive_message();
  });
}

void ProxyController::start_process() {
  try {
    const Fd setup_file = callbacks_.create_setup_file();
    if (auto deferred =
            deferred_source_ != nullptr ? deferred_source_->start_deferred_process() : std::nullopt)
      process_.emplace(std::move(*deferred));
    if (!process_) process_.emplace("cordon-proxy");
    sockets_.send_to_proxy(process_->channel(), setup_file);
    state_ = State::running;
  } catch (const Error& error) {
    terminate_process(error.what());
  }
}

void ProxyController::send(const proxy_control::ToProxy& message) const {
  if (state_ == State::running || state_ == State::finishing) process_->channel().send(message);
}

// A proxy that kept the old rules would connect to hosts that the new rules deny. A thrown `Error` terminates
// the command.
void ProxyController::replace_rules() {
  if (state_ != State::running) return;
  const Fd setup_file = callbacks_.create_setup_file();
  if (process_->channel().send(proxy_control::ReplaceRules{attach_fd(setup_file)})) return;
  // A restart depends on the messages that the proxy has already sent.
  process_->terminate();
  while (state_ == State::running) receive_message();
}

void ProxyController::receive_message() {
  std::optional<proxy_control::ToSupervisor> message;
  try {
    message = process_->channel().receive();
  } catch (const Error& error) {
    return terminate_process(format_text("the proxy was terminated ({})", error.what()));
  }
  if (!message) return reap_process();
  if (!callbacks_.handle_message(*message))
    terminate_process("the proxy was terminated (unexpected IPC message)");
}

void ProxyController::reap_process() {
  const int status = process_->terminate();
  if (WIFSIGNALED(status))
    return handle_death(format_text("the proxy died ({})", strsignal(WTERMSIG(status))));
  if (WEXITSTATUS(status) != 0 || state_ != State::finishing)
    return handle_death(format_text("the proxy died (status {})", WEXITSTATUS(status)));
  process_.reset();
  state_ = State::ended;
}

void ProxyController::handle_death(const std::string& cause) {
  if (state_ == State::finishing || !can_restart_) return terminate_process(cause);
  if (!restart_limiter_.try_count_restart())
    return terminate_process(format_text("{} after {} restarts within {} s", cause,
                                         RestartLimiter::kMaxRestarts, RestartLimiter::kInterval.count()));
  process_.reset();
  state_ = State::waiting_for_connection;
  sockets_.abort_broker_requests();
  callbacks_.on_restart(cause);
}

void ProxyController::terminate_process(const std::string& cause) {
  process_.reset();
  sockets_.close();
  state_ = State::ended;
  callbacks_.on_failure(cause);
}

void ProxyController::finish() {
  if (state_ != State::running) return;
  state_ = State::finishing;
  send(proxy_control::Finish{});
  while (state_ == State::finishing) {
    Poller poller;
    poller.watch_readable(process_->channel().fd(), [this] { receive_message(); });
    if (!poller.wait_and_dispatch(kProxyExitTimeoutMilliseconds)) reap_process();
  }
}

}  // namespace cordon
