// The interface that prompts for access that no rule decides. cordon implements it on the terminal; an
// embedder can supply its own.
#pragma once

#include "protocol/prompt.h"

namespace cordon {

class Prompter {
 public:
  virtual ~Prompter() = default;

  // Returns whether a prompt can be shown in this run. If not, DNS lookups of unlisted names fail too.
  virtual bool is_available() const = 0;

  // Blocks until the user answers or `cancel_fd` is readable. Called for one prompt at a time, on a dedicated
  // thread with all signals blocked. A thrown `Error` is printed and counts as `PromptAnswer::unavailable`.
  virtual PromptAnswer request_approval(const AccessPrompt& prompt, int cancel_fd) = 0;
};

}  // namespace cordon
