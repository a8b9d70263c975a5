// libcordon for C++17 and later. A header-only wrapper of cordon.h, which documents the API, so that no C++
// type crosses the library's ABI.
#pragma once

#include <cordon/cordon.h>

#include <array>
#include <chrono>
#include <cstdlib>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace cordon {
inline namespace api {

class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Denial {
  std::string access;
  std::string target;
  std::string rule;
  std::string origin;
  std::string remedy;
  bool is_routine;
};

struct Question {
  std::string host;
  uint16_t port;
};

enum class Answer { no = CORDON_NO, for_session = CORDON_FOR_SESSION, always = CORDON_ALWAYS };

struct Request {
  std::vector<std::string> arguments{};
  std::optional<std::vector<std::string>> environment{};
  std::string directory{};
  std::array<int, 3> streams{0, 1, 2};
  std::chrono::milliseconds timeout{0};
  uint64_t memory_bytes = 0;
  uint64_t processes = 0;

  // An exception thrown by a callback stops the command and is rethrown from `Command::wait`.
  std::function<void(const Denial&)> on_denial{};
  std::function<void(const std::string&)> on_notice{};
  std::function<Answer(const Question&)> on_question{};
};

struct UndoRequest {
  uint64_t id = 0;
  std::vector<std::string> paths{};
  bool since = false;
  bool force = false;
  // An exception thrown by the callback declines, and is rethrown from `Policy::undo`.
  std::function<bool(const std::string& plan)> confirm{};
};

struct UndoResult {
  enum class Outcome { undone = CORDON_UNDONE, conflict = CORDON_CONFLICT, declined = CORDON_DECLINED };
  Outcome outcome;
  std::string output;
};

namespace detail {

template <typename T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

inline std::vector<const char*> c_list(const std::vector<std::string>& strings) {
  std::vector<const char*> list;
  list.reserve(strings.size() + 1);
  for (const std::string& each : strings) {
    if (each.find('\0') != std::string::npos)
      throw Error("a string passed to libcordon contains a NUL character");
    list.push_back(each.c_str());
  }
  list.push_back(nullptr);
  return list;
}

[[noreturn]] inline void raise(char* message) {
  const std::unique_ptr<char, void (*)(void*)> owned(message, std::free);
  throw Error(message != nullptr ? message : "out of memory");
}

template <typename Function, typename... Arguments>
auto* make(Function function, Arguments... arguments) {
  char* error = nullptr;
  auto* made = function(arguments..., &error);
  if (made == nullptr) raise(error);
  return made;
}

inline std::string take_string(char* text) {
  const std::unique_ptr<char, void (*)(void*)> owned(text, std::free);
  return text;
}

}  // namespace detail

class Policy {
 public:
  explicit Policy(const std::string& directory, const std::vector<std::string>& settings = {})
      : policy_(detail::make(cordon_policy_load, directory.c_str(), detail::c_list(settings).data()),
                cordon_policy_free) {}

  std::vector<std::string> notices() const {
    std::vector<std::string> lines;
    while (const char* line = cordon_policy_notice(policy_.get(), lines.size())) lines.emplace_back(line);
    return lines;
  }

  std::string read_log(size_t max_count = 0) const {
    return detail::take_string(detail::make(cordon_log, policy_.get(), max_count));
  }

  std::string read_diff(uint64_t id = 0, const std::vector<std::string>& paths = {}) const {
    return detail::take_string(detail::make(cordon_diff, policy_.get(), id, detail::c_list(paths).data()));
  }

  UndoResult undo(const UndoRequest& request) const {
    struct Context {
      const UndoRequest& request;
      std::exception_ptr thrown{};
    } context{request};
    const auto confirm = [](void* raw_context, const char* plan) {
      Context& current = *static_cast<Context*>(raw_context);
      try {
        return current.request.confirm && current.request.confirm(plan) ? 1 : 0;
      } catch (...) {
        current.thrown = std::current_exception();
        return 0;
      }
    };
    const auto paths = detail::c_list(request.paths);
    const cordon_undo_request plain{request.id, paths.data(), request.since ? 1 : 0, request.force ? 1 : 0,
                                    confirm,    &context};
    char* output = nullptr;
    char* error = nullptr;
    const int result = cordon_undo(policy_.get(), &plain, &output, &error);
    if (result < 0) detail::raise(error);
    std::string text = detail::take_string(output);
    if (context.thrown) std::rethrow_exception(context.thrown);
    return {static_cast<UndoResult::Outcome>(result), std::move(text)};
  }

 private:
  friend class Session;
  detail::Owned<cordon_policy> policy_;
};

// The destructor kills the command if it is still running.
class Command {
 public:
  int wait() {
    char* error = nullptr;
    const int status = cordon_wait(state_->command.get(), &error);
    if (status < 0) detail::raise(error);
    if (state_->thrown) std::rethrow_exception(std::exchange(state_->thrown, nullptr));
    return status;
  }

  void signal(int number) const { cordon_signal(state_->command.get(), number); }
  void stop() const { cordon_stop(state_->command.get()); }

 private:
  friend class Session;

  struct State {
    Request request;
    detail::Owned<cordon_command> command{nullptr, cordon_command_free};
    std::exception_ptr thrown{};
  };

  template <typename Call>
  static void guarded(void* context, Call call) {
    State& state = *static_cast<State*>(context);
    try {
      if (!state.thrown) call(state.request);
    } catch (...) {
      state.thrown = std::current_exception();
      cordon_stop(state.command.get());
    }
  }

  static void pass_denial(void* context, const cordon_denial* it) {
    guarded(context, [&](const Request& request) {
      request.on_denial({it->access, it->target, it->rule, it->origin, it->remedy, it->is_routine != 0});
    });
  }

  static void pass_notice(void* context, const char* line) {
    guarded(context, [&](const Request& request) { request.on_notice(line); });
  }

  static cordon_answer pass_question(void* context, const cordon_question* it) {
    Answer answer = Answer::no;
    guarded(context, [&](const Request& request) { answer = request.on_question({it->host, it->port}); });
    return static_cast<cordon_answer>(answer);
  }

  Command(cordon_session* session, Request from) : state_(new State{std::move(from)}) {
    const Request& request = state_->request;
    if (request.timeout.count() < 0) throw Error("Request::timeout is negative");
    const auto arguments = detail::c_list(request.arguments);
    const auto environment =
        request.environment ? detail::c_list(*request.environment) : std::vector<const char*>();
    const cordon_request plain{arguments.data(),
                               request.environment ? environment.data() : nullptr,
                               request.directory.empty() ? nullptr : request.directory.c_str(),
                               request.streams.data(),
                               static_cast<uint64_t>(request.timeout.count()),
                               request.memory_bytes,
                               request.processes,
                               request.on_denial ? pass_denial : nullptr,
                               request.on_notice ? pass_notice : nullptr,
                               request.on_question ? pass_question : nullptr,
                               state_.get()};
    state_->command.reset(detail::make(cordon_start, session, &plain));
  }

  std::unique_ptr<State> state_;
};

class Session {
 public:
  explicit Session(const Policy& policy, const std::string& name = "")
      : session_(detail::make(cordon_session_open, policy.policy_.get(), name.c_str()),
                 cordon_session_close) {}

  Command start(Request request) const { return {session_.get(), std::move(request)}; }
  int run(Request request) const { return start(std::move(request)).wait(); }

 private:
  detail::Owned<cordon_session> session_;
};

}  // namespace api
}  // namespace cordon
