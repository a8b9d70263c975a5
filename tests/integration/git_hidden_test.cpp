// Git works in a worktree that contains a hidden file, and neither stages nor deletes that file.
#include "support/comparisons.h"

namespace cordon::test {
namespace {

struct HiddenEnvCase {
  std::string name;
  std::string setup_script;
  std::string cwd;
};

void PrintTo(const HiddenEnvCase& test_case, std::ostream* stream) {
  *stream << test_case.name;
}

class HiddenEnv : public testing::TestWithParam<HiddenEnvCase> {};

TEST_P(HiddenEnv, IsUnaffectedByCommonGitCommands) {
  run_setup("git init -q; mkdir sub; echo 1 > sub/file; git add .; git commit -qm one\n" +
            GetParam().setup_script);
  const std::string show_state = "cat .env; git ls-files -sv .env; git status --short .env";
  const std::string before = run_setup(show_state);
  const Result result = run_sandboxed(
      "set -e; cd ~/project/sub; echo 2 > file; git status --short; git add -A; git commit -qm two\n"
      "echo 3 > file; git stash -qu; cat file; git stash pop -q; git commit -qam three; git reset -q --hard "
      "HEAD~\n"
      "git diff; git log --format=%s --name-only -1; ! cat ../.env 2> /dev/null",
      {"--deny-read", "~/project/.env", "--quiet"}, {.cwd = GetParam().cwd});
  EXPECT_THAT(result, Prints(" M file\n2\ntwo\n\nsub/file\n"));
  EXPECT_EQ(result.err, "");
  EXPECT_EQ(run_setup(show_state), before);
  EXPECT_THAT(run_native("git fsck --no-dangling && git log --all -p"),
              AllOf(Succeeds(), Not(OutputContains("s3cret"))));
}

const std::string kTrackEnvFile = "echo old > .env; git add .; git commit -qm env; ";
const std::string kModifyEnvFile = kTrackEnvFile + "echo s3cret > .env; ";

INSTANTIATE_TEST_SUITE_P(
    , HiddenEnv,
    testing::Values(
        HiddenEnvCase{"Untracked", "echo s3cret > .env"},
        HiddenEnvCase{"AsNewAsTheIndex", kTrackEnvFile + "touch -r .env .git/index"},
        HiddenEnvCase{"Changed", kModifyEnvFile},
        HiddenEnvCase{"ChangedAboveTheDirectory", kModifyEnvFile, "sub"},
        HiddenEnvCase{"SkippedByTheUser", kModifyEnvFile + "git update-index --skip-worktree .env"},
        HiddenEnvCase{"InAnIndexOfVersion4", kModifyEnvFile + "git update-index --index-version 4"},
        HiddenEnvCase{"InAnIndexWithOffsets",
                      kModifyEnvFile + "git config index.threads 2; git update-index --force-write-index"}),
    testing::PrintToStringParamName());

}  // namespace
}  // namespace cordon::test
