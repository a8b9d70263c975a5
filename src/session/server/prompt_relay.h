// Relays a prompt from the prompt thread to the server's poll loop, and the answer back.
#pragma once

#include "prompt/prompter.h"
#include "protocol/session.h"

namespace cordon {

class PromptRelay : public Prompter {
 public:
  // Always true, since the client of a later command may answer prompts.
  bool is_available() const override { return true; }
  PromptAnswer request_approval(const AccessPrompt& prompt, int cancel_fd) override;

  // For the poll loop. Readable when `take_prompt` would not block.
  int fd() const { return channels_.second.fd(); }
  AccessPrompt take_prompt() const;
  void send_answer(const AccessPrompt& prompt, PromptAnswer answer) const;

 private:
  using PromptThreadChannel = TypedChannel<AccessPrompt, session::AnswerPrompt>;

  std::pair<PromptThreadChannel, PromptThreadChannel::Peer> channels_ = PromptThreadChannel::make_pair();
};

}  // namespace cordon
