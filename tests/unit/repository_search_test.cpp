#include <gtest/gtest.h>

#include "base/error.h"
#include "base/files.h"
#include "policy/fs/protected_path_search.h"
#include "unit/example_policy.h"

namespace cordon {
namespace {

class RepositorySearch : public testing::Test {
 protected:
  RepositorySearch() {
    if (mkdtemp(root_directory_.data()) == nullptr) fail_errno("create", root_directory_);
  }
  ~RepositorySearch() override { remove_tree(root_directory_); }

  void make_git_directory(const std::string& path, const std::string& config = "") const {
    for (const char* name : {"/objects", "/refs"})
      create_directories(join_path(root_directory_, path) + name, 0700);
    replace_file(join_path(root_directory_, path) + "/HEAD", "ref: refs/heads/main\n", 0600);
    replace_file(join_path(root_directory_, path) + "/config", config, 0600);
  }

  bool is_protected(const std::string& path, size_t max_directories = kMaxDirectoriesToSearch) const {
    Settings settings = example::make_settings();
    settings.directories.working = settings.directories.project = root_directory_;
    const std::vector<PathRule> rules =
        find_protected_paths({settings, example::make_host_paths()}, max_directories);
    return std::ranges::any_of(rules, [&](const PathRule& rule) {
      return rule.pattern.matches_subtree(join_path(root_directory_, path));
    });
  }

  std::string root_directory_ = resolve_path(testing::TempDir()).real_path + "/cordon-search-XXXXXX";
};

TEST_F(RepositorySearch, FindsHooksAndBareRepositoriesAtAnyDepth) {
  make_git_directory("a/b/c/d/e/f/g/.git", "[core]\nhooksPath = own\n");
  make_git_directory("a/b/c/d/e/f/bare");
  EXPECT_TRUE(is_protected("a/b/c/d/e/f/g/own/pre-commit"));
  EXPECT_TRUE(is_protected("a/b/c/d/e/f/bare/config"));
  EXPECT_FALSE(is_protected("a/b/c/d/e/f/g/source.c"));
}

TEST_F(RepositorySearch, ThrowsInsteadOfSkippingDirectoriesPastTheLimit) {
  create_directories(root_directory_ + "/a/b/c", 0700);
  EXPECT_FALSE(is_protected("a", 4));
  EXPECT_THROW(is_protected("a", 3), Error);
}

}  // namespace
}  // namespace cordon
