#include "supervisor/prompt_service.h"

namespace cordon {

bool PromptService::can_prompt() {
  if (is_closed_) return false;
  if (!queue_ && config_.permissions.explain_disabled_prompts().empty() && prompter_ &&
      prompter_->is_available())
    queue_.emplace(*prompter_, config_.directories);
  return queue_.has_value();
}

void PromptService::request_approval(const PromptSubject& subject) {
  if (can_prompt()) return queue_->enqueue_prompt(subject);
  on_answer_(subject, PromptAnswer::unavailable);
}

void PromptService::watch(Poller& poller) {
  if (!is_prompting()) return;
  poller.watch_readable(queue_->fd(), [this] {
    if (const auto outcome = queue_->take_outcome()) on_answer_(outcome->prompt.subject, outcome->answer);
  });
}

void PromptService::cancel_prompts() {
  if (!queue_) return;
  for (const AccessPrompt& prompt : queue_->cancel_prompts())
    on_answer_(prompt.subject, PromptAnswer::unavailable);
}

void PromptService::close() {
  is_closed_ = true;
  cancel_prompts();
}

}  // namespace cordon
