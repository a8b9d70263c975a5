// The tools as the model sees them: their descriptions, their arguments and the result format.
#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "agent/bash_tool.h"
#include "base/json.h"
#include "protocol/journal_request.h"

namespace cordon::mcp {

using Milliseconds = std::chrono::milliseconds;

inline constexpr std::string_view kBashTool = "bash";
inline constexpr std::string_view kOutputTool = "bash_output";
inline constexpr std::string_view kStopTool = "bash_stop";
inline constexpr std::string_view kLogTool = "log";
inline constexpr std::string_view kDiffTool = "diff";
inline constexpr std::string_view kUndoTool = "undo";
inline constexpr std::string_view kDisableSandboxArgument = "dangerouslyDisableSandbox";

Json get_tool_list();

// Both constructors throw an error that tells the model which argument is invalid.
struct BashArguments {
  explicit BashArguments(const Json& arguments);

  BashCall call;
  bool in_background;
  std::optional<Milliseconds> timeout;
};

struct JobArguments {
  explicit JobArguments(const Json& arguments);

  std::string id;
  Milliseconds wait_timeout;
};

// For `kLogTool`, `kDiffTool` or `kUndoTool`. Throws like the constructors above.
JournalOptions parse_journal_arguments(std::string_view tool, const Json& arguments);

// Puts cordon's `messages` in a separate content block, which a command's output cannot forge.
Json build_tool_result(const std::string& output, const Strings& messages, bool is_error);

}  // namespace cordon::mcp
