// Locating a repository's directories, with and without verification.
#include <gmock/gmock.h>

#include "git/format/repository.h"
#include "unit/scratch_directory.h"

namespace cordon {
namespace {

class FindRepository : public testing::Test {
 protected:
  FindRepository() {
    scratch_.write_file("main/.git/HEAD", "");
    scratch_.write_file("main/.git/worktrees/w/HEAD", "");
    scratch_.write_file("main/.git/worktrees/w/commondir", "../..\n");
    scratch_.write_file("main/.git/worktrees/w/gitdir", scratch_.get_path("linked/.git\n"));
    scratch_.write_file("linked/.git", "gitdir: ../main/.git/worktrees/w\n");
  }

  auto has_directories(const char* worktree, const char* git_directory, const char* common_directory) const {
    return testing::Optional(testing::FieldsAre(scratch_.get_path(worktree), scratch_.get_path(git_directory),
                                                scratch_.get_path(common_directory)));
  }

  ScratchDirectory scratch_;
};

TEST_F(FindRepository, FindsTheNearestRepositoryFromOutsideItsGitDirectory) {
  EXPECT_THAT(find_repository(scratch_.get_path("main/a/b")),
              has_directories("main", "main/.git", "main/.git"));
  EXPECT_THAT(find_repository(scratch_.get_path("linked/a")),
              has_directories("linked", "main/.git/worktrees/w", "main/.git"));
  EXPECT_FALSE(find_repository(scratch_.get_path("main/.git/worktrees")));
}

TEST_F(FindRepository, VerifiesALinkedWorktreeByItsBackReference) {
  EXPECT_THAT(find_verified_repository(scratch_.get_path("linked"), {}),
              has_directories("linked", "main/.git/worktrees/w", "main/.git"));
  EXPECT_EQ(find_main_worktree(scratch_.get_path("linked")), scratch_.get_path("main"));

  for (const char* gitfile : {"gitdir: ../main/.git/worktrees/w\n", "gitdir: ../main/.git\n"}) {
    scratch_.write_file("download/.git", gitfile);
    EXPECT_FALSE(find_verified_repository(scratch_.get_path("download"), {})) << gitfile;
    EXPECT_FALSE(find_main_worktree(scratch_.get_path("download"))) << gitfile;
  }
}

TEST_F(FindRepository, VerificationIgnoresAForeignCommonDirectory) {
  scratch_.write_file("download/.git/commondir", "../../main/.git\n");
  EXPECT_THAT(find_verified_repository(scratch_.get_path("download"), {}),
              has_directories("download", "download/.git", "download/.git"));
  scratch_.write_file("archive/.git", "gitdir: store\n");
  scratch_.write_file("archive/store/HEAD", "");
  scratch_.write_file("archive/store/commondir", "../../main/.git\n");
  EXPECT_THAT(find_verified_repository(scratch_.get_path("archive"), {}),
              has_directories("archive", "archive/store", "archive/store"));
}

TEST_F(FindRepository, VerifiesASubmoduleOnlyInsideItsSuperproject) {
  scratch_.write_file("main/.git/modules/sub/HEAD", "");
  scratch_.write_file("main/sub/.git", "gitdir: ../.git/modules/sub\n");
  EXPECT_THAT(find_verified_repository(scratch_.get_path("main/sub"), {scratch_.get_path("main")}),
              has_directories("main/sub", "main/.git/modules/sub", "main/.git/modules/sub"));
  EXPECT_FALSE(find_verified_repository(scratch_.get_path("main/sub"), {}));
}

}  // namespace
}  // namespace cordon
