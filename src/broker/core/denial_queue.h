// Queues denials and notices for the supervisor, and chooses the errno of a denied syscall.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "broker/core/current_caller.h"
#include "policy/fs/file_rules.h"
#include "protocol/sandbox.h"

namespace cordon::broker {

class DenialQueue {
 public:
  // Discards the messages that are queued during its lifetime.
  class ScopedDiscard {
   public:
    explicit ScopedDiscard(DenialQueue& queue) : queue_(queue), kept_count_(queue.queued_messages_.size()) {}
    ~ScopedDiscard() {
      while (queue_.queued_messages_.size() > kept_count_) queue_.queued_messages_.pop_back();
    }
    ScopedDiscard(const ScopedDiscard&) = delete;

   private:
    DenialQueue& queue_;
    size_t kept_count_;
  };

  DenialQueue(const ChannelToSupervisor& supervisor, const CurrentCaller& current_caller, std::string home)
      : supervisor_(supervisor), current_caller_(current_caller), home_(std::move(home)) {}

  // Both queue a denial and return the errno for the calling thread.
  Errno deny(Access access, const std::string& target, AccessDecision decision);
  Errno deny(const std::string& path, DenyReason reason);  // For a write.

  // These call `deny` if a check has returned a value, and otherwise succeed.
  ErrnoOr<void> deny_if_set(std::optional<Denial> denial);
  ErrnoOr<void> deny_if_set(const std::string& path, std::optional<DenyReason> reason);
  ErrnoOr<void> deny_if_set(const std::string& path, std::optional<AccessDecision> write_decision);

  void add_notice(std::string text);
  void add_message(message::ToSupervisor queued) { queued_messages_.push_back(std::move(queued)); }
  // Returns `path` as a notice or remedy shows it.
  std::string shorten_path(std::string_view path) const;

  // Blocks while the supervisor is stopped, so it must not be called under the broker lock.
  void send_queued();

 private:
  const ChannelToSupervisor& supervisor_;
  const CurrentCaller& current_caller_;
  std::string home_;
  std::vector<message::ToSupervisor> queued_messages_;
};

}  // namespace cordon::broker
