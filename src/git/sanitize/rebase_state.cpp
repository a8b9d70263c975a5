#include "git/sanitize/rebase_state.h"

#include <algorithm>

#include "base/text.h"
#include "git/format/config.h"

namespace cordon {
namespace {

// The shell parses the whole line first, but executes no part of it before this test.
constexpr std::string_view kSandboxCheck = R"(test -n "$CORDON_SANDBOX" || exit 1; )";

std::string sanitize_todo_line(std::string_view line, ExecLines exec_lines) {
  const std::string_view instruction = trim(line);
  const std::string_view keyword = instruction.substr(0, instruction.find_first_of(" \t\r"));
  if (keyword != "exec" && keyword != "x") return std::string(line);
  std::string_view command = trim(instruction.substr(keyword.size()));
  const std::string_view sandbox_check = trim(kSandboxCheck);
  if (command.starts_with(sandbox_check)) command = trim(command.substr(sandbox_check.size()));
  return std::string(exec_lines == ExecLines::sandbox_only ? "exec " + std::string(kSandboxCheck) : "# exec ")
      .append(command);
}

std::string sanitize_todo(std::string_view text, ExecLines exec_lines) {
  std::string result;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    result += sanitize_todo_line(line, exec_lines);
    result += text.substr(line.size(), 1);
    text.remove_prefix(std::min(text.size(), line.size() + 1));
  }
  return result;
}

// A merge strategy names the program git-merge-NAME. If NAME contains a slash, that is a path into the
// project.
bool is_strategy_path(std::string_view strategy) {
  return strategy.contains('/');
}

bool has_strategy_path(std::string_view sequencer_options) {
  return std::ranges::any_of(parse_git_config(sequencer_options).settings, [](const GitSetting& setting) {
    return setting.name == "strategy" && is_strategy_path(setting.value.value_or(""));
  });
}

// `git apply` has options that write arbitrary files. `kKnownOptions` lists the options that `git am`
// forwards.
bool has_unknown_apply_option(std::string_view text) {
  constexpr std::array kKnownOptions{"--whitespace", "--ignore-", "--directory",
                                     "--exclude",    "--include", "--reject"};
  for (size_t index = text.find("--"); index != std::string_view::npos; index = text.find("--", index + 2)) {
    if (std::ranges::none_of(kKnownOptions,
                             [&](const char* option) { return text.substr(index).starts_with(option); }))
      return true;
  }
  return false;
}

}  // namespace

bool is_rebase_state_name(std::string_view name) {
  return std::ranges::any_of(
      kRebaseStateNames, [&](std::string_view state_name) { return equals_ignoring_case(state_name, name); });
}

std::string sanitize_rebase_state(std::string_view name, std::string_view text, ExecLines exec_lines) {
  if (equals_ignoring_case(name, "git-rebase-todo")) return sanitize_todo(text, exec_lines);
  if (equals_ignoring_case(name, "strategy")) return std::string(is_strategy_path(text) ? "ort\n" : text);
  const bool is_unsafe =
      equals_ignoring_case(name, "opts") ? has_strategy_path(text) : has_unknown_apply_option(text);
  return std::string(is_unsafe ? "" : text);
}

}  // namespace cordon
