#include "agent/command_prompt.h"

#include <algorithm>

#include "base/format.h"

namespace cordon {
namespace {

// Escapes unprintable bytes as \xNN and doubles existing backslashes, so that the result is unambiguous.
std::string escape_command_text(std::string_view text) {
  std::string doubled;
  for (const char c : text) doubled.append(c == '\\' ? 2 : 1, c);
  return escape_unprintable(doubled);
}

}  // namespace

Strings format_command_prompt(std::string_view line, const BashDecision& decision, const Strings& warnings) {
  constexpr size_t kVisibleRows = 12;
  constexpr size_t kColumns = 76;
  Strings source_lines;
  for (size_t start = 0; start < line.size();) {
    const size_t end = std::min(line.find('\n', start), line.size());
    source_lines.emplace_back(line.substr(start, end - start));
    start = end + 1;
  }
  const bool needs_escapes = std::any_of(
      source_lines.begin(), source_lines.end(),
      [](const std::string& source_line) { return escape_unprintable(source_line) != source_line; });

  Strings lines{"cordon: a command needs your approval:"};
  size_t row_count = 0;
  for (const std::string& source_line : source_lines) {
    lines.push_back("  | " + (needs_escapes ? escape_command_text(source_line) : source_line));
    row_count += 1 + lines.back().size() / kColumns;
  }
  if (needs_escapes)
    lines.emplace_back(R"(  Note: \xNN is a byte that cannot be shown, and \\ is one backslash.)");
  if (row_count > kVisibleRows) {
    lines.push_back(
        format_text("  Note: the command is {} bytes long; scroll up to read all of it.", line.size()));
  }
  lines.push_back("  Why: " + decision.reason);
  for (const std::string& warning : warnings) lines.push_back("  Note: " + warning);
  lines.emplace_back(decision.execution_mode == ExecutionMode::confined
                         ? "Run it in the sandbox?"
                         : "Run it OUTSIDE the sandbox, with all your access?");
  return lines;
}

}  // namespace cordon
