// Compares the Seatbelt profile's decisions with the policy's, for random policies and paths.
#include <gtest/gtest.h>

#include "unit/seatbelt_example.h"

namespace cordon::seatbelt {
namespace {

using example::expand_path;

const Strings kNames{"a", "b", "a", "b", "a.pem", "x1", "[id]", "q\"\\(", "new\nline"};
const Strings kSpecialNames{"a",       "b",       ".git",   ".GIT",         "hooks",         "config",
                            "HEAD",    "refs",    "heads",  "worktrees",    "remotes",       ".claude",
                            ".vscode", ".config", "fish",   "node_modules", "settings.json", ".ssh",
                            "id.pub",  ".kube",   ".netrc", ".docker",      "config.json",   ".cache",
                            "cordon"};
const Strings kGlobNames{"a",     "b",  "a",     "b",    "**",   "**",       "*",
                         "*.pem", "?1", "[a-b]", "[!a]", "[id]", "*{1,.pem}"};
const Strings kBasePaths{".", ".", ".", "~", "~/other", "/tmp/own", "~/.cache/cordon/own", "~/.ssh"};

class RandomPolicies : public example::RandomPaths {
 public:
  std::string generate_absolute_path(const Strings& names) {
    return expand_path(kBasePaths[next_below(kBasePaths.size())] + "/" + generate_path(names, 4));
  }

  std::vector<Entry> generate_entries(std::initializer_list<Key> keys, const Strings& names) {
    std::vector<Entry> generated_entries;
    for (const Key key : keys) {
      for (size_t count = next_below(3); count > 0; --count) {
        const std::string base_path = std::array{".", ".", "~", "~/other"}.at(next_below(4));
        const Source source =
            std::array{Source::user, Source::managed, Source::command_line}.at(next_below(3));
        generated_entries.push_back(example::make_entry(
            key, next_below(8) == 0 ? base_path : base_path + "/" + generate_path(names, 3), source));
      }
    }
    return generated_entries;
  }
};

std::string describe_entries(const Example& example) {
  std::string text;
  for (const Entry& entry : example.policy.settings.entries) text += "\n" + entry.describe();
  return text;
}

TEST(SeatbeltAgreement, ProfileNeverAllowsWhatThePolicyDenies) {
  const std::vector<std::tuple<const char*, std::string, FileChange>> changes{
      {"file-write-data", kFileType, FileChange::write},
      {"file-write-create", kFileType, FileChange::write},
      {"file-write-setugid", kFileType, FileChange::write},
      {"file-link", kFileType, FileChange::write},
      {"file-write-mode", kDirectoryType, FileChange::set_directory_attributes},
      {"file-write-create", kDirectoryType, FileChange::make_directory},
      {"file-write-create", kSymlinkType, FileChange::make_symlink},
      {"file-write-unlink", kFileType, FileChange::remove},
      {"file-write-unlink", kDirectoryType, FileChange::remove}};
  RandomPolicies random;
  FilesystemView filesystem;
  size_t allowed_count = 0;
  size_t denied_count = 0;
  for (int iteration = 0; iteration < 40; ++iteration) {
    const bool is_special = iteration % 2 == 0;
    const Example example(
        random.generate_entries({Key::allow_write, Key::deny_write, Key::deny_read, Key::allow_read},
                                is_special ? kSpecialNames : kGlobNames));
    for (int count = 0; count < 100; ++count) {
      const std::string path = random.generate_absolute_path(is_special ? kSpecialNames : kNames);
      if (example.policy.files.read_rules().is_hidden(path)) {
        ASSERT_FALSE(example.can_read(path) || example.allows("file-clone", path))
            << path << describe_entries(example);
      }
      for (const auto& [operation, type, change] : changes) {
        const bool is_allowed = example.allows(operation, path, type);
        ++(is_allowed ? allowed_count : denied_count);
        ASSERT_TRUE(!is_allowed || example.policy.files.check_write(path, change, filesystem).allowed)
            << operation << " " << type << " " << path << describe_entries(example);
      }
    }
  }
  EXPECT_GT(allowed_count, 5000U);
  EXPECT_GT(denied_count, 5000U);
}

TEST(SeatbeltAgreement, WithLiteralRulesProfileMatchesThePolicyExactly) {
  RandomPolicies random;
  for (int iteration = 0; iteration < 30; ++iteration) {
    const Example example(random.generate_entries(
        {Key::allow_write, Key::deny_write, Key::deny_read, Key::allow_read}, {"a", "b"}));
    for (int count = 0; count < 100; ++count) {
      const std::string path = random.generate_absolute_path(kNames);
      ASSERT_EQ(example.can_read(path), example.policy.files.check_read(path).allowed)
          << path << describe_entries(example);
      ASSERT_EQ(example.can_write(path), example.policy.files.check_write(path).allowed)
          << path << describe_entries(example);
    }
  }
}

TEST(SeatbeltAgreement, InTheProjectADeniedGlobMatchesExactlyAsInThePolicy) {
  RandomPolicies random;
  for (int iteration = 0; iteration < 40; ++iteration) {
    const std::string glob =
        random.generate_path({"a", "**", "*", "*.pem", "?1", "[a-b]", "[id]", "*{1,.pem}"}, 3);
    const Example example({example::make_entry(Key::deny_read, glob),
                           example::make_entry(Key::allow_read, random.generate_path({"a", "b"}, 2))});
    for (int count = 0; count < 100; ++count) {
      const std::string path = expand_path(random.generate_path(kNames, 4));
      ASSERT_EQ(example.can_read(path), example.policy.files.check_read(path).allowed)
          << path << describe_entries(example);
    }
  }
}

TEST(SeatbeltAgreement, NoDirectoryRenameChangesWhatARuleProtects) {
  RandomPolicies random;
  size_t protected_move_count = 0;
  for (int iteration = 0; iteration < 60; ++iteration) {
    std::vector<Entry> entries =
        random.generate_entries({Key::deny_write, Key::deny_read, Key::allow_read}, kGlobNames);
    entries.push_back(example::make_entry(iteration % 2 == 0 ? Key::deny_read : Key::deny_write,
                                          "**/" + random.generate_path({"a", "*.pem"}, 2)));
    if (iteration % 3 == 0) entries.push_back(example::make_entry(Key::allow_write, "~"));
    const Example example(entries);
    for (int count = 0; count < 150; ++count) {
      const std::string from = random.generate_absolute_path({"a", "b", "x1"});
      const std::string to = random.generate_absolute_path({"a", "b", "x1"});
      if (!example.can_remove(from, kDirectoryType) || !example.can_create(to, kDirectoryType)) continue;
      for (int sample = 0; sample < 6; ++sample) {
        const std::string suffix = "/" + random.generate_path(kNames, 2);
        const std::string description = from + " to " + to + " with " + suffix + describe_entries(example);
        protected_move_count += example.can_write(from + suffix) ? 0 : 1;
        ASSERT_TRUE(example.can_read(from + suffix) || !example.can_read(to + suffix)) << description;
        ASSERT_TRUE(example.policy.files.check_write(to + suffix).allowed ||
                    !example.can_write(from + suffix))
            << description;
        ASSERT_TRUE(example.can_write(from + suffix) || !example.can_write(to + suffix)) << description;
      }
    }
  }
  EXPECT_GT(protected_move_count, 100U);
}

}  // namespace
}  // namespace cordon::seatbelt
