#include "session/server/served_command.h"

#include <sys/wait.h>

#include <csignal>

#include "base/error.h"

namespace cordon {
namespace {

constexpr size_t kMaxRoutineDenials = 10000;
constexpr size_t kMaxSentDenials = 2 * kMaxRoutineDenials;

}  // namespace

ServedCommand::ServedCommand(session::ServerChannel client, Sandbox& sandbox,
                             const session::RunCommand& request, Program program)
    : processes_(sandbox.processes()),
      can_prompt_(request.can_prompt),
      limits_(Limits{std::chrono::milliseconds(request.timeout_ms), request.memory_bytes,
                     request.process_count}) {
  client.send(session::CommandAccepted{});  // The first message on a socket cannot block.
  client_ = session::ServerCommandChannel(client.release());
  fcntl(client_.fd(), F_SETFL, O_NONBLOCK);
  if (!request.restart_reason.empty())
    send_event(
        Notice{request.restart_reason + ", so the session has restarted, without its background processes"});
  try {
    const auto& [input, output, error_output] = request.streams;
    job_ =
        sandbox.spawner().spawn_command(std::move(program), {input.get(), output.get(), error_output.get()},
                                        request.passed_fds, limits_.control_group_fd());
  } catch (const Error& error) {
    status_ = 0;
    send_event(session::CommandFailed{error.what()});
  }
}

void ServedCommand::watch(Poller& poller, const AnswerHandler& on_answer) {
  const auto events = static_cast<short>(send_queue_.empty() ? POLLIN : POLLIN | POLLOUT);
  poller.watch(client_.fd(), events, [this, on_answer](short revents) {
    if ((revents & ~POLLOUT) != 0) handle_client_message(on_answer);
    flush_send_queue();
  });
  if (is_running()) poller.watch_readable(job_->event_fd(), [this] { poll_job(); });
}

// Never blocks, although `get_id` may have consumed the event that made the job's fd readable.
void ServedCommand::poll_job() {
  if (is_running() && job_->has_event()) status_ = job_->receive_status();
}

// Returns nullopt if the client has disconnected or has sent a malformed message.
std::optional<session::CommandControl> ServedCommand::receive_control() {
  try {
    return client_.receive();
  } catch (const Error& error) {
    send_event(session::CommandFailed{error.what()});
    return std::nullopt;
  }
}

void ServedCommand::handle_client_message(const AnswerHandler& on_answer) {
  const std::optional<session::CommandControl> control = receive_control();
  if (!control) {
    client_.close();
    send_queue_.clear();
    is_stopping_ = true;
    return;
  }
  dispatch_message(
      *control, [&](const session::AnswerPrompt& answer) { on_answer(answer); },
      [this](const session::SignalCommand& message) {
        if (is_running() && message.signal_number > 0 && message.signal_number < NSIG)
          job_->send_signal(message.signal_number);
      },
      [this](const session::StopCommand&) { is_stopping_ = true; });
}

void ServedCommand::enforce_stop_and_limits() {
  if (!job_) return;
  const bool is_due = is_stopping_ || limits_.get_poll_timeout() == 0;
  if (is_due) job_->wait_for_subreaper();

  const ProcessTree tree(processes_, job_->subreaper_pid());
  if (is_stopping_ || (status_ && limits_.was_exceeded())) {
    tree.kill_all();
  } else if (status_ || !is_due || !limits_.enforce_limits(tree)) {
    return;
  }
  if (!status_) status_ = W_EXITCODE(0, SIGKILL);
}

// The subreaper sends its PID before the command can cause any event.
CommandId ServedCommand::get_id() {
  if (!job_) return kUnknownCommand;
  if (job_->subreaper_pid() == 0) poll_job();
  return job_->subreaper_pid();
}

void ServedCommand::send_if_failed(const Denial& denial) {
  if (unattributed_denials_.size() < kMaxRoutineDenials) unattributed_denials_.push_back(denial);
}

void ServedCommand::send_result(const std::vector<RejectedFileUpdate>& rejected_updates) {
  for (const Denial& denial : status_ != 0 ? unattributed_denials_ : std::vector<Denial>())
    send_denial(denial);
  const CommandId id = get_id();
  job_.reset();
  for (std::string& notice : limits_.get_notices()) send_event(Notice{std::move(notice)});
  for (const RejectedFileUpdate& update : rejected_updates) {
    if (update.command == id) send_event(update);
  }
  send_event(session::CommandExited{get_wait_status()});
}

void ServedCommand::send_event(session::CommandEvent event) {
  if (client_.fd() < 0) return;
  send_queue_.push_back(std::move(event));
  flush_send_queue();
}

void ServedCommand::send_denial(const Denial& denial) {
  if (!job_ || sent_denials_.size() >= (denial.decision.is_routine ? kMaxRoutineDenials : kMaxSentDenials))
    return;
  if (sent_denials_.insert(Codec<session::CommandEvent>::encode(denial).bytes).second) send_event(denial);
}

void ServedCommand::flush_send_queue() {
  while (!send_queue_.empty() && (errno = 0, client_.send(send_queue_.front()) || errno != EAGAIN))
    send_queue_.pop_front();
}

}  // namespace cordon
