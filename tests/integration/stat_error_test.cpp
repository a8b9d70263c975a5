// A path for which stat fails is not treated as absent when a rule depends on that path.
#include <sys/mount.h>

#include "support/comparisons.h"

namespace cordon::test {
namespace {

struct StatErrorCase {
  std::string name;
  std::string setup_script;
  std::string path;
  std::string denied_command;  // Runs in the project's subdirectory `below`.
};

void PrintTo(const StatErrorCase& test_case, std::ostream* stream) {
  *stream << test_case.name;
}

// Runs `script` sandboxed, while every access or stat syscall on `path` fails with EIO in every process.
Result run_with_stat_errors(const std::string& path, const std::string& script, const Options& options = {}) {
  Strings argv{"strace", "-fqq", "-o", kHome + "/trace",
               "-P",     path,   "-e", "inject=?access,faccessat,faccessat2,%%stat:error=EIO"};
  std::ranges::copy(make_sandboxed_argv(script), std::back_inserter(argv));
  const Result result = run_program(argv, options);
  EXPECT_THAT(read_text("~/trace"), HasSubstr("INJECTED"));
  return result;
}

class StatErrors : public testing::TestWithParam<StatErrorCase> {};

TEST_P(StatErrors, DropNoRule) {
  NEEDS_A_DEBUGGER();
  const StatErrorCase& test_case = GetParam();
  run_setup("mkdir below; " + test_case.setup_script);

  const std::string script = test_case.denied_command + " && echo $((6 * 7))";
  EXPECT_THAT(run_with_stat_errors(test_case.path, script, {.cwd = "below"}).out, IsEmpty());
  EXPECT_THAT(run_native(script, {.cwd = "below"}), Prints("42\n"));
}

const std::string kDenyInParentSettings =
    R"(mkdir .claude; echo '{"sandbox": {"filesystem": {"denyWrite": ["below/kept"]}}}' > .claude/settings.json)";

INSTANTIATE_TEST_SUITE_P(
    , StatErrors,
    testing::Values(
        StatErrorCase{"ForSettingsAbove", kDenyInParentSettings, kProject + "/.claude", "touch kept"},
        StatErrorCase{"ForTheRepository", "git init -q; git config core.hooksPath below/hooks",
                      kProject + "/.git", "mkdir -p hooks && touch hooks/pre-commit"},
        StatErrorCase{"ForLinkedCredentials", "mkdir ~/.aws; touch ~/key; ln -s ~/key ~/.aws/credentials",
                      kHome + "/.aws", "cat ~/key"}),
    testing::PrintToStringParamName());

TEST(StatError, LeavesTheWslDistroMountHidden) {
  NEEDS_A_DEBUGGER();
  {
    const ScopedPrivileges privileged;
    ASSERT_EQ(mount("wsl", "/mnt", "tmpfs", 0, nullptr), 0);
    write_text("/mnt/wslg/distro/key", "s3cret");
  }
  EXPECT_THAT(run_with_stat_errors("/mnt/wslg/distro", "cat /mnt/wslg/distro/key"),
              Not(OutputContains("s3cret")));
  EXPECT_THAT(run_native("cat /mnt/wslg/distro/key"), Prints("s3cret"));
  const ScopedPrivileges privileged;
  umount2("/mnt", MNT_DETACH);
}

}  // namespace
}  // namespace cordon::test
