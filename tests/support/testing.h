// The umbrella header for integration tests. Each TEST gets a new TestEnvironment without deriving from a
// fixture.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstring>

#include "support/disk.h"
#include "support/events_file.h"
#include "support/network.h"
#include "support/process.h"
#include "support/test_environment.h"

namespace cordon::test {

using ::testing::AllOf;
using ::testing::AnyOf;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::StartsWith;

inline size_t count_occurrences(const std::string& text, const std::string& substring) {
  size_t count = 0;
  for (size_t offset = text.find(substring); offset != std::string::npos;
       offset = text.find(substring, offset + 1))
    ++count;
  return count;
}

MATCHER(Succeeds, "") {
  return arg.status == 0;
}

// Matches a command that ran and failed. Excludes 125 (cordon did not start the command) and 127 (program not
// found). Any error matches, so combine it with a check of the cause.
MATCHER(Fails, "") {
  return arg.status != 0 && arg.status != 125 && arg.status != 127;
}

MATCHER_P(ExitsWith, status, "") {
  return arg.status == status;
}

// Matches exit status 0 with stdout equal to `text`.
MATCHER_P(Prints, text, "") {
  return arg.status == 0 && arg.out == text;
}

// Matches if stdout or stderr contains `text`, with any exit status.
MATCHER_P(OutputContains, text, "") {
  return (arg.out + arg.err).contains(text);
}

// Matches a command that ran and failed, and whose output has `cause`.
inline testing::Matcher<const Result&> FailsWith(const std::string& cause) {
  return AllOf(Fails(), OutputContains(cause));
}

// Matches a command that ran and failed, and whose output has the strerror text of `error`.
inline testing::Matcher<const Result&> FailsWithErrno(int error) {
  return FailsWith(strerror(error));
}

// Matches a `run_with_events` command that ran and failed after a denial by the rule `rule_id`.
MATCHER_P(IsDeniedBy, rule_id, "") {
  return testing::Value(arg, Fails()) && testing::Value(arg.rule_ids, testing::Contains(rule_id));
}

}  // namespace cordon::test
