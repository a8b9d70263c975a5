// The C API. A separate bin/cordon process sets up the sandbox, so this code changes no state of the
// embedding process.
#include <dlfcn.h>

#include <cstdlib>
#include <cstring>
#include <memory>
#include <optional>

#include "base/error.h"
#include "base/files.h"
#include "base/paths.h"
#include "cordon/cordon.h"
#include "session/client.h"
#include "session/journal_client.h"
#include "settings/base_directories.h"
#include "settings/load.h"

struct cordon_policy {
  cordon::Settings settings;
  cordon::Strings notices;
};

struct cordon_session {
  std::shared_ptr<const cordon::Session> session;
};

struct cordon_command {
  std::shared_ptr<const cordon::Session> session;
  cordon::SessionCommand command;
  cordon_request callbacks;
  std::optional<int> status;
};

namespace cordon {
namespace {

template <typename Result, typename Function>
Result catch_errors(Result error_result, char** error, Function function) {
  try {
    return function();
  } catch (const std::exception& failure) {
    if (error != nullptr) *error = strdup(failure.what());
    return error_result;
  }
}

// Returns the canonical form of `path`, or an empty string with errno set if `path` cannot be resolved.
std::string call_realpath(const char* path) {
  const std::unique_ptr<char, void (*)(void*)> canonical_path(realpath(path, nullptr), free);
  return canonical_path ? canonical_path.get() : "";
}

std::string find_library_path() noexcept {
  Dl_info library{};
  return dladdr(reinterpret_cast<void*>(find_library_path), &library) != 0 ? call_realpath(library.dli_fname)
                                                                           : "";
}

// Resolved at load time: the dynamic loader's path may be relative to a working directory that the embedding
// process later changes.
const std::string kLibraryPath = find_library_path();

std::string find_cordon_executable() {
  std::string program = join_path(get_parent_directory(get_parent_directory(kLibraryPath)), "bin/cordon");
  if (kLibraryPath.empty() || access(program.c_str(), X_OK) != 0)
    fail("cannot find {}, which must be installed alongside libcordon", program);
  return program;
}

Settings load_library_settings(const char* directory, const char* const* documents) {
  if (directory == nullptr) fail("cordon_policy_load: directory is NULL");
  const std::string canonical_path = call_realpath(join_path(directory, ".").c_str());
  if (canonical_path.empty()) fail_errno("use the directory", directory);
  Settings settings =
      load_settings(find_base_directories(canonical_path), {.documents = from_c_strings(documents)});
  // Protect the library, like cordon's executables, from being replaced by a sandboxed command.
  settings.files.push_back(kLibraryPath);
  return settings;
}

SessionCommand start_session_command(const Session& session, const cordon_request& request) {
  SessionRequest session_request{
      .arguments = from_c_strings(request.arguments),
      .environment = from_c_strings(request.environment != nullptr ? request.environment : environ),
      .working_directory = request.directory != nullptr ? request.directory : "",
      .limits = {std::chrono::milliseconds(request.timeout_ms), request.memory_bytes, request.processes},
      .can_prompt = request.on_question != nullptr};
  if (session_request.arguments.empty())
    fail("cordon_start: request.arguments is empty; its first element must name the program");
  Fd dev_null_fd;
  for (int stream = 0; stream < 3; ++stream) {
    const int stream_fd = request.streams != nullptr ? request.streams[stream] : stream;
    if (stream_fd < 0 && !dev_null_fd)
      dev_null_fd = Fd(check_syscall(open("/dev/null", O_RDWR | O_CLOEXEC), "open", "/dev/null"));
    if (stream_fd >= 0) check_syscall(fcntl(stream_fd, F_GETFD), "use descriptor", std::to_string(stream_fd));
    if (isatty(stream_fd) != 0) {
      fail(
          "descriptor {} is a terminal, which a session's background processes could keep reading; use a "
          "pipe",
          stream_fd);
    }
    session_request.streams[stream] = stream_fd < 0 ? dev_null_fd.get() : stream_fd;
  }
  return session.start_command(session_request);
}

PromptAnswer invoke_prompt_callback(const cordon_request& callbacks, const AccessPrompt& prompt) {
  // The callback decides only about hosts. Its approval of a host must not approve an HTTP request or the use
  // of an SSH key.
  const auto* access = std::get_if<HostAccess>(&prompt.subject);
  if (callbacks.on_question == nullptr || access == nullptr) return PromptAnswer::unavailable;
  const Target& target = access->target;
  const cordon_question question{target.host.name.c_str(), target.port};
  const cordon_answer answer = callbacks.on_question(callbacks.context, &question);
  return answer == CORDON_ALWAYS        ? PromptAnswer::always
         : answer == CORDON_FOR_SESSION ? PromptAnswer::this_run
                                        : PromptAnswer::no;
}

// Passes each event to the embedder unfiltered.
class CallbackSink : public EventSink {
 public:
  explicit CallbackSink(const cordon_request& callbacks) : callbacks_(callbacks) {}

  void add_denial(const Denial& denial) override {
    if (callbacks_.on_denial == nullptr) return;
    const std::string access(get_access_name(denial.access));
    const AccessDecision& decision = denial.decision;
    const cordon_denial c_denial{access.c_str(),          denial.target.c_str(),
                                 decision.rule.c_str(),   decision.origin.c_str(),
                                 decision.remedy.c_str(), decision.is_routine ? 1 : 0};
    callbacks_.on_denial(callbacks_.context, &c_denial);
  }

