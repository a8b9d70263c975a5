// A command cannot disable a rule by preventing the broker or init from reading the files that the rule
// depends on.
#include <csignal>

#include "base/format.h"
#include "support/comparisons.h"

namespace cordon::test {
namespace {

const std::string kRepositoryWithSubmodule =
    "git init -q; git init -q ~/library; git -C ~/library commit -q --allow-empty -m a\n"
    "git -c protocol.file.allow=always submodule -q add ~/library sub\n";

// The git directory of a registered submodule cannot be moved at all, so the tests unregister the submodule
// first.
const std::string kUnregisterSubmodule = "\ngit config --remove-section submodule.sub";

// Returns a script that runs `command` while `directory` has mode 0, after a delay long enough for the broker
// to rescan. The script exits with the status of `command`.
std::string wrap_with_inaccessible_directory(const std::string& directory, const std::string& command) {
  return format_text(
      "exec 9< {}; chmod 0 /dev/fd/9; sleep 0.02; {}; status=$?; chmod 755 /dev/fd/9; exit $status",
      directory, command);
}

TEST(UnreadableDirectories, AnInaccessibleDirectoryDoesNotSkipRepositoryValidation) {
  run_setup(kRepositoryWithSubmodule + kUnregisterSubmodule);
  const std::string script = "cd .git/modules/sub; mv HEAD kept; echo '[core] fsmonitor = x' >> config; " +
                             wrap_with_inaccessible_directory("..", "mv kept HEAD");
  EXPECT_THAT(run_sandboxed(script), FailsWithErrno(EACCES));
  EXPECT_FALSE(path_exists(".git/modules/sub/HEAD"));
  EXPECT_THAT(run_native(script), Succeeds());
}

TEST(UnreadableDirectories, AnInaccessibleDirectoryDoesNotDropItsDerivedRules) {
  run_setup(
      "for r in . nested; do git init -q $r; git -C $r config core.hooksPath h; mkdir $r/h; done\n"
      "mkdir .claude; touch shared.json; ln -s ../shared.json .claude/settings.json");
  for (const std::string hooks : {"h", "nested/h"}) {
    EXPECT_TRUE(denies_write(
        "touch free; cd " + hooks + "; " + wrap_with_inaccessible_directory("..", "echo x > pre-commit"),
        hooks));
  }
  EXPECT_TRUE(
      denies_write(wrap_with_inaccessible_directory(".claude", "echo {} > shared.json"), "shared.json"));
  // Without capabilities the broker cannot verify that the directory contains no repository.
  EXPECT_THAT(run_sandboxed("mkdir -p a/b; cd a/b; " + wrap_with_inaccessible_directory("..", "touch free")),
              ExitsWith(host_has_namespaces() ? 0 : 1));
}

TEST(UnreadableDirectories, AGitDirectoryThatSetsHooksPathCannotBeRenamed) {
  run_setup(kRepositoryWithSubmodule + kUnregisterSubmodule);
  EXPECT_THAT(run_sandboxed("mv .git/modules/{sub,away} && mv .git/modules/{away,sub}"), Succeeds());
  run_setup("git -C sub config core.hooksPath h");
  EXPECT_TRUE(denies_write("mv .git/modules/{sub,away}", ".git/modules"));
  EXPECT_TRUE(denies_write("mv .git/{modules,away}", ".git/modules"));
}

TEST(UnreadableDirectories, InitsLimitsCannotBeLowered) {
  EXPECT_THAT(run_sandboxed("prlimit --pid $$ --nofile=50:50 && ulimit -n"), Prints("50\n"));
  for (const char* pid : {"1", "2"}) {
    EXPECT_THAT(run_sandboxed(format_text("prlimit --pid {} --nofile=0:0", pid)),
                AllOf(Fails(), OutputContains("not permitted")));
  }
}

TEST(UnreadableDirectories, AReplacedHiddenFileCannotBeReopenedThroughADescriptor) {
  const std::string script =
      "python3 -c 'import os; held = os.open(\".env\", os.O_PATH); print(\"ready\", flush=True); input()\n"
      "print(open(f\"/proc/self/fd/{held}\").read())'";
  for (const bool is_hidden : {true, false}) {
    write_text(".env", "s3cret");
    Process process(make_sandboxed_argv(script, {"--deny-read", is_hidden ? ".env" : "other"}));
    ASSERT_TRUE(process.wait_for_output("ready"));
    run_setup("touch new; mv new .env");
    process.send("\n");
    EXPECT_EQ(testing::Value(process.finish(), OutputContains("s3cret")), !is_hidden);
  }
}

TEST(UnreadableDirectories, ASymlinkInAHiddenDirectoryHidesItsTarget) {
  write_text("~/dotfiles/aws", "s3cret");
  write_text("real.env", "s3cret");
  run_setup("mkdir ~/.aws; ln -s ../dotfiles/aws ~/.aws/credentials; ln -s real.env a.secret");
  for (const Strings& flags : {Strings{}, kBrokerAllOpens}) {
    EXPECT_TRUE(denies_read("cat ~/dotfiles/aws", flags));
    EXPECT_TRUE(denies_read("cat ~/.aws/credentials", flags));
  }
  EXPECT_TRUE(denies_read("cat a.secret", kBrokerAllOpens));
}

TEST(UnreadableDirectories, AStoppedSandboxBlocksNoOtherSandbox) {
  Process flood(make_sandboxed_argv("echo ready; read; for i in {1..5000}; do : > ~/$i; done 2> /dev/null"));
  ASSERT_TRUE(flood.wait_for_output("ready"));
  flood.send_signal(SIGSTOP);
  flood.send("\n");
  EXPECT_THAT(run_sandboxed("for i in {1..50}; do touch a; mv a b; done"), Succeeds());
}

}  // namespace
}  // namespace cordon::test
