#include "support/settings_files.h"

#include "base/error.h"
#include "base/format.h"
#include "base/json.h"

namespace cordon::test {
namespace {

Json run_cordon_json(Strings arguments, const Strings& flags, const Options& options) {
  arguments.insert(arguments.end(), flags.begin(), flags.end());
  const Result result = run_cordon(arguments, options);
  if (result.status != 0)
    fail("cordon {} exited with status {}: {}", join(arguments, " "), result.status, result.err);
  return parse_json(result.out, "the output");
}

}  // namespace

std::string make_settings_json(std::string_view dotted_key, std::string_view json) {
  const auto names = split(dotted_key, '.');
  std::string document;
  for (const std::string_view name : names) document += format_text(R"({{"{}": )", name);
  return document + std::string(json) + std::string(names.size(), '}');
}

Strings get_effective_values(std::string_view dotted_key, const Strings& flags, const Options& options) {
  const Json config = run_cordon_json({"config", "--json"}, flags, options);
  Strings values;
  for (const Json& entry : config.find("settings")->items) {
    if (entry.find("key")->text == dotted_key) values.push_back(entry.find("value")->text);
  }
  return values;
}

std::string get_check_decision(const std::string& line, const Strings& flags, const Options& options) {
  const Json output = run_cordon_json({"check", "-c", line}, flags, options);
  const std::string& decision = output.find("decision")->text;
  if (decision == "deny") return decision;
  return decision + (output.find("sandboxed")->text == "true" ? " confined" : " unconfined");
}

}  // namespace cordon::test
