// Matchers for the result of an MCP tool.
#pragma once

#include "support/mcp_client.h"
#include "support/testing.h"

namespace cordon::test {

inline const std::string kElicitationCapability = R"({"elicitation": {}})";  // For a client that can prompt.
inline const std::string kDisableSandboxArgument = R"("dangerouslyDisableSandbox": true)";
inline const std::string kBackgroundArgument = R"("run_in_background": true)";

// Matches a successful result whose text equals `text`.
MATCHER_P(ReturnsText, text, "") {
  return !arg.is_error && arg.text == text;
}

MATCHER_P(TextContains, text, "") {
  return arg.text.contains(text);
}

MATCHER_P(IsErrorContaining, text, "") {
  return arg.is_error && arg.text.contains(text);
}

}  // namespace cordon::test