  void add_notice(std::string line) override {
    if (callbacks_.on_notice != nullptr) callbacks_.on_notice(callbacks_.context, line.c_str());
  }

  void add_error(std::string line) override { add_notice(std::move(line)); }

 private:
  const cordon_request& callbacks_;
};

int wait_for_command(cordon_command& handle) {
  if (handle.status) return *handle.status;
  CallbackSink sink(handle.callbacks);
  const auto on_prompt = [&](const std::optional<AccessPrompt>& prompt) {
    if (prompt) handle.command.send_answer(*prompt, invoke_prompt_callback(handle.callbacks, *prompt));
  };
  return handle.status.emplace(handle.command.wait_for_result(sink, on_prompt).finish(sink));
}

JournalReply call_journal(const cordon_policy* policy, JournalAction action, const JournalOptions& options) {
  if (policy == nullptr) fail("the journal's functions need a policy, but it is NULL");
  return call_journal_helper(find_cordon_executable(), policy->settings, action, options);
}

JournalOptions select_journal_entry(uint64_t id, const char* const* paths) {
  return {id != 0 ? std::optional(id) : std::nullopt, from_c_strings(paths)};
}

char* copy_to_heap(const std::string& text) {
  char* copy = strdup(text.c_str());
  if (copy == nullptr) throw std::bad_alloc();
  return copy;
}

int undo_with_consent(const cordon_policy* policy, const cordon_undo_request& request, char** output) {
  JournalOptions options = select_journal_entry(request.id, request.paths);
  options.includes_later = request.since != 0;
  options.is_forced = request.force != 0;
  options.consent = UndoConsent::plan_for_approval;
  JournalReply reply = call_journal(policy, JournalAction::undo, options);
  cordon_undo_result result = reply.status == kNothingToApproveStatus ? CORDON_UNDONE
                              : reply.status != 0                     ? CORDON_CONFLICT
                                                                      : CORDON_DECLINED;
  if (reply.status == 0 && request.confirm != nullptr &&
      request.confirm(request.context, reply.output.c_str()) != 0) {
    options.consent = UndoConsent::given;
    options.approved_plan = reply.output;
    reply = call_journal(policy, JournalAction::undo, options);
    result = reply.status == 0 ? CORDON_UNDONE : CORDON_CONFLICT;
  }
  if (output != nullptr) *output = copy_to_heap(reply.output);
  return result;
}

}  // namespace
}  // namespace cordon

cordon_policy* cordon_policy_load(const char* directory, const char* const* settings, char** error) {
  return cordon::catch_errors<cordon_policy*>(nullptr, error, [&] {
    const cordon::Settings loaded = cordon::load_library_settings(directory, settings);
    return new cordon_policy{loaded, cordon::get_settings_notices(loaded)};
  });
}

const char* cordon_policy_notice(const cordon_policy* policy, size_t index) {
  return index < policy->notices.size() ? policy->notices[index].c_str() : nullptr;
}

void cordon_policy_free(cordon_policy* policy) {
  delete policy;
}

char* cordon_log(const cordon_policy* policy, size_t max_count, char** error) {
  using namespace cordon;
  return catch_errors<char*>(nullptr, error, [&] {
    return copy_to_heap(
        call_journal(policy, JournalAction::log, {.is_json = true, .max_entry_count = max_count}).output);
  });
}

char* cordon_diff(const cordon_policy* policy, uint64_t id, const char* const* paths, char** error) {
  using namespace cordon;
  return catch_errors<char*>(nullptr, error, [&] {
    return copy_to_heap(call_journal(policy, JournalAction::diff, select_journal_entry(id, paths)).output);
  });
}

int cordon_undo(const cordon_policy* policy, const cordon_undo_request* request, char** output,
                char** error) {
  return cordon::catch_errors(-1, error, [&] {
    if (request == nullptr) cordon::fail("cordon_undo: request is NULL");
    return cordon::undo_with_consent(policy, *request, output);
  });
}

cordon_session* cordon_session_open(const cordon_policy* policy, const char* name, char** error) {
  return cordon::catch_errors<cordon_session*>(nullptr, error, [&] {
    if (policy == nullptr) cordon::fail("cordon_session_open: policy is NULL");
    return new cordon_session{std::make_shared<const cordon::Session>(
        policy->settings, name != nullptr ? name : "", cordon::find_cordon_executable())};
  });
}

void cordon_session_close(cordon_session* session) {
  delete session;
}

cordon_command* cordon_start(cordon_session* session, const cordon_request* request, char** error) {
  return cordon::catch_errors<cordon_command*>(nullptr, error, [&] {
    if (session == nullptr || request == nullptr) cordon::fail("cordon_start: session or request is NULL");
    return new cordon_command{session->session, cordon::start_session_command(*session->session, *request),
                              *request};
  });
}

int cordon_wait(cordon_command* command, char** error) {
  return cordon::catch_errors(-1, error, [&] {
    if (command == nullptr) cordon::fail("cordon_wait: command is NULL");
    return cordon::wait_for_command(*command);
  });
}

void cordon_signal(cordon_command* command, int number) {
  command->command.send_signal(number);
}

void cordon_stop(cordon_command* command) {
  command->command.stop();
}

void cordon_command_free(cordon_command* command) {
  delete command;
}
