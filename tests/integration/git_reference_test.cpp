// Checks cordon's git config parser and key allowlist against the installed git.

#include <random>

#include "base/format.h"
#include "git/format/config_keys.h"
#include "support/testing.h"

namespace cordon::test {
namespace {

// Returns a valid config with up to three special tokens inserted at random positions, sometimes truncated.
std::string generate_random_git_config(std::mt19937& random) {
  const auto pick_random = [&](const Strings& choices) { return choices[random() % choices.size()]; };
  const Strings headers = {"[core]\n", "[A.b]", "[a \"B.c\"]\r\n", "[a.b \t\"\\\"\\x]\"] "};
  const Strings lines = {"Key = value\n", "\tbare\n",    "a-1=\" a#\"b ; c\n", "k = a \\\n  b \\t\\n\n",
                         "; note \\\n",   "empty =\r\n", "k = a  b \"\" \n"};
  const Strings special_tokens = {"[",  "]",  "\"", "\\", "\n",   "\r",          "\r\n", " ",
                                  "\t", "\f", "\v", "#",  ";",    "=",           ".",    "-",
                                  "_",  "1",  "a",  "b",  "\xff", "\xef\xbb\xbf"};
  std::string text = pick_random(headers);
  for (int i = 0; i < 4; ++i) text += pick_random(random() % 4 == 0 ? headers : lines);
  for (auto remaining_edits = random() % 4; remaining_edits > 0; --remaining_edits) {
    const size_t position = random() % (text.size() + 1), removed_count = random() % 2;
    text.replace(position, removed_count, pick_random(special_tokens));
  }
  return random() % 4 == 0 ? text.substr(0, random() % text.size()) : text;
}

// Before 2.45, git converted whitespace inside a value to spaces.
std::string normalize_git_whitespace(std::string text) {
  std::ranges::replace(text, '\t', ' ');
  std::ranges::replace(text, '\r', ' ');
  return text;
}

// Formats `config` as `git config --list -z` does.
std::string format_git_config_list(const GitConfig& config) {
  std::string text;
  for (const GitSetting& setting : config.settings) {
    text += setting.section.empty() && !setting.subsection ? setting.name : setting.key();
    text += (setting.value ? "\n" + *setting.value : "") + '\0';
  }
  return text;
}

TEST(GitReference, TheParserReadsRandomConfigsAsGitDoes) {
  constexpr int kConfigCount = 1000;
  std::mt19937 random(1);
  for (int i = 0; i < kConfigCount; ++i) write_text(std::to_string(i), generate_random_git_config(random));
  run_setup("for file in *; do git config -f $file --list -z > $file.list || rm $file.list; done");
  int well_formed_count = 0;
  for (int i = 0; i < kConfigCount; ++i) {
    const std::string name = std::to_string(i), text = read_text(name);
    const GitConfig config = parse_git_config(text);
    ASSERT_EQ(config.is_well_formed, path_exists(name + ".list")) << escape_unprintable(text);
    if (!config.is_well_formed) continue;
    ++well_formed_count;
    ASSERT_EQ(normalize_git_whitespace(format_git_config_list(config)),
              normalize_git_whitespace(read_text(name + ".list")))
        << escape_unprintable(text);
  }
  EXPECT_THAT(well_formed_count, AllOf(testing::Gt(kConfigCount / 4), testing::Lt(kConfigCount * 3 / 4)));
}

TEST(GitReference, NoDocumentedKeyThatNamesAProgramOrAFileCountsAsSafe) {
  // The keys that the last grep excludes are booleans and colours.
  const std::string keys = run_setup(
      "git help --config | grep -iE '^[^ ]*(cmd|command|program|helper|hook|path|editor|pager|tool|driver|"
      "proxy|file|dir|template|textconv|browser|viewer|options|askpass|loadpack|receivepack|vcs)$' |\n"
      "grep -vE '^(advice|color)\\.|^core.quotePath$'");
  const auto lines = split(keys, '\n');
  EXPECT_GT(lines.size(), 50);
  for (const std::string_view key : lines) {
    const size_t first_dot = key.find('.'), last_dot = key.rfind('.');
    const std::string subsection =
        first_dot == last_dot ? ""
                              : format_text(" \"{}\"", key.substr(first_dot + 1, last_dot - first_dot - 1));
    const std::string text =
        format_text("[{}{}]\n{} = a\n", key.substr(0, first_dot), subsection, key.substr(last_dot + 1));
    EXPECT_THAT(validate_git_config("", text).value_or(UnsafeConfigChange{}).reason,
                HasSubstr("allowlist of safe git settings"))
        << key;
  }
}

}  // namespace
}  // namespace cordon::test
