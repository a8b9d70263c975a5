// Delivers signals through an fd that poll can wait on.
#pragma once

#include <csignal>
#include <initializer_list>
#include <optional>

#include "base/fd.h"

namespace cordon {

inline sigset_t make_signal_set(std::initializer_list<int> signal_numbers) {
  sigset_t set;
  sigemptyset(&set);
  for (const int number : signal_numbers) sigaddset(&set, number);
  return set;
}

// For the lifetime of this object, `signals` and SIGPIPE have no other effect on the process.
class SignalSource {
 public:
  explicit SignalSource(sigset_t signals);
  ~SignalSource();
  SignalSource(const SignalSource&) = delete;

  struct Signal {
    enum class Sender { process, this_process, terminal, wakeup };
    int number;
    Sender sender;
  };
  int fd() const { return signals_.get(); }
  std::optional<Signal> read_signal() const;

  // Queues signal `number` for this process, to be reported as sent by another process.
  static void inject_signal(int number);

  // Delivers signal `number` to this process with its original disposition.
  void deliver_to_self(int number) const;

  // Like `deliver_to_self` for a stop signal. The process also resumes when `wakeup_fd` becomes readable.
  void stop_self(int number, int wakeup_fd) const;

  const sigset_t& original_mask() const { return original_mask_; }

 private:
  Fd signals_;
  sigset_t original_mask_{};
};

}  // namespace cordon
