#include "sandbox/sandbox.h"

#include <sys/wait.h>

#include "base/files.h"
#include "base/paths.h"
#include "policy/fs/shared_locations.h"
#include "sandbox/cache_usage.h"

namespace cordon {

Sandbox::~Sandbox() {
  if (launched_) backend_->shut_down(*launched_);
}

void Sandbox::build(const Policy& policy, const Command& command) {
  policy_ = &policy;
  launched_ = backend_->launch(policy, command, *flags_);
  listeners = std::move(launched_->listeners);
  broker_channel = std::move(launched_->broker_channel);
  spawner_.emplace(policy, *launched_);
  provenance_.emplace(policy, *flags_, [this](const Notice& notice) { on_notice(notice); });
}

void Sandbox::start() {
  launched_->start.send(message::Ready{});
  backend_->finish_launch();
  cache_lock_ = record_cache_usage(*policy_);
}

template <typename Reply>
Reply Sandbox::receive_reply() {
  for (;;) {
    message::ToSupervisor received = launched_->init.receive_message();
    if (auto* reply = std::get_if<Reply>(&received)) return std::move(*reply);
    Event event = handle_message(std::move(received));
    if (event.kind == Event::Kind::ended) fail("the sandbox was killed");
    if (event.kind == Event::Kind::stopped) send_signal(SIGCONT);  // A command has stopped the zygote.
    if (event.denial) pending_denials_.push_back(std::move(*event.denial));
  }
}

message::RefreshReply Sandbox::follow_host(const Strings& environment, bool has_processes) {
  SharedLocations locations = SharedLocations::from_environment(environment);
  if (!launched_->init.channel().send(message::RefreshRequest{
          std::move(locations.search_path), std::move(locations.variable_paths), has_processes}))
    fail_errno("pass the command's PATH to the sandbox");
  return receive_reply<message::RefreshReply>();
}

std::optional<std::string> Sandbox::find_private_file(std::string_view path) const {
  for (const std::string_view directory : {"/tmp", "/var/tmp"}) {
    if (!launched_->temp_layers || !is_below(path, directory)) continue;
    std::string stored =
        join_path(get_temp_layer_directory(launched_->temp_layers->path(), directory) + "/upper",
                  get_relative_path(path, directory));
    const Fd file = open_no_symlinks(AT_FDCWD, stored, O_PATH);
    if (struct stat status{}; file && fstat(file.get(), &status) == 0 && S_ISREG(status.st_mode))
      return stored;
  }
  return std::nullopt;
}

std::vector<Denial> Sandbox::flush(const CommandIds& running) {
  if (running.empty()) flags_->was_idle = true;
  launched_->init.channel().send(message::FlushRequest{running});
  receive_reply<message::FlushReply>();
  return std::exchange(pending_denials_, {});
}

Sandbox::Event Sandbox::handle_message(message::ToSupervisor received) {
  using Kind = Event::Kind;
  Event event{Kind::none};
  dispatch_message(
      received, [](const message::Failure& failure) { message::throw_failure(failure); },
      [&](const message::SandboxStarted&) { message::fail_out_of_sequence(received.index()); },
      [&](const message::FlushReply&) { message::fail_out_of_sequence(received.index()); },
      [&](const message::RefreshReply&) { message::fail_out_of_sequence(received.index()); },
      [&](const message::CommandStatus& status) {
        event = {WIFSTOPPED(status.wait_status) ? Kind::stopped : Kind::continued, status.wait_status};
      },
      [&](const message::CleanupStarted&) { is_cleaning_up_ = true; },
      [&](const message::SandboxEnded& ended) { event = {Kind::ended, ended.wait_status}; },
      [&](const message::TerminalRequest&) { event = {Kind::terminal_requested}; },
      [&](message::SshClient& client) { on_ssh_client(client.connection.take(), client.command); },
      [&](message::ProvenanceConnection& connection) {
        provenance_->attach_broker(connection.channel.take());
      },
      [&](message::SegmentOpened& segment) { on_segment_opened(segment); },
      [&](const message::SegmentClosed& segment) { on_segment_closed(segment.name); },
      [&](Denial& denial) { event = {Kind::denial, 0, std::move(denial)}; },
      [&](const Notice& notice) { on_notice(notice); });
  return event;
}

Sandbox::Event Sandbox::receive_event() {
  return handle_message(launched_->init.receive_message());
}

void Sandbox::send_signal(int signal_number) const {
  launched_->init.channel().send(message::SignalRequest{signal_number});
}

}  // namespace cordon
