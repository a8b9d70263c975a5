// Agents load skills from any subdirectory, so a command may not create them. However, many repositories and
// packages contain skills, and a denial would abort a clone or an install. Such programs get empty
// placeholders instead: the written bytes are discarded, and init removes the placeholders when the command
// ends.
#pragma once

#include <utility>

#include "broker/core/broker_context.h"
#include "broker/transport/syscall.h"

namespace cordon::broker {

class OmittedSkills {
 public:
  explicit OmittedSkills(const BrokerContext& context) : context_(context) {}

  // For a change to `resolved` that `deny_reason` denies. Returns true if `resolved` is an optional skill and
  // the calling thread is an installer or unpacker.
  bool can_omit(const Syscall& call, const ResolvedPath& resolved, const DenyReason& deny_reason) const;
  // Adds a notice that `skills_directory` was omitted for `caller`, and asks init to remove its empty
  // entries.
  void report_omission(const std::string& skills_directory, const CallingThread& caller);

 private:
  const BrokerContext& context_;
  std::pair<std::string, pid_t> last_omission_;  // The skills directory, and the PID that was writing it.
};

bool is_placeholder(const ResolvedPath& resolved);

// Creates an empty placeholder at `resolved` unless a file exists there.
ErrnoOr<void> create_placeholder(const ResolvedPath& resolved);

// Like create_placeholder, and replies with a memfd that receives the calling thread's writes.
Reply open_placeholder(const ResolvedPath& resolved, uint64_t flags);

}  // namespace cordon::broker
