// A preexisting hard link does not let a write reach a file outside the sandbox.
#include "support/comparisons.h"

namespace cordon::test {
namespace {

const std::string kLinkToStore = R"sh(rm -rf ~/store node_modules moved; mkdir -p ~/store node_modules/tool
  echo old > ~/store/file; chmod 755 ~/store/file; ln ~/store/file node_modules/tool/index.js)sh";

TEST(HardLinks, AWriteChangesTheProjectsFileAndNotTheStores) {
  for (const std::string write_command :
       {"echo new >> $F", "echo new > $F", "python3 -c \"import os; os.truncate('$F', 1)\"",
        "mv $F moved; F=moved; echo new >> $F", "ln $F moved; echo new 1<> $F"}) {
    const std::string script = "F=node_modules/tool/index.js; " + write_command + "; stat -c %a $F; cat $F";
    run_setup(kLinkToStore);
    const std::string unsandboxed_output = run_setup(script);
    EXPECT_NE(read_text("~/store/file"), "old\n") << write_command;
    run_setup(kLinkToStore);
    EXPECT_THAT(run_sandboxed(script),
                AllOf(Prints(unsandboxed_output), OutputContains("is now a separate copy")))
        << write_command;
    EXPECT_EQ(read_text("~/store/file"), "old\n") << write_command;
  }
}

TEST(HardLinks, AWriteThroughADescriptorDoesNotReachTheStore) {
  for (const std::string unlink_command : {"true", "rm $F", "rm -r node_modules"}) {
    run_setup(kLinkToStore);
    const std::string script =
        "F=node_modules/tool/index.js; exec 3< $F; " + unlink_command + "; echo new > /dev/fd/3";
    EXPECT_THAT(run_sandboxed(script), AllOf(Fails(), OutputContains("it is a hard link"))) << unlink_command;
    EXPECT_EQ(read_text("~/store/file"), "old\n") << unlink_command;
    run_setup(kLinkToStore + "\n" + script);
    EXPECT_EQ(read_text("~/store/file"), "new\n") << unlink_command;
  }
}

TEST(HardLinks, AHardLinkInTheCacheOnTheProjectsMountDoesNotReachTheStore) {
  run_setup(kLinkToStore);
  const std::string script =
      "F=~/.cache/cordon/projects$PWD/_/files/x; ln node_modules/tool/index.js $F && echo new > $F; cat $F";
  EXPECT_THAT(run_sandboxed(script, {"--allow-write", "~", "--deny-write", "~/store"}), Prints("new\n"));
  EXPECT_EQ(read_text("~/store/file"), "old\n");
}

TEST(HardLinks, AHardLinkIsNotBrokenWhileAHostProcessWrites) {
  run_setup(kLinkToStore);
  const std::string script = "cordon run -c 'echo new >> node_modules/tool/index.js'";
  EXPECT_THAT(run_native("exec 3>> ~/store/file; " + script),
              AllOf(Fails(), OutputContains("another program is writing")));
  EXPECT_THAT(run_native(script), Succeeds());
}

TEST(HardLinks, AProtectedFileIsUnchangedByAWriteToItsHardLink) {
  run_setup("echo old > .mcp.json; ln .mcp.json plain");
  EXPECT_THAT(run_sandboxed("echo new > plain; cat plain .mcp.json"), Prints("new\nold\n"));
}

TEST(HardLinks, LinksThatAreAllWritableKeepOneInode) {
  run_setup("mkdir -p a/b c/d; echo old > a/b/one; ln a/b/one c/d/two; ln a/b/one three");
  EXPECT_THAT(
      run_sandboxed(
          "echo new > a/b/one; cat c/d/two; exec 3< three; rm three; echo last > /dev/fd/3; cat a/b/one"),
      Prints("new\nlast\n"));
}

TEST(HardLinks, AReadOnlyFileIsNeitherWrittenNorCopied) {
  run_setup(kLinkToStore + "; chmod 444 ~/store/file");
  EXPECT_THAT(run_sandboxed("echo new > node_modules/tool/index.js"),
              AllOf(Fails(), OutputContains("Permission denied")));
  EXPECT_THAT(run_native("stat -c %h ~/store/file"), Prints("2\n"));
}

TEST(HardLinks, ASandboxCreatedLinkKeepsOneInodeInALargeProject) {
  run_setup(
      "mkdir a m z; echo 1 > a/f; cd m; seq 12000 | xargs touch; cd ../z; seq 12000 | xargs touch; mkdir "
      "deep");
  EXPECT_THAT(run_sandboxed("ln a/f z/deep/f; echo 2 >> a/f; cat z/deep/f"),
              AllOf(Prints("1\n2\n"), Not(OutputContains("cordon: "))));
  EXPECT_THAT(run_sandboxed("echo 3 >> a/f; mv z y; echo 4 >> a/f; cat y/deep/f"),
              AllOf(Prints("1\n2\n3\n4\n"), Not(OutputContains("cordon: "))));
}

TEST(HardLinks, WritableLinksShareTheCopyWhenTheStoresLinkIsBroken) {
  run_setup(kLinkToStore);
  EXPECT_THAT(
      run_sandboxed("ln node_modules/tool/index.js moved; echo new >> moved; cat node_modules/tool/index.js"),
      AllOf(Prints("old\nnew\n"), OutputContains("~/project/moved is now a separate copy")));
  EXPECT_EQ(read_text("~/store/file"), "old\n");
}

TEST(HardLinks, TheCopyKeepsHolesAndTheWholeMode) {
  run_setup(kLinkToStore + "; truncate -s 1G ~/store/file; chmod 2755 ~/store/file");
  EXPECT_THAT(
      run_sandboxed(
          "F=node_modules/tool/index.js; : 1<> $F; stat -c '%h %a %s' $F; test $(stat -c %b $F) -lt 99"),
      Prints("1 2755 1073741824\n"));
}

}  // namespace
}  // namespace cordon::test
