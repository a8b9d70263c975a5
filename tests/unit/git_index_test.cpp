// Tests that the index editor changes only the skip-worktree flag and tolerates arbitrary input.
#include <gtest/gtest.h>

#include <random>

#include "base/text.h"
#include "git/format/index.h"
#include "git/format/layout.h"

namespace cordon {
namespace {

std::string make_index(const Strings& names) {
  std::string index = std::string("DIRC\0\0\0\2\0\0\0", 11) + static_cast<char>(names.size());
  for (const std::string& name : names) {
    index += std::string(60, 'x') + '\0' + static_cast<char>(name.size()) + name;
    index.append(8 - (62 + name.size()) % 8, '\0');
  }
  return index + std::string("TREE\0\0\0\1t", 9) + std::string(20, '\0');
}

std::optional<std::string> mark_skip_worktree(const std::string& index, std::string_view entry_name) {
  return set_skip_worktree_flags(index, [&](std::string_view name, bool) { return name == entry_name; });
}

TEST(GitIndex, ClearingSkipWorktreeRestoresTheOriginalEntries) {
  for (size_t length = 1; length < 20; ++length) {
    const std::string name(length, 'b');
    const std::string index = make_index({"a", name, "c"});
    EXPECT_EQ(mark_skip_worktree(index, "absent"), std::nullopt);
    const std::string marked = mark_skip_worktree(index, name).value_or("");
    EXPECT_EQ(mark_skip_worktree(marked, name), std::nullopt);
    EXPECT_EQ(mark_skip_worktree(marked, "").value_or("").substr(0, index.size() - 20),
              index.substr(0, index.size() - 20));
  }
}

TEST(GitIndex, OutputForCorruptedInputIsStillParsable) {
  std::mt19937 random(1);
  const std::string index = make_index({"a", ".env", "c"});
  size_t edited_count = 0;
  for (int iteration = 0; iteration < 20'000; ++iteration) {
    std::string corrupted = index.substr(0, iteration % 4 == 0 ? random() % index.size() : index.size());
    if (!corrupted.empty())
      corrupted[random() % corrupted.size()] = static_cast<char>(random() % 2 == 0 ? random() : 4);
    const auto marked = mark_skip_worktree(corrupted, ".env");
    if (!marked) continue;
    ++edited_count;
    EXPECT_TRUE(mark_skip_worktree(*marked, "")) << iteration;
  }
  EXPECT_GT(edited_count, 1000);
}

TEST(Gitfile, HasATargetOnlyIfItsPathIsUnambiguous) {
  EXPECT_EQ(parse_gitfile_target("/p/a/b", "gitdir: ../../.git/modules/b\n"), "/p/.git/modules/b");
  EXPECT_EQ(parse_gitfile_target("/p/a", "gitdir: /p/.git/worktrees/a"), "/p/.git/worktrees/a");
  for (const char* text :
       {"", "gitdir: ", "gitdir:/p", "gitdir:  /p", "gitdir: /p \n", "gitdir: link/../.git"})
    EXPECT_EQ(parse_gitfile_target("/p", text), std::nullopt) << text;
}

}  // namespace
}  // namespace cordon
