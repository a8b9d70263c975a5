#include "prompt/approval_queue.h"

#include <poll.h>

#include <csignal>

#include "base/error.h"
#include "base/format.h"
#include "settings/edit.h"

namespace cordon {

ApprovalQueue::ApprovalQueue(Prompter& prompter, const BaseDirectories& directories)
    : prompter_(prompter), directories_(directories) {}

void ApprovalQueue::enqueue_prompt(PromptSubject subject) {
  pending_prompts_.push_back({std::move(subject), directories_.get_local_settings_file()});
  if (pending_prompts_.size() == 1) start_next_prompt();
}

void ApprovalQueue::start_next_prompt() {
  answer_ = PromptAnswer::unavailable;
  prompt_thread_ = std::thread([this, prompt = pending_prompts_.front()] {
    sigset_t all_signals;
    sigfillset(&all_signals);
    pthread_sigmask(SIG_BLOCK, &all_signals, nullptr);
    try {
      answer_ = prompter_.request_approval(prompt, cancel_event_.fd());
    } catch (const std::exception& error) {
      print_error(format_text("cannot show the prompt for a command that wants {}: {}",
                              prompt.describe_request(), error.what()));
    }
    answer_event_.set();
  });
}

std::optional<ApprovalQueue::Outcome> ApprovalQueue::take_outcome() {
  pollfd poll_fd{fd(), POLLIN, 0};
  if (poll(&poll_fd, 1, 0) <= 0) return std::nullopt;
  prompt_thread_.join();
  answer_event_.clear();
  Outcome outcome{std::move(pending_prompts_.front()), answer_};
  pending_prompts_.pop_front();
  if (outcome.answer == PromptAnswer::always) save_approval(outcome.prompt);
  if (!pending_prompts_.empty()) start_next_prompt();
  return outcome;
}

void ApprovalQueue::save_approval(const AccessPrompt& prompt) const {
  const std::optional<std::string> value = prompt.get_saved_value();
  if (!value) return;
  const bool is_key_use = std::holds_alternative<KeyUse>(prompt.subject);
  try {
    if (is_key_use) return save_local_setting(directories_, Key::allow_ssh_keys, Json::string(*value));
    save_local_setting(directories_, Key::allow_rules, Json::string("WebFetch(domain:" + *value + ")"));
  } catch (const Error& error) {
    print_error(format_text("{} is allowed for this run only: {}",
                            is_key_use ? prompt.describe_request() : *value, error.what()));
  }
}

std::deque<AccessPrompt> ApprovalQueue::cancel_prompts() {
  if (prompt_thread_.joinable()) {
    cancel_event_.set();
    prompt_thread_.join();
    cancel_event_.clear();
    answer_event_.clear();
  }
  return std::exchange(pending_prompts_, {});
}

}  // namespace cordon
