#include "support/events_file.h"

#include <ostream>

#include "support/disk.h"

namespace cordon::test {

std::vector<Json> read_events_file(const std::string& file) {
  const std::string text = read_text(file);
  std::vector<Json> events;
  for (const auto line : split(text, '\n')) events.push_back(parse_json(line, file));
  return events;
}

std::string get_event_field(const Json& event, const char* key) {
  const Json* value = event.find(key);
  return value == nullptr ? "" : value->text;
}

std::ostream& operator<<(std::ostream& stream, const ResultWithEvents& result) {
  return stream << static_cast<const Result&>(result) << "--- rule ids\n" << join(result.rule_ids, " ");
}

ResultWithEvents run_with_events(const std::string& script, Strings flags, const Options& options) {
  const std::string file = "/var/tmp/events.jsonl";
  write_text(file, "");
  flags.insert(flags.end(), {"--events", file});
  ResultWithEvents result{run_sandboxed(script, flags, options), {}};
  for (const Json& event : read_events_file(file)) {
    if (get_event_field(event, "event") == "denial")
      result.rule_ids.push_back(get_event_field(event, "rule_id"));
  }
  return result;
}

}  // namespace cordon::test
