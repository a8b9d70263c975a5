// Sanitizes git's rebase state files, whose content can make git on the host run a program.
#pragma once

#include <array>
#include <string>
#include <string_view>

namespace cordon {

// File names in the directories rebase-merge, rebase-apply and sequencer.
inline constexpr std::array<std::string_view, 4> kRebaseStateNames{"git-rebase-todo", "strategy", "opts",
                                                                   "apply-opt"};

bool is_rebase_state_name(std::string_view name);

enum class ExecLines {
  sandbox_only,  // `exec` lines fail unless git runs inside a sandbox.
  disabled,      // `exec` lines are commented out.
};

// Returns `text`, the content of the rebase state file `name`, with everything that git on the host would
// execute removed or disabled.
std::string sanitize_rebase_state(std::string_view name, std::string_view text, ExecLines exec_lines);

}  // namespace cordon
