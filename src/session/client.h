// Runs commands in a session: a sandbox that outlives its commands and is owned by a server process. This API
// changes no state of the calling process, and threads may share a `Session`.
#pragma once

#include <sys/stat.h>

#include <array>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/pipe.h"
#include "protocol/session.h"
#include "report/command_result.h"
#include "settings/settings.h"
#include "supervisor/limits.h"

namespace cordon {

struct SessionRequest {
  Strings arguments;
  Strings environment;  // The session removes the hidden variables and adds its own.
  // Any directory that is accessible in the sandbox. Empty for the policy's working directory.
  std::string working_directory;
  std::array<int, 3> streams;  // Must not be terminals: a background process could keep reading from one.
  Limits limits;
  bool can_prompt = false;      // Whether the caller answers prompts.
  std::optional<mode_t> umask;  // Defaults to the caller's umask, which is slow to read without changing it.
  std::vector<int> passed_fds;  // Inherited like `streams`, under their own numbers.
  std::string command_line;     // For the journal, if `arguments` only wrap it.
};

// Only for a single-threaded process, since it changes the umask temporarily.
inline mode_t get_current_umask() {
  const mode_t mask = umask(0777);
  umask(mask);
  return mask;
}

// Destroying this object before the command exits kills the command and all of its descendants.
class SessionCommand {
 public:
  // Receives each prompt, which `send_answer` answers, and nullopt if that prompt has been withdrawn. Never
  // called unless `SessionRequest::can_prompt` is set.
  using PromptHandler = std::function<void(const std::optional<AccessPrompt>&)>;

  // Readable when `receive_event` would not block.
  int fd() const { return channel_.fd(); }

  // Receives one event and passes it to `sink` or `on_prompt`. Returns the result if the command has exited.
  // Throws `Error` if the session ended while the command was running.
  std::optional<CommandResult> receive_event(EventSink& sink, const PromptHandler& on_prompt);

  // Calls `receive_event` until the command exits.
  CommandResult wait_for_result(EventSink& sink, const PromptHandler& on_prompt = nullptr);

  // The next three methods may be called while another thread is blocked in `receive_event`.
  void send_answer(const AccessPrompt& prompt, PromptAnswer answer) const;
  void send_signal(int signal_number) const;  // Signals the command's process group.
  void stop() const;                          // Kills the command's process tree. Its result follows.

 private:
  friend class Session;
  explicit SessionCommand(Fd socket) : channel_(std::move(socket)) {}

  session::ClientCommandChannel channel_;
  std::vector<RejectedFileUpdate> rejected_updates_;
};

class Session {
 public:
  // Refers to the session with this `name` and the working directory of `settings`. The session starts with
  // its first command, and restarts if its settings differ from `settings`. With an empty `name` the session
  // is private to this object and ends with it. `program` is the path of bin/cordon, which runs the server.
  Session(const Settings& settings, const std::string& name, std::string program);

  // Applies `settings` to later commands. The working directory must be the same. Must not run concurrently
  // with `start_command`.
  void set_settings(const Settings& settings);

  // Throws like `run_confined`.
  SessionCommand start_command(const SessionRequest& request) const;

 private:
  Fd connect_to_server() const;
  void start_server(const Fd& listener) const;

  std::string address_;
  std::string program_;
  std::string encoded_settings_;
  std::string name_;
  std::string working_directory_;
  // The server of an unnamed session exits when the write end of this pipe closes.
  std::optional<Pipe> liveness_pipe_;
};

// Sends `request` to the session with this `name` and `working_directory`. Returns nullopt if that session is
// not running, or does not reply within a few seconds.
std::optional<session::FileExported> export_session_file(const std::string& name,
                                                         const std::string& working_directory,
                                                         const session::ExportFile& request);

std::vector<session::SessionInfo> list_sessions();

// Sends `request` to this user's sessions in `project`. Returns how many now have its added grants, or have
// lost a removed one.
size_t update_session_grants(const std::string& project, const session::UpdateGrants& request);

// Stops this user's sessions named `name`, or all sessions if `name` is empty, and waits for them to exit.
// Returns the number stopped.
size_t stop_sessions(const std::string& name);

}  // namespace cordon
