#include "session/client.h"

#include <sys/random.h>
#include <sys/wait.h>

#include <algorithm>
#include <thread>

#include "base/error.h"
#include "base/files.h"
#include "base/format.h"
#include "base/paths.h"
#include "base/poller.h"
#include "base/spawn.h"
#include "base/system.h"
#include "ipc/message_file.h"
#include "protocol/settings_encoding.h"
#include "session/session_socket.h"
#include "settings/base_directories.h"

namespace cordon {
namespace {

constexpr int kMaxConnectAttempts = 200;
constexpr size_t kMaxNameLength = 200;

// Connects to `address` and sends `request`. Returns nullopt if no server of this user is listening there.
std::optional<session::ClientChannel> send_session_request(const std::string& address,
                                                           const session::Request& request) {
  session::ClientChannel channel(session::connect_to_address(address));
  if (!session::is_same_user(channel.fd()) || !channel.send(request)) return std::nullopt;
  return channel;
}

std::vector<std::pair<std::string, session::SessionInfo>> find_sessions() {
  std::vector<std::pair<std::string, session::SessionInfo>> found;
  for (const std::string& address : session::list_session_addresses()) {
    const auto channel = send_session_request(address, session::DescribeSession{});
    const std::optional<session::Reply> reply = channel ? channel->receive() : std::nullopt;
    if (!reply) continue;
    const auto* info = std::get_if<session::SessionInfo>(&*reply);
    if (info == nullptr)
      fail("the session server at {} sent an unexpected reply to DescribeSession", address);
    found.emplace_back(address, *info);
  }
  return found;
}

// Returns nullopt if `reply` to a `RunCommand` is an acceptance, else the server's request for a restart.
// Throws if a retry is pointless.
std::optional<session::SessionSuperseded> get_restart_request(const session::Reply& reply) {
  using Restart = std::optional<session::SessionSuperseded>;
  return dispatch_message(
      reply, [](const session::CommandAccepted&) { return Restart(); },
      [](const session::SessionSuperseded& superseded) { return Restart(superseded); },
      [](const session::CommandRejected& rejection) -> Restart {
        if (rejection.is_host_unsupported) throw HostUnsupported(rejection.message);
        throw Error(rejection.message);
      },
      [](const auto&) -> Restart { fail("the session server sent an unexpected reply to RunCommand"); });
}

}  // namespace

std::optional<CommandResult> SessionCommand::receive_event(EventSink& sink, const PromptHandler& on_prompt) {
  const std::optional<session::CommandEvent> event = channel_.receive();
  if (!event) fail("the session has ended, and the command with it");
  std::optional<CommandResult> result;
  dispatch_message(
      *event, [&](const Denial& denial) { sink.add_denial(denial); },
      [&](const Notice& notice) { sink.add_notice(notice.text); },
      [&](const AccessPrompt& prompt) { on_prompt(prompt); },
      [&](const session::PromptClosed&) { on_prompt(std::nullopt); },
      [&](const RejectedFileUpdate& update) { rejected_updates_.push_back(update); },
      [&](const session::CommandExited& exited) {
        result.emplace(exited.wait_status, std::exchange(rejected_updates_, {}));
      },
      [](const session::CommandFailed& failure) { throw Error(failure.message); });
  return result;
}

CommandResult SessionCommand::wait_for_result(EventSink& sink, const PromptHandler& on_prompt) {
  for (;;) {
    if (std::optional<CommandResult> result = receive_event(sink, on_prompt)) return std::move(*result);
  }
}

void SessionCommand::send_answer(const AccessPrompt& prompt, PromptAnswer answer) const {
  channel_.send(session::AnswerPrompt{prompt, answer});
}

void SessionCommand::send_signal(int signal_number) const {
  channel_.send(session::SignalCommand{signal_number});
}

void SessionCommand::stop() const {
  channel_.send(session::StopCommand{});
}

Session::Session(const Settings& settings, const std::string& name, std::string program)
    : program_(std::move(program)),
      encoded_settings_(encode_settings(settings)),
      name_(name),
      working_directory_(settings.directories.working) {
  if (name.size() > kMaxNameLength) fail("a session's name may have at most {} bytes", kMaxNameLength);
  std::string random_suffix(name.empty() ? 16 : 0, '\0');
  if (name.empty()) {
    check_syscall(getentropy(random_suffix.data(), random_suffix.size()), "get random bytes");
    liveness_pipe_.emplace();
  }
  address_ = session::get_session_address(name + random_suffix, working_directory_);
}

void Session::set_settings(const Settings& settings) {
  encoded_settings_ = encode_settings(settings);
}

void Session::start_server(const Fd& listener) const {
  std::vector<int> fds{listener.get()};
  if (liveness_pipe_) fds.push_back(liveness_pipe_->reader.get());
  // The server forks and its parent exits immediately, so the caller is left with no child process.
  const pid_t pid = spawn_detached({program_, "session", "serve"}, get_process_environment(), fds);
  TEMP_FAILURE_RETRY(waitpid(pid, nullptr, 0));
}

// Returns an invalid fd if another client is starting the server concurrently.
Fd Session::connect_to_server() const {
  Fd socket = session::connect_to_address(address_);
  if (!socket) {
    const Fd listener = session::listen_on_address(address_);
    if (!listener) return {};
    socket = session::connect_to_address(address_);
    start_server(listener);
  }
  if (socket && !session::is_same_user(socket.get()))
    fail("another user holds the address of this session; choose another name");
  return socket;
}

SessionCommand Session::start_command(const SessionRequest& request) const {
  const auto is_terminal = [](int fd) { return isatty(fd) != 0; };
  if (std::ranges::any_of(request.streams, is_terminal) ||
      std::ranges::any_of(request.passed_fds, is_terminal))
    fail("a command in a session cannot have a terminal");
  if (request.passed_fds.size() > kMaxPassedFds)
    fail("the arguments name {} descriptors, and a command in a session can inherit at most {}",
         request.passed_fds.size(), kMaxPassedFds);
  std::vector<PassedFd> passed_fds;
  passed_fds.reserve(request.passed_fds.size());
  for (const int fd : request.passed_fds) passed_fds.push_back({fd, attach_fd(fd)});
  const session::CommandPayload payload{
      encoded_settings_,
      request.arguments,
      request.environment,
      request.working_directory.empty() ? working_directory_ : request.working_directory,
      request.umask ? *request.umask : static_cast<mode_t>(parse_number(read_umask(), 8).value()),
      request.command_line};
  const size_t context_hash = session::compute_context_hash(program_);
  session::SessionSuperseded restart;
  for (int attempt = 0; attempt < kMaxConnectAttempts; ++attempt) {
    std::this_thread::sleep_for(std::chrono::microseconds(100 * attempt));
    session::ClientChannel channel(connect_to_server());
    if (channel.fd() < 0) continue;
    const Fd payload_file = encode_to_file(payload);
    if (!channel.send(
            session::RunCommand{.context_hash = context_hash,
                                .session_name = name_,
                                .can_prompt = request.can_prompt,
                                .restart_reason = restart.reason,
                                .timeout_ms = request.limits.timeout.count(),
                                .memory_bytes = request.limits.memory,
                                .process_count = request.limits.processes,
                                .streams = {attach_fd(request.streams[0]), attach_fd(request.streams[1]),
                                            attach_fd(request.streams[2])},
                                .payload_file = attach_fd(payload_file),
                                .passed_fds = passed_fds,
                                .inherited_grants = restart.grants})) {
      if (errno != EPIPE && errno != ECONNRESET) fail_errno("pass the command to the session");
      continue;
    }
    while (const std::optional<session::Reply> reply = channel.receive()) {
      std::optional<session::SessionSuperseded> superseded = get_restart_request(*reply);
      if (!superseded) return SessionCommand(channel.release());
      restart = std::move(*superseded);
    }
  }
  fail("the session server did not accept the command after {} attempts", kMaxConnectAttempts);
}

std::optional<session::FileExported> export_session_file(const std::string& name,
                                                         const std::string& working_directory,
                                                         const session::ExportFile& request) {
  constexpr int kReplyTimeoutMilliseconds = 5000;
  const auto channel = send_session_request(session::get_session_address(name, working_directory), request);
  if (!channel) return std::nullopt;
  Poller poller;
  poller.watch_readable(channel->fd(), [] {});
  const std::optional<session::Reply> reply =
      poller.wait(kReplyTimeoutMilliseconds) ? channel->receive() : std::nullopt;
  const auto* exported = reply ? std::get_if<session::FileExported>(&*reply) : nullptr;
  return exported != nullptr ? std::optional(*exported) : std::nullopt;
}

std::vector<session::SessionInfo> list_sessions() {
  std::vector<session::SessionInfo> sessions;
  for (auto& [address, info] : find_sessions()) sessions.push_back(std::move(info));
  return sessions;
}

size_t update_session_grants(const std::string& project, const session::UpdateGrants& request) {
  size_t count = 0;
  for (const auto& [address, info] : find_sessions()) {
    if (!is_within(info.working_directory, project) ||
        find_base_directories(info.working_directory).project != project)
      continue;
    const auto channel = send_session_request(address, request);
    const std::optional<session::Reply> reply = channel ? channel->receive() : std::nullopt;
    if (!reply) continue;
    if (const auto* rejection = std::get_if<session::CommandRejected>(&*reply))
      throw Error(rejection->message);
    const auto* updated = std::get_if<session::SessionInfo>(&*reply);
    if (updated != nullptr && (!request.added.empty() || updated->grants != info.grants)) ++count;
  }
  return count;
}

size_t stop_sessions(const std::string& name) {
  size_t count = 0;
  for (const auto& [address, info] : find_sessions()) {
    if (!name.empty() && info.name != name) continue;
    const auto channel = send_session_request(address, session::StopSession{});
    if (!channel) continue;
    channel->receive();  // Blocks until the server closes the channel, after the sandbox is destroyed.
    ++count;
  }
  return count;
}

}  // namespace cordon
