// Passes prompts to a `Prompter` one at a time, without blocking the supervisor's poll loop.
#pragma once

#include <deque>
#include <optional>
#include <thread>

#include "base/wakeup.h"
#include "prompt/prompter.h"
#include "settings/settings.h"

namespace cordon {

class ApprovalQueue {
 public:
  struct Outcome {
    AccessPrompt prompt;
    PromptAnswer answer;
  };

  ApprovalQueue(Prompter& prompter, const BaseDirectories& directories);
  ~ApprovalQueue() { cancel_prompts(); }

  void enqueue_prompt(PromptSubject subject);
  bool is_prompting() const { return !pending_prompts_.empty(); }

  // Readable when `take_outcome` has a result. `take_outcome` saves an "always" answer and starts the next
  // prompt. It returns nullopt if there is no answer, as when the prompt was cancelled after `fd` was polled.
  int fd() const { return answer_event_.fd(); }
  std::optional<Outcome> take_outcome();

  // Cancels the active prompt and empties the queue. Returns the unanswered prompts.
  std::deque<AccessPrompt> cancel_prompts();

 private:
  void start_next_prompt();
  void save_approval(const AccessPrompt& prompt) const;

  Prompter& prompter_;
  const BaseDirectories& directories_;
  std::deque<AccessPrompt> pending_prompts_;  // The front element is the active prompt.
  Wakeup answer_event_;
  Wakeup cancel_event_;
  std::thread prompt_thread_;
  PromptAnswer answer_ = PromptAnswer::unavailable;
};

}  // namespace cordon
