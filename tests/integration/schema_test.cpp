// The installed JSON Schema and the parser must agree on every key.
#include <nlohmann/json.hpp>
#include <set>
#include <sstream>
#include <valijson/adapters/jsoncpp_adapter.hpp>
#include <valijson/schema_parser.hpp>
#include <valijson/validator.hpp>

#include "base/error.h"
#include "settings/parse.h"
#include "support/settings_files.h"
#include "support/testing.h"

namespace cordon::test {
namespace {

// valijson's adapter for nlohmann/json does not compile with GCC 16's std::optional.
using valijson::adapters::JsonCppAdapter;

::Json::Value parse_with_jsoncpp(const std::string& text) {
  ::Json::Value value;
  std::istringstream(text) >> value;
  return value;
}

nlohmann::json read_installed_schema() {
  return nlohmann::json::parse(read_text(kInstall + "/share/cordon/settings.schema.json"));
}

// Adds each leaf property of `schema` to `leaves`, keyed by `prefix` plus its dotted name.
void collect_leaves(const nlohmann::json& schema, const std::string& prefix,
                    std::map<std::string, nlohmann::json>& leaves) {
  for (const auto& [name, member] : schema.at("properties").items()) {
    if (member.contains("properties")) {
      collect_leaves(member, prefix + name + ".", leaves);
    } else {
      leaves[prefix + name] = member;
    }
  }
}

std::map<std::string, nlohmann::json> get_schema_keys() {
  std::map<std::string, nlohmann::json> leaves;
  collect_leaves(read_installed_schema(), "", leaves);
  return leaves;
}

bool can_parse_settings(const std::string& document, Strings& warnings) {
  try {
    parse_settings(document, {Source::user, "test"}, warnings);
    return true;
  } catch (const Error&) {
    return false;
  }
}

TEST(Schema, HasEveryKeyOfTheParserWithItsDefault) {
  const auto keys = get_schema_keys();
  for (const KeyInfo& key : get_all_keys()) {
    if (key.scope == Scope::option || key.type == ValueType::section) continue;
    const auto schema_entry = keys.find(std::string(key.name));
    ASSERT_NE(schema_entry, keys.end()) << key.name;
    const nlohmann::json value = schema_entry->second.value("default", nlohmann::json(""));
    EXPECT_EQ(value.is_string() ? value.get<std::string>() : value.dump(), key.default_value) << key.name;
  }
  for (const std::string_view name : get_ignored_keys())
    EXPECT_TRUE(keys.contains(std::string(name))) << name;
}

TEST(Schema, AcceptsWhatTheParserAccepts) {
  const ::Json::Value source = parse_with_jsoncpp(read_installed_schema().dump());
  valijson::Schema schema;
  valijson::SchemaParser().populateSchema(JsonCppAdapter(source), schema);
  // clang-format off
  const Strings values{
      "null", "true", "0", "80", "65536", "1.5", R"("a")", R"("true")", R"("manual")", R"("disable")", "[]", R"(["a"])",
      R"([""])", R"([" a"])", "[80]", "[0]", "[true]", "{}", R"({"a": "b"})", R"({"a": ["b"]})", R"({"a": 1})", "[{}]",
      R"([{"path": "a", "name": "a"}])", R"([{"path": "a", "name": "a", "mode": "mask"}])",
      R"([{"path": "a", "name": "a", "mode": "show"}])", R"([{"path": "", "name": "a=b"}])",
      R"([{"path": "a", "unless": ["b"], "reason": "c"}])", "[null]", R"([{"path": ["a"], "access": "write"}])",
      R"([{"domain": "a", "path": ["/b"], "access": "read"}])", R"([{"domain": ["a"], "unless": ["/b", {"domain": "c"}]}])",
      R"([{"domain": "a", "when": "true"}])", R"([{"domain": []}])"};
  // clang-format on
  for (const auto& [name, key_schema] : get_schema_keys()) {
    std::set<bool> outcomes;
    for (const std::string& value : values) {
      const std::string document = make_settings_json(name, value);
      const ::Json::Value parsed = parse_with_jsoncpp(document);
      const bool is_valid = valijson::Validator().validate(schema, JsonCppAdapter(parsed), nullptr);
      Strings warnings;
      EXPECT_EQ(can_parse_settings(document, warnings), is_valid) << document;
      EXPECT_THAT(warnings, Not(::testing::Contains(HasSubstr("unknown")))) << document;
      outcomes.insert(is_valid);
    }
    EXPECT_TRUE(outcomes.contains(true)) << name;
  }
}

}  // namespace
}  // namespace cordon::test
