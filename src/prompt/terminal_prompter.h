// Shows access prompts on the terminal that cordon shares with the command.
#pragma once

#include "base/fd.h"
#include "prompt/prompter.h"

namespace cordon {

class TerminalPrompter : public Prompter {
 public:
  // `sandbox_proc` and `root_pid` identify the `ProcessTree` to suspend during a prompt. Pass an invalid fd
  // only if the command cannot access this terminal and its output is not relayed during the prompt.
  explicit TerminalPrompter(Fd sandbox_proc, pid_t root_pid = 0)
      : proc_(std::move(sandbox_proc)), root_pid_(root_pid) {}

  bool is_available() const override;
  PromptAnswer request_approval(const AccessPrompt& prompt, int cancel_fd) override;

 private:
  Fd proc_;
  pid_t root_pid_;
};

}  // namespace cordon
