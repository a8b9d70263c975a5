// Each command of a session sees the host as of its own start.
#include <sys/mount.h>
#include <sys/statvfs.h>

#include "base/format.h"
#include "support/comparisons.h"
#include "support/hosts.h"

namespace cordon::test {
namespace {

Result run_in_long_session(const std::string& script, const Options& options = {}) {
  return run_sandboxed(script, {"--session", "long"}, options);
}

class LongSessions : public testing::Test {
  void SetUp() override { ASSERT_THAT(run_in_long_session("touch $TMPDIR/first"), Succeeds()); }
  void TearDown() override { EXPECT_THAT(run_cordon({"session", "stop", "--all"}), Succeeds()); }
};

const std::string kCheckSameSandbox = "; test -e $TMPDIR/first";

TEST_F(LongSessions, NewFilesToolchainsAndSkillsAreReadable) {
  write_text("~/spec.md", "spec\n");
  write_text("~/.nvm/versions/1/bin/tool", "#!/bin/sh\necho tool\n", 0755);
  write_text("~/.claude/skills/new/SKILL.md", "skill\n");
  write_text("~/.npmrc", "registry=https://registry.example/\n");
  EXPECT_THAT(
      run_in_long_session(
          "cat ~/spec.md ~/.claude/skills/new/SKILL.md; ~/.nvm/versions/1/bin/tool; npm config get registry" +
          kCheckSameSandbox),
      Prints("spec\nskill\ntool\nhttps://registry.example/\n"));
  run_setup("rm -r ~/spec.md ~/.nvm");
  EXPECT_THAT(run_in_long_session("ls ~; test -e ~/.nvm || echo gone" + kCheckSameSandbox),
              Prints("project\ngone\n"));
}

TEST_F(LongSessions, AnUnknownToolchainWorksOnceItIsOnThePath) {
  write_text("~/.newlang/bin/newlang", "#!/bin/sh\necho runs\n", 0755);
  EXPECT_THAT(run_in_long_session("cat ~/.newlang/bin/newlang"), Fails());
  EXPECT_THAT(run_in_long_session("newlang",
                                  {.env = {format_text("PATH={}/.newlang/bin:{}", kHome, getenv("PATH"))}}),
              Prints("runs\n"));
}

TEST_F(LongSessions, AReplacedConfigurationIsCurrentWhileProcessesAreOrphaned) {
  EXPECT_THAT(run_in_long_session("while sleep 0.25; do (true &); done &> /dev/null &"), Succeeds());
  write_text("~/notes", "");
  for (const std::string name : {"First", "Second", "Third"}) {
    run_setup("git config --global user.name " + name + "; echo " + name + " > ~/new; mv ~/new ~/notes");
    EXPECT_THAT(run_in_long_session("git config user.name; cat ~/notes" + kCheckSameSandbox),
                Prints(name + "\n" + name + "\n"));
  }
}

TEST_F(LongSessions, ARunningCommandGetsAReplacedFileWhileItOrphansProcesses) {
  Process command(make_sandboxed_argv(
      "echo ready; until test \"$(git config user.name)\" = New; do (true &); sleep 0.25; done"));
  ASSERT_TRUE(command.wait_for_output("ready"));
  run_setup("git config --global user.name New");
  EXPECT_THAT(command.finish(), Succeeds());
}

TEST_F(LongSessions, WritesWorkAfterTheHostReplacesADirectory) {
  for (const char* script :
       {"cd; rm -r project; git init -q project", "rm -rf ~/.cache", "rm -rf /tmp/*", "rm -rf ~/.local"}) {
    run_setup(script);
    ASSERT_EQ(chdir(kProject.c_str()), 0);
    EXPECT_THAT(
        run_in_long_session("set -e; echo 1 > file; touch $TMPDIR/t; d=$(npm config get cache)/_cacache; "
                            "mkdir -p $d ~/.tool; touch $d/f ~/.tool/f"),
        AllOf(Succeeds(), OutputContains("was removed or replaced")))
        << script;
    EXPECT_EQ(read_text("file"), "1\n");
  }
}

TEST_F(LongSessions, ACacheShowsWhatTheHostAddsToIt) {
  NEEDS_NAMESPACES("the host's cache is layered by a mount");
  const std::string script =
      "mkdir -p ~/.cache/pip; echo own > ~/.cache/pip/own; cat ~/.cache/pip/{first,second}";
  EXPECT_THAT(run_in_long_session(script), FailsWithErrno(ENOENT));
  write_text("~/.cache/pip/first", "1\n");
  EXPECT_EQ(run_in_long_session(script).out, "1\n");
  write_text("~/.cache/pip/second", "2\n");
  EXPECT_THAT(run_in_long_session(script + kCheckSameSandbox), Prints("1\n2\n"));
  EXPECT_FALSE(path_exists("~/.cache/pip/own"));
}

TEST(LongSessionSpace, NoDeletedFileIsHeld) {
  // A filesystem of its own, so that other tests do not change the free space.
  {
    const ScopedPrivileges privileged;
    ASSERT_EQ(mount("disk", "/var/tmp", "tmpfs", 0, "mode=1777,size=64M"), 0);
  }
  const Options options{.env = {"HOME=/var/tmp/home"}};
  const auto get_used_megabytes = [] {
    struct statvfs status{};
    EXPECT_EQ(statvfs("/var/tmp", &status), 0);
    return (status.f_blocks - status.f_bfree) * status.f_bsize >> 20;
  };
  run_setup("mkdir ~; head -c 10M /dev/zero | tee ~/large > /var/tmp/large", options);
  EXPECT_THAT(run_in_long_session("cmp ~/large /var/tmp/large", options), Succeeds());
  EXPECT_EQ(get_used_megabytes(), 20);
  run_setup("rm ~/large /var/tmp/large", options);
  EXPECT_TRUE(wait_until([&] { return get_used_megabytes() == 0; }));
  EXPECT_THAT(run_cordon({"session", "stop", "--all"}, options), Succeeds());
}

}  // namespace
}  // namespace cordon::test
