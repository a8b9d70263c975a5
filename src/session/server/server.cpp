#include "session/server/server.h"

#include <algorithm>
#include <cstdlib>

#include "base/error.h"
#include "base/files.h"
#include "base/format.h"
#include "base/installation.h"
#include "base/poller.h"
#include "base/spawn.h"
#include "base/system.h"
#include "ipc/message_file.h"
#include "protocol/session.h"
#include "session/server/session_grants.h"
#include "session/server/shared_sandbox.h"
#include "session/session_socket.h"

namespace cordon {
namespace {

using session::ServerChannel;
using Clock = std::chrono::steady_clock;

constexpr std::chrono::seconds kDefaultIdleTimeout{3600};
constexpr std::chrono::seconds kFirstCommandTimeout{10};
constexpr const char* kChangedSettingsReason = "the settings have changed";

std::chrono::seconds get_idle_timeout() {
  const char* text = getenv("CORDON_SESSION_IDLE_SECONDS");
  const auto seconds = parse_number(text == nullptr ? "" : text);
  return seconds ? std::chrono::seconds(std::min<unsigned long>(*seconds, INT32_MAX / 1000))
                 : kDefaultIdleTimeout;
}

// Throws if the payload of `request` is malformed.
session::CommandPayload read_command_payload(const session::RunCommand& request) {
  // A read from a pipe or socket could block the server indefinitely.
  struct stat status{};
  check_syscall(fstat(request.payload_file.get(), &status), "stat the command's payload file");
  if (!S_ISREG(status.st_mode)) fail("the command's payload is not a regular file");
  auto payload = decode_from_file<session::CommandPayload>(request.payload_file,
                                                           "the command and its settings", kMaxProgramSize);
  if (payload.arguments.empty()) fail("the command has no arguments");
  return payload;
}

// Returns nullopt if `client` has disconnected or has sent a malformed request.
std::optional<session::Request> receive_session_request(const ServerChannel& client) {
  try {
    return client.receive();
  } catch (const Error& error) {
    client.send(session::CommandRejected{error.what(), false});
    return std::nullopt;
  }
}

class Server {
 public:
  Server(Fd listener, Fd liveness_fd)
      : listener_(std::move(listener)), liveness_fd_(std::move(liveness_fd)) {}
  void run_event_loop();

 private:
  bool poll_once();
  int get_remaining_idle_milliseconds() const;
  void accept_client();
  void handle_request(ServerChannel client);
  void run_command(ServerChannel client, const session::RunCommand& request);
  bool prepare_sandbox(const std::string& session_name, const session::CommandPayload& payload);
  void describe_session(const ServerChannel& client) const;
  void update_grants(const ServerChannel& client, const session::UpdateGrants& request);
  void release_address(ServerChannel client, std::string reason);

