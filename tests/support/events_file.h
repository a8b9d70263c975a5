// Reads the file that `--events` writes, so that tests can assert on stable rule ids (docs/rules.md).
#pragma once

#include "base/json.h"
#include "support/process.h"

namespace cordon::test {

std::vector<Json> read_events_file(const std::string& file);

// Returns an empty string if `event` has no member `key`.
std::string get_event_field(const Json& event, const char* key);

struct ResultWithEvents : Result {
  Strings rule_ids;  // One for each denial.
};
std::ostream& operator<<(std::ostream& stream, const ResultWithEvents& result);

// Like `run_sandboxed`, and also collects the denials.
ResultWithEvents run_with_events(const std::string& script, Strings flags = {}, const Options& options = {});

}  // namespace cordon::test
