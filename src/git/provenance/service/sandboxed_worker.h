// A confined, read-only child process for code that parses git objects written by a sandboxed command.
#pragma once

#include <sys/types.h>

#include <functional>

#include "base/error.h"
#include "base/fd.h"
#include "protocol/provenance_worker.h"

namespace cordon::provenance {

// An error in a worker's handler. The service adds the repository's path to the message.
class WorkerError : public Error {
 public:
  WorkerError(const std::string& operation, const std::string& cause)
      : Error(format_text("{} failed: {}", operation, cause)), failure_{operation, cause} {}
  const WorkerFailure& get_failure() const { return failure_; }

 private:
  WorkerFailure failure_;
};

class SandboxedWorker {
 public:
  // `handler` runs in a fork of this process, which must be single-threaded. The worker's working directory
  // is `directory`. It can read only under `readable_paths`, which are resolved from `directory` without
  // following symlinks.
  SandboxedWorker(const Fd& directory, const Strings& readable_paths,
                  const std::function<WorkerReply(const WorkerRequest&)>& handler);
  ~SandboxedWorker();
  SandboxedWorker(const SandboxedWorker&) = delete;
  SandboxedWorker& operator=(const SandboxedWorker&) = delete;

  // Returns the handler's reply. Throws, on this and all later calls, if the handler throws, crashes, or
  // exceeds the time or memory limit.
  template <typename Request>
  Request::Reply send_request(Request request) const {
    WorkerReply reply = exchange_messages(std::move(request));
    if (auto* expected = std::get_if<typename Request::Reply>(&reply)) return std::move(*expected);
    throw_failure(reply);
  }

 private:
  WorkerReply exchange_messages(const WorkerRequest& request) const;
  [[noreturn]] void throw_failure(const WorkerReply& reply) const;

  Fd directory_;
  Fd socket_;
  pid_t pid_;
  mutable std::optional<WorkerFailure> failure_;
};

}  // namespace cordon::provenance
