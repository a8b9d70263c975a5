// Checks cordon's keys against the `Settings` type of Claude Code's Agent SDK, at the version in
// tests/agents.json. When a test here fails after an upgrade, read the new key's comment in sdk.d.ts.
// Implement the key in src/settings, or list it as ignored if it restricts no command.

#include <algorithm>
#include <map>
#include <set>

#include "base/word_list.h"
#include "settings/keys.h"
#include "support/settings_files.h"
#include "support/testing.h"

namespace cordon::test {
namespace {

using ::testing::ElementsAre;

// The item members of each list, against which that list's parser has been reviewed.
// clang-format off
const std::map<std::string, std::string> kItemMembersByList{
    {"sandbox.filesystem.allow", "path"},
    {"sandbox.filesystem.ask", "path access reason yesLasts"},
    {"sandbox.filesystem.deny", "path access"},
    {"sandbox.network.allow", "domain access path when"},
    {"sandbox.network.ask", "domain access path when unless reason yesLasts yesCovers"},
    {"sandbox.network.ask.unless", "domain path when mutations"},
    {"sandbox.network.deny", "domain access path when unless reason yesLasts yesCovers"},
    {"sandbox.network.deny.unless", "domain path when mutations"},
    {"sandbox.credentials.files", "path mode extract onExtractNoMatch decode maskClaims maskDuplicates injectHosts"},
    {"sandbox.credentials.envVars", "name mode extract onExtractNoMatch decode maskClaims injectHosts"},
    // These keys configure Claude Code's own file tools, web tool and modes.
    {"permissions", "blockWritesOutsideWorkingDirectories blockReadsExemptPaths workingDirectoriesAsGiven "
                    "workingDirectoriesExclude disableAutoMode webFetchAllowRulesSkipAsk"},
};
// clang-format on

std::string read_declarations() {
  return read_text("/opt/agents/node_modules/@anthropic-ai/claude-agent-sdk/sdk.d.ts");
}

// Returns the dotted name of each property of `interface Settings`. The file indents each level by four
// spaces.
std::set<std::string> list_property_names(std::string_view declarations) {
  declarations.remove_prefix(declarations.find("interface Settings {"));
  std::set<std::string> names;
  Strings parents;
  for (const std::string_view line : split(declarations.substr(0, declarations.find("\n}")), '\n')) {
    const size_t depth = line.find_first_not_of(' ') / 4;
    const std::string_view name = trim(line.substr(0, line.find_first_of("?:")));
    if (depth == 0 || !line.contains(':') || name.find_first_of(" */[}") != std::string_view::npos) continue;
    parents.resize(depth - 1);
    parents.emplace_back(name);
    names.insert(join(parents, "."));
  }
  return names;
}

bool is_at_or_below(std::string_view name, std::string_view parent) {
  return name.starts_with(parent) && (name.size() == parent.size() || name[parent.size()] == '.');
}

bool is_implemented(std::string_view name) {
  return std::ranges::any_of(get_all_keys(),
                             [&](const KeyInfo& key) { return is_at_or_below(key.name, name); });
}

Strings list_unclassified_keys(std::string_view declarations) {
  Strings unclassified;
  for (const std::string& name : list_property_names(declarations)) {
    if (!name.starts_with("sandbox.") && !name.starts_with("permissions.")) continue;
    const size_t dot = name.rfind('.');
    const auto members = kItemMembersByList.find(name.substr(0, dot));
    const bool is_classified =
        is_implemented(name) ||
        (members != kItemMembersByList.end() && has_word(members->second, name.substr(dot + 1))) ||
        std::ranges::any_of(get_ignored_keys(),
                            [&](std::string_view key) { return is_at_or_below(name, key); });
    if (!is_classified) unclassified.push_back(name);
  }
  return unclassified;
}

TEST(SdkTypes, EverySandboxAndPermissionsKeyIsClassified) {
  std::string declarations = read_declarations();
  EXPECT_THAT(list_unclassified_keys(declarations), IsEmpty());
  const std::string anchor = "            deniedDomains?: string[];";
  declarations.insert(declarations.find(anchor, declarations.find("interface Settings {")),
                      "            newRestriction?: boolean;\n");
  EXPECT_THAT(list_unclassified_keys(declarations), ElementsAre("sandbox.network.newRestriction"));
}

TEST(SdkTypes, NoClaudeCodeKeyIsReportedAsAMisspelling) {
  size_t checked_count = 0;
  for (const std::string& name : list_property_names(read_declarations())) {
    const size_t depth = std::ranges::count(name, '.');
    const bool is_read = depth == 0 || (depth == 1 && name.starts_with("permissions."));
    if (is_implemented(name) || !(is_read || std::ranges::contains(get_ignored_keys(), name))) continue;
    // The value is an object whose member names match cordon's keys, as those of `remote` or `voice` could.
    write_text(kUserFile, make_settings_json(name, R"({"enabled": true, "allow": [], "network": {}})"));
    const Result result = run_cordon({"config"});
    EXPECT_THAT(result, Succeeds()) << name;
    EXPECT_EQ(result.err, "") << name;
    ++checked_count;
  }
  EXPECT_GT(checked_count, 100);
}

}  // namespace
}  // namespace cordon::test
