#include "session/server/prompt_relay.h"

#include "base/poller.h"

namespace cordon {

PromptAnswer PromptRelay::request_approval(const AccessPrompt& prompt, int cancel_fd) {
  channels_.first.send(prompt);
  std::optional<PromptAnswer> answer;
  while (!answer) {
    Poller poller;
    poller.watch_readable(channels_.first.fd(), [&] {
      // The answer to an earlier, cancelled prompt may still arrive.
      const session::AnswerPrompt reply = channels_.first.receive().value();
      if (reply.prompt == prompt) answer = reply.answer;
    });
    // Registered last, so that a cancellation overrides a simultaneous answer.
    poller.watch_readable(cancel_fd, [&] { answer = PromptAnswer::unavailable; });
    poller.wait_and_dispatch();
  }
  return *answer;
}

AccessPrompt PromptRelay::take_prompt() const {
  return channels_.second.receive().value();
}

void PromptRelay::send_answer(const AccessPrompt& prompt, PromptAnswer answer) const {
  channels_.second.send({prompt, answer});
}

}  // namespace cordon
