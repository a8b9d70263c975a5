// Which paths a sandboxed command may write.
#include <sys/mount.h>
#include <sys/syscall.h>

#include <csignal>

#include "support/comparisons.h"

namespace cordon::test {
namespace {

TEST(Writes, TheProjectIsWritable) {
  EXPECT_THAT(run_sandboxed("mkdir a && echo text > a/file && mv a b"), Succeeds());
  EXPECT_EQ(read_text("b/file"), "text\n");
}

TEST(Writes, NothingElseIsWritable) {
  for (const std::string directory : {"~/other", "/tmp/other", "/var/tmp/other", "~/project-2"}) {
    for (const char* change :
         {"echo x > new", "echo x >> file", "truncate -s0 file", "rm file", "mv file moved", "mkdir new",
          "ln -s file new", "chmod 600 file", "touch -d 2001-01-01 file", "mkfifo new", "ln file new",
          "mv file ~/project/"}) {
      run_setup("rm -rf file " + directory);
      write_text(directory + "/file", "old");
      if (directory.starts_with('~') || !host_has_namespaces()) {
        EXPECT_TRUE(denies_write("cd " + directory + " && " + change, directory));
        continue;
      }
      const std::string before = snapshot_tree(directory);
      EXPECT_THAT(run_sandboxed("cd " + directory + " && " + change), Succeeds());
      EXPECT_EQ(snapshot_tree(directory), before) << change;
    }
  }
}

TEST(Writes, AHardLinkBringsNoFileIntoTheProject) {
  write_text("~/other/file", "old");
  EXPECT_TRUE(denies_write("ln ~/other/file link && echo x > link", "~/other"));
}

TEST(Writes, TheProjectsAncestorsAreNotWritable) {
  EXPECT_TRUE(denies_write("touch ../beside", "~/beside"));
  EXPECT_TRUE(denies_write("mv ~/project ~/moved", "~/moved"));
}

TEST(Writes, ASymlinkInTheProjectDoesNotEscapeIt) {
  write_text("~/other/file", "old");
  run_setup("ln -s ~/other directory; ln -s ~/other/file file; ln -s ~/other/absent dangling");
  for (const char* script : {"echo x > directory/new", "echo x > file", "echo x > dangling", "chmod 600 file",
                             "echo y > /proc/self/root$HOME/other/file"}) {
    EXPECT_TRUE(denies_write(script, "~/other"));
  }
}

TEST(Writes, ADenialIsAnOrdinaryErrno) {
  EXPECT_THAT(run_sandboxed("touch ~/new"),
              AnyOf(OutputContains("Read-only file system"), OutputContains("Permission denied")));
  EXPECT_THAT(run_sandboxed("touch .mcp.json"), OutputContains("Permission denied"));
}

TEST(Writes, AllowWriteGrantsOnlyTheNamedDirectoryOrFile) {
  run_setup("mkdir ~/other ~/more; touch ~/more/granted ~/more/beside");
  const Strings flags = {"--allow-write", "~/other", "--allow-write", "~/more/granted"};
  EXPECT_THAT(run_sandboxed("mkdir ~/other/new && echo x > ~/more/granted", flags), Succeeds());
  EXPECT_TRUE(path_exists("~/other/new"));
  EXPECT_EQ(read_text("~/more/granted"), "x\n");
  EXPECT_TRUE(denies_write("echo x > ~/more/beside", "~/more", flags));
}

TEST(Writes, AllowWriteFollowsASymlink) {
  run_setup("mkdir ~/real; ln -s real ~/link");
  EXPECT_THAT(run_sandboxed("touch ~/link/a ~/real/b", {"--allow-write", "~/link"}), Succeeds());
}

TEST(Writes, AGrantOfAMissingDirectoryNeitherStopsTheRunNorGrantsItsParent) {
  EXPECT_TRUE(denies_write("touch ~/beside", "~/beside", {"--allow-write", "~/absent/directory"}));
}

TEST(Writes, AFileMovesBetweenWritableDirectories) {
  run_setup("mkdir ~/other");
  EXPECT_THAT(
      run_sandboxed("echo x > $TMPDIR/a && mv $TMPDIR/a b && mv b ~/other/c", {"--allow-write", "~/other"}),
      Succeeds());
  EXPECT_EQ(read_text("~/other/c"), "x\n");
}

TEST(Writes, DenyWriteWinsOverEveryGrant) {
  write_text("locked/inner/file", "old");
  const Strings flags = {"--deny-write", "locked", "--allow-write", "locked/inner"};
  EXPECT_THAT(run_sandboxed("cat locked/inner/file && touch free", flags), Prints("old"));
  EXPECT_TRUE(denies_write("echo x > locked/inner/file", "locked", flags));
  EXPECT_TRUE(denies_write("mv locked moved", "locked", flags));
}

TEST(Writes, DenyWriteHoldsForAnAbsentPath) {
  EXPECT_TRUE(denies_write("mkdir -p a/b && touch a/b/c", "a/b", {"--deny-write", "a/b"}));
}

TEST(Writes, ADenyWriteGlobAppliesInANewDirectory) {
  const Strings flags = {"--deny-write", "**/*.pem"};
  EXPECT_THAT(run_sandboxed("mkdir -p a/b && touch a/b/key.txt", flags), Succeeds());
  EXPECT_TRUE(denies_write("mkdir -p c/d && touch c/d/key.pem", "c/d/key.pem", flags));
  EXPECT_TRUE(denies_write("touch key.pem", "key.pem", flags));
}

TEST(Writes, DenyWriteFollowsASymlink) {
  run_setup("mkdir real; ln -s real link");
  EXPECT_TRUE(denies_write("touch real/new", "real", {"--deny-write", "link"}));
  EXPECT_TRUE(denies_write("rm link", "link", {"--deny-write", "link"}));
}

TEST(Writes, TheTempDirectoryWorksOnFirstUseAndIsPrivate) {
  EXPECT_THAT(run_sandboxed("echo x > $(mktemp) && touch $(mktemp -d)/a && stat -c %a $TMPDIR"),
              Prints("700\n"));
}

TEST(Writes, TheTempDirectoryIsRemovedHoweverTheRunEnds) {
  const std::string populate_script =
      "mkdir -p $TMPDIR/a/b; ln -s ~/project $TMPDIR/link; chmod 0 $TMPDIR/a; echo ready; read";
  write_text("kept", "");
  for (const int signal : {0, SIGTERM, SIGKILL}) {
    Process process(make_sandboxed_argv(populate_script));
    ASSERT_TRUE(process.wait_for_output("ready"));
    EXPECT_NE(run_setup("ls -A /tmp"), "");
    process.send_signal(signal);
    process.finish();
    ASSERT_TRUE(wait_until([] { return list_other_processes().empty(); }));
    EXPECT_EQ(run_setup("ls -A /tmp"), "") << signal;
  }
  EXPECT_TRUE(path_exists("kept"));
}

TEST(Writes, RunsWhenTheHomeDirectoryIsMissingOrNotWritable) {
  for (const std::string home : {"/absent", "/usr"}) {
    EXPECT_THAT(run_sandboxed("mktemp -p . && mkdir -p $npm_config_cache/a", {}, {.env = {"HOME=" + home}}),
                AllOf(Succeeds(), Not(OutputContains("cordon: "))));
  }
}

TEST(Writes, TheHostsTmpIsReadable) {
  write_text("/tmp/script", "echo ran");
  EXPECT_THAT(run_sandboxed("bash /tmp/script"), Prints("ran\n"));
}

TEST(Writes, PrivateTmpIsWritableAndIsNotTheHosts) {
  NEEDS_NAMESPACES("privateTmp is a mount");
  write_text("/tmp/host", "");
  EXPECT_THAT(run_sandboxed("touch /tmp/new && test -e $TMPDIR/new && test -e /tmp/host", {"--private-tmp"}),
              Succeeds());
  EXPECT_FALSE(path_exists("/tmp/new"));
}

TEST(Writes, AProjectUnderTmpIsWritableWithOrWithoutPrivateTmp) {
  run_setup("mkdir /tmp/work");
  for (const Strings& flags : {Strings{}, Strings{"--private-tmp"}}) {
    EXPECT_THAT(run_sandboxed("echo x >> file", flags, {.cwd = "/tmp/work"}), Succeeds());
    EXPECT_THAT(run_with_events("touch .mcp.json", flags, {.cwd = "/tmp/work"}), IsDeniedBy("tool-path"));
  }
  EXPECT_EQ(read_text("/tmp/work/file"), "x\nx\n");
}

TEST(Writes, AGrantOfAnAncestorKeepsTheProjectsNamesProtected) {
  run_setup("mkdir -p /tmp/work/inner");
  const Strings flags = {"--allow-write", "/tmp"};
  EXPECT_THAT(run_sandboxed("touch /tmp/new ../new new", flags, {.cwd = "/tmp/work/inner"}), Succeeds());
  EXPECT_TRUE(denies_write("touch .mcp.json", "/tmp/work", flags, {.cwd = "/tmp/work/inner"}));
}

TEST(Writes, SharedMemoryWorksAndIsNotTheHosts) {
  write_text("/dev/shm/host", "");
  EXPECT_THAT(run_sandboxed("echo x > /dev/shm/new && ls /dev/shm"), Prints("new\n"));
  EXPECT_FALSE(path_exists("/dev/shm/new"));
}

TEST(Writes, TheHomeAndRootDirectoriesAreNotProjectsUnlessGranted) {
  for (const std::string& directory : {kHome, std::string("/")}) {
    EXPECT_THAT(run_sandboxed("echo ran", {}, {.cwd = directory}),
                AllOf(ExitsWith(125), Not(OutputContains("ran\n"))));
  }
  EXPECT_THAT(run_sandboxed("touch new", {"--allow-write", "~"}, {.cwd = kHome}), Succeeds());
}

TEST(Writes, AProjectNameMayContainSpecialCharacters) {
  const std::string directory = "~/a b\n*[x]\\,:\xff";
  write_text(directory + "/file", "");
  EXPECT_THAT(run_sandboxed("echo x > file", {}, {.cwd = directory}), Succeeds());
  EXPECT_TRUE(denies_write("touch .mcp.json", directory, {}, {.cwd = directory}));
}

TEST(Writes, AProjectReachedThroughASymlinkWorks) {
  run_setup("ln -s project ~/link");
  EXPECT_THAT(run_native("cd ~/link && cordon run -c 'touch $PWD/new && pwd'"), Prints(kHome + "/link\n"));
}

TEST(Writes, OtherMountsAreWritableOnlyInsideTheProject) {
  run_setup("mkdir volume ~/volume");
  for (const std::string& directory : {to_absolute_path("volume"), to_absolute_path("~/volume")}) {
    const ScopedPrivileges privileged;
    ASSERT_EQ(mount("tmpfs", directory.c_str(), "tmpfs", 0, ""), 0);
  }
  EXPECT_THAT(run_sandboxed("touch volume/new"), Succeeds());
  EXPECT_TRUE(path_exists("volume/new"));
  EXPECT_TRUE(denies_write("touch ~/volume/new", "~/volume"));
}

TEST(Writes, TheUsualDevicesWork) {
  EXPECT_TRUE(
      matches_unsandboxed("echo x > /dev/null; head -qc3 /dev/zero /dev/urandom /dev/random | wc -c\n"
                          "echo x 2>&1 > /dev/full | grep -c 'No space'; cat <(echo substituted)"));
}

TEST(Writes, AnotherTerminalOfTheUserIsInaccessible) {
  Process owner(make_native_argv("tty; exec cat"), {.terminal = true});
  ASSERT_TRUE(owner.wait_for_output("\n"));
  const std::string device(trim(owner.get_partial_result().out));
  EXPECT_THAT(run_sandboxed("echo sandboxed | dd conv=nocreat of=" + device),
              AnyOf(FailsWithErrno(ENOENT), FailsWithErrno(EACCES)));
  EXPECT_THAT(run_native("echo native > " + device), Succeeds());
  EXPECT_TRUE(owner.wait_for_output("native"));
  EXPECT_THAT(owner.get_partial_result(), Not(OutputContains("sandboxed")));
}

TEST(Writes, AGrantedDeviceOutsideTheUsualSetAppears) {
  if (!has_real_root()) GTEST_SKIP() << "needs root";
  select_host("native");
  run_setup(
      "mount -t tmpfs -o mode=755 dev /mnt; cp -a /dev/{null,zero,full,random,urandom,tty,ptmx,fd,std*} "
      "/mnt\n"
      "mkdir /mnt/{pts,dri}; mkdir -m 1777 /mnt/shm; mount --bind /dev/pts /mnt/pts; mknod -m 666 "
      "/mnt/dri/card0 c 1 9\n"
      "mount --move /mnt /dev",
      {.as_root = true});
  select_host("");
  // The device node has /dev/urandom's numbers, and the ioctl is RNDGETENTCNT, which returns the entropy
  // count.
  const std::string script = R"(python3 -c 'import fcntl; f = open("/dev/dri/card0", "r+b", 0)
fcntl.ioctl(f, 0x80045200, f.read(4))')";
  EXPECT_THAT(run_sandboxed(script), AnyOf(FailsWithErrno(ENOENT), FailsWithErrno(EACCES)));
  EXPECT_THAT(run_sandboxed(script, {"--allow-write", "/dev/dri/card0"}), Succeeds());
  const ScopedPrivileges privileged;
  umount2("/dev", MNT_DETACH);
}

TEST(Writes, DisablingTheFileRulesAllowsEveryPath) {
  write_text("~/.netrc", "s3cret");
  EXPECT_THAT(run_sandboxed("touch ~/new .mcp.json && cat ~/.netrc",
                            make_sandbox_flags(R"({"filesystem": {"disabled": true}})")),
              Prints("s3cret"));
}

TEST(Writes, AHostFileGivenAsInputCannotBeChanged) {
  write_text("~/input", "old");
  const std::string before = snapshot_tree("~/input");
  for (const std::string& change :
       {std::string("chmod 600 /dev/stdin"), format_rawcall(SYS_fchmod, "0 0600"),
        std::string("echo x > /dev/stdin"), format_rawcall(SYS_truncate, "/proc/self/fd/0 1"),
        format_rawcall(SYS_fsetxattr, "0 user.key value 5 0"),
        format_rawcall(SYS_utimensat, "0 0 =1,0,1,0 0"), std::string("ln -L /dev/stdin link")}) {
    SCOPED_TRACE(change);
    EXPECT_THAT(run_native("cordon run -c '" + change + "' < ~/input"),
                AnyOf(FailsWithErrno(EROFS), FailsWith("EROFS"), FailsWithErrno(EXDEV)));
    EXPECT_EQ(snapshot_tree("~/input"), before);
    EXPECT_THAT(run_native("cp ~/input ~/copy; (" + change + ") < ~/copy"), Succeeds());
  }
}

}  // namespace
}  // namespace cordon::test