  // Declared first, so that these channels are closed after the sandbox is destroyed.
  std::vector<ServerChannel> shutdown_waiters_;
  Fd listener_;
  Fd liveness_fd_;
  size_t context_hash_ = session::compute_context_hash(get_cordon_path());
  std::string name_;
  SessionGrants grants_;
  std::optional<SharedSandbox> sandbox_;
  std::vector<ServerChannel> pending_clients_;
  Clock::time_point last_busy_time_ = Clock::now();
  bool is_shutting_down_ = false;
};

// Frees the address for a new server. Running commands keep this sandbox until they exit.
void Server::release_address(ServerChannel client, std::string reason) {
  client.send(session::SessionSuperseded{std::move(reason), grants_.grants()});
  listener_.reset();
  if (!sandbox_ || sandbox_->command_count() == 0) shutdown_waiters_.push_back(std::move(client));
}

// Builds the sandbox for the session's first command. For a later command, returns whether the existing
// sandbox matches.
bool Server::prepare_sandbox(const std::string& session_name, const session::CommandPayload& payload) {
  if (sandbox_)
    return session_name == name_ &&
           sandbox_->adopt_if_equivalent(payload.encoded_settings, payload.environment);
  name_ = session_name;
  sandbox_.emplace(payload.encoded_settings, payload.environment);
  return true;
}

void Server::run_command(ServerChannel client, const session::RunCommand& request) {
  session::CommandPayload payload{};
  try {
    grants_.add_grants(request.inherited_grants);
    if (request.context_hash != context_hash_)
      return release_address(std::move(client), kChangedSettingsReason);
    payload = read_command_payload(request);
    payload.encoded_settings = grants_.apply_to_settings(payload.encoded_settings);
    if (auto reason = sandbox_ ? sandbox_->find_restart_reason(payload.environment) : std::nullopt)
      return release_address(std::move(client), std::move(*reason));
    if (!prepare_sandbox(request.session_name, payload))
      return release_address(std::move(client), kChangedSettingsReason);
  } catch (const std::exception& error) {
    if (!sandbox_) is_shutting_down_ = true;
    client.send(
        session::CommandRejected{error.what(), dynamic_cast<const HostUnsupported*>(&error) != nullptr});
    return;
  }
  if (payload.command_line.empty()) payload.command_line = format_command_line(payload.arguments);
  sandbox_->start_command(std::move(client), request, std::move(payload.command_line),
                          {std::move(payload.arguments), std::move(payload.environment),
                           std::move(payload.working_directory), payload.umask});
}

void Server::describe_session(const ServerChannel& client) const {
  if (!sandbox_) return;
  const auto command_count = static_cast<long>(sandbox_->command_count());
  const auto idle = std::chrono::duration_cast<std::chrono::seconds>(Clock::now() - last_busy_time_);
  client.send(session::SessionInfo{name_, sandbox_->working_directory(), getpid(), command_count,
                                   command_count > 0 ? 0 : static_cast<long>(idle.count()),
                                   grants_.grants()});
}

void Server::update_grants(const ServerChannel& client, const session::UpdateGrants& request) {
  try {
    grants_.add_grants(request.added);
  } catch (const Error& error) {
    client.send(session::CommandRejected{error.what(), false});
    return;
  }
  grants_.remove_grants(request.removed);
  describe_session(client);
}

void Server::handle_request(ServerChannel client) {
  const std::optional<session::Request> request = receive_session_request(client);
  if (!request || !listener_ || is_shutting_down_) return;
  dispatch_message(
      *request, [&](const session::RunCommand& command) { run_command(std::move(client), command); },
      [&](const session::DescribeSession&) { describe_session(client); },
      [&](const session::UpdateGrants& update) { update_grants(client, update); },
      [&](const session::ExportFile& file) {
        if (sandbox_) client.send(sandbox_->export_file(file));
      },
      [&](const session::StopSession&) {
        is_shutting_down_ = true;
        shutdown_waiters_.push_back(std::move(client));
      });
}

void Server::accept_client() {
  ServerChannel client(accept_socket(listener_.get(), Blocking::yes));
  if (client.fd() < 0 && errno != ECONNABORTED && errno != EINTR)
    fail_errno("accept a client of the session");
  if (!session::is_same_user(client.fd())) return;
  if (client.is_ready()) return handle_request(std::move(client));
  pending_clients_.push_back(std::move(client));
}

// Returns the time until the idle timeout, as a poll timeout (-1 for none).
int Server::get_remaining_idle_milliseconds() const {
  if (sandbox_ && sandbox_->command_count() > 0) return -1;
  if (!listener_) return 0;
  if (liveness_fd_) return -1;
  const auto remaining_time =
      last_busy_time_ + (sandbox_ ? get_idle_timeout() : kFirstCommandTimeout) - Clock::now();
  return static_cast<int>(
      std::max<long>(std::chrono::ceil<std::chrono::milliseconds>(remaining_time).count(), 0));
}

bool Server::poll_once() {
  const int remaining_time = get_remaining_idle_milliseconds();
  if (remaining_time == 0 || is_shutting_down_) return false;
  Poller poller;
  bool has_new_client = false;
  std::vector<ServerChannel> ready_clients;
  poller.watch_readable(liveness_fd_.get(), [this] { is_shutting_down_ = true; });
  poller.watch_readable(listener_.get(), [&] { has_new_client = true; });
  for (ServerChannel& client : pending_clients_)
    poller.watch_readable(client.fd(),
                          [&ready_clients, &client] { ready_clients.emplace_back(client.release()); });
  if (sandbox_) sandbox_->watch(poller);
  const int timeout = sandbox_ ? sandbox_->get_poll_timeout() : Poller::kNoTimeout;
  poller.wait_and_dispatch(timeout < 0 ? remaining_time : timeout);
  if (is_shutting_down_) return false;

  const bool was_busy = sandbox_ && sandbox_->command_count() > 0;
  // Finishes the exited commands before a request starts another, so that their deferred work is complete.
  if (sandbox_) sandbox_->update_commands();
  if (was_busy) last_busy_time_ = Clock::now();
  std::erase_if(pending_clients_, [](const ServerChannel& client) { return client.fd() < 0; });
  for (ServerChannel& client : ready_clients) handle_request(std::move(client));
  if (has_new_client && listener_) accept_client();
  return true;
}

void Server::run_event_loop() {
  std::string cause = "the session was stopped";
  try {
    while (poll_once()) continue;
  } catch (const std::exception& error) {
    cause = format_text("the session has ended: {}", error.what());
  }
  listener_.reset();
  if (sandbox_) sandbox_->send_to_all_clients(session::CommandFailed{cause});
}

}  // namespace

void serve_session() {
  if (!session::is_listener(kFirstPassedFd))
    fail("a session starts by itself, with `cordon run --session NAME`");
  if (check_syscall(fork(), "start the session") != 0) return;
  const bool has_liveness_fd = fcntl(kFirstPassedFd + 1, F_GETFD) >= 0;
  Server(Fd(kFirstPassedFd), Fd(has_liveness_fd ? kFirstPassedFd + 1 : -1)).run_event_loop();
}

}  // namespace cordon
