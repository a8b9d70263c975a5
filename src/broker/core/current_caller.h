// The thread on whose behalf the broker is working. Denials, notices and requests are attributed to its
// command.
#pragma once

#include <memory>
#include <utility>

#include "broker/transport/calling_thread.h"

namespace cordon::broker {

class CurrentCaller {
 public:
  // Returns the previous thread.
  std::shared_ptr<const CallingThread> exchange_thread(std::shared_ptr<const CallingThread> thread) {
    return std::exchange(thread_, std::move(thread));
  }
  CommandId get_command() const { return thread_ ? thread_->get_command() : kUnknownCommand; }

 private:
  std::shared_ptr<const CallingThread> thread_;
};

}  // namespace cordon::broker
