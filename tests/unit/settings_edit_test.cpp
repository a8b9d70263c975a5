#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/error.h"
#include "settings/edit.h"
#include "settings/parse.h"

namespace cordon {
namespace {

std::string disable_auto_allow(std::string_view document) {
  return apply_setting(document, "f", Key::auto_allow_bash, Json::boolean(false));
}

TEST(SettingsEdit, ReplacesOnlyTheValue) {
  EXPECT_EQ(disable_auto_allow(
                "\xef\xbb\xbf{ // Mine.\r\n\t\"sandbox\":{\"autoAllowBashIfSandboxed\" : true},\"n\":1.50}"),
            "\xef\xbb\xbf{ // Mine.\r\n\t\"sandbox\":{\"autoAllowBashIfSandboxed\" : false},\"n\":1.50}");
  EXPECT_EQ(apply_setting(R"({"permissions": {"defaultMode": "plan"}})", "f", Key::default_mode,
                          Json::string("auto")),
            R"({"permissions": {"defaultMode": "auto"}})");
}

TEST(SettingsEdit, AddsAKeyToAnyDocumentAndKeepsEveryByteOfIt) {
  for (const std::string_view before :
       {"", "\xef\xbb\xbf", "// Note", "{}", "{ /* } */ }", R"({"n": 1})",
        "{\"sandbox\": {\"enabled\": true // On.\n}}", R"({"sandbox": {}, "a": [{}]})"}) {
    const std::string after = disable_auto_allow(before);
    Strings warnings;
    const auto entries = parse_settings(after, {}, warnings);
    ASSERT_FALSE(entries.empty()) << after;
    EXPECT_EQ(entries.back().describe(), "autoAllowBashIfSandboxed false") << after;
    const auto common = std::mismatch(before.begin(), before.end(), after.begin()).first;
    EXPECT_TRUE(after.ends_with(std::string_view(common, before.end()))) << after;
  }
}

TEST(SettingsEdit, AddsAListItemOnce) {
  const Json rule = Json::string("Bash(echo \"a\")");
  const std::string once =
      apply_setting(R"({"permissions": {"allow": ["Read"]}})", "f", Key::allow_rules, rule);
  EXPECT_EQ(parse_json(once, "f").items[0].items[0].items.at(1).text, rule.text);
  EXPECT_EQ(apply_setting(once, "f", Key::allow_rules, rule), once);
}

std::string remove_item_b(std::string_view document) {
  return remove_list_items(document, "f", "list", [](const std::string& value) { return value == "b"; });
}

TEST(SettingsEdit, AnItemIsAddedInTheLayoutOfItsSiblingsAndRemovedWithoutATrace) {
  for (const auto& [before, after] : std::vector<std::pair<std::string, std::string>>{
           {R"({"list": []})", R"({"list": ["b"]})"},
           {R"({"list": [ "a" ]})", R"({"list": [ "a", "b" ]})"},
           {"{\n    \"list\": []\n}", "{\n    \"list\": [\n        \"b\"\n    ]\n}"},
           {"{\r\n\t\"list\": [\r\n\t\t\"a\"\r\n\t]\r\n}",
            "{\r\n\t\"list\": [\r\n\t\t\"a\",\r\n\t\t\"b\"\r\n\t]\r\n}"},
           {"{\"list\": [\n  \"a\" // Why, a.\n]}", "{\"list\": [\n  \"a\", // Why, a.\n  \"b\"\n]}"}}) {
    EXPECT_EQ(append_list_item(before, "f", "list", Json::string("b")), after);
    EXPECT_EQ(remove_item_b(after), before);
  }
  EXPECT_EQ(append_list_item("{\n\t\"n\": 1\n}", "f", "list", Json::string("b")),
            "{\n\t\"n\": 1,\n\t\"list\": [\n\t\t\"b\"\n\t]\n}");
}

TEST(SettingsEdit, RemovingAnItemKeepsTheOthersAndEveryComment) {
  EXPECT_EQ(remove_item_b(R"({"list": ["b", "a", "b", 1, "b"]})"), R"({"list": ["a", 1]})");
  EXPECT_EQ(remove_item_b("{\"list\": [ // One.\n  \"b\", // Two.\n  \"a\"\n]}"),
            "{\"list\": [ // One.\n  // Two.\n  \"a\"\n]}");
  EXPECT_EQ(remove_item_b("{\"list\": [\"a\", // One.\n\"b\"]}"), "{\"list\": [\"a\" // One.\n]}");
  EXPECT_EQ(remove_item_b(R"({"list": ["a" /* , */, "b" /* ] */]})"), R"({"list": ["a" /* , */ /* ] */]})");
  EXPECT_EQ(remove_item_b(R"({"list": null, "other": ["b"]})"), R"({"list": null, "other": ["b"]})");
}

TEST(SettingsEdit, RejectsAMalformedFile) {
  EXPECT_THROW(disable_auto_allow(R"({"sandbox": )"), Error);
  EXPECT_THROW(disable_auto_allow(R"({"sandbox": true})"), Error);
}

}  // namespace
}  // namespace cordon
