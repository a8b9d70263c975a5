// Decides whether this sandbox may prompt the user, and delivers each answer to the supervisor's poll loop.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "base/poller.h"
#include "prompt/approval_queue.h"
#include "settings/config/config.h"

namespace cordon {

class PromptService {
 public:
  using AnswerHandler = std::function<void(const PromptSubject&, PromptAnswer)>;

  // If `prompter` is null, no prompt is possible.
  PromptService(const Config& config, std::shared_ptr<Prompter> prompter, AnswerHandler on_answer)
      : config_(config), prompter_(std::move(prompter)), on_answer_(std::move(on_answer)) {}

  bool can_prompt();

  // Calls the answer handler exactly once for `subject`: before returning, if no prompt is possible.
  void request_approval(const PromptSubject& subject);

  bool is_prompting() const { return queue_ && queue_->is_prompting(); }
  void watch(Poller& poller);

  // Answers each pending prompt with `PromptAnswer::unavailable`.
  void cancel_prompts();
  // Like `cancel_prompts`, and also for all later prompts.
  void close();

 private:
  const Config config_;
  std::shared_ptr<Prompter> prompter_;
  AnswerHandler on_answer_;
  std::optional<ApprovalQueue> queue_;  // Created by the first `can_prompt` that returns true.
  bool is_closed_ = false;
};

}  // namespace cordon
