// The private /tmp, /var/tmp and runtime directory.
#include <sys/mount.h>

#include "support/comparisons.h"
#include "support/hosts.h"

namespace cordon::test {
namespace {

const Strings kTempSession = {"--session", "temp"};

class PrivateTemp : public testing::Test {
  void TearDown() override { EXPECT_THAT(run_cordon({"session", "stop", "--all"}), Succeeds()); }
};

TEST_F(PrivateTemp, IsWritableAndShowsTheHostsFiles) {
  NEEDS_NAMESPACES("a private /tmp is a mount");
  for (const Strings& flags : {Strings{}, kTempSession, Strings{"--private-tmp"}}) {
    for (const std::string directory : {"/tmp", "/var/tmp"}) {
      write_text(directory + "/agent/script", "host\n");
      EXPECT_THAT(run_sandboxed("cd " + directory +
                                    " && echo 1 > out.log && cp -r agent copy && echo 2 > agent/new && "
                                    "cat out.log copy/script agent/new && rm -r copy",
                                flags),
                  AllOf(Prints("1\nhost\n2\n"), Not(OutputContains("cordon"))));
      EXPECT_FALSE(path_exists(directory + "/out.log") || path_exists(directory + "/agent/new"));
    }
  }
  EXPECT_THAT(run_sandboxed("cat /tmp/out.log"), FailsWithErrno(ENOENT));
  EXPECT_THAT(run_sandboxed("cat /tmp/out.log", kTempSession), Prints("1\n"));
}

TEST_F(PrivateTemp, ChangingAHostFileMakesACopyThatALaterHostWriteSupersedes) {
  NEEDS_NAMESPACES("a private /tmp is a mount");
  write_text("/tmp/changed", "1\n");
  write_text("/tmp/removed", "1\n");
  EXPECT_THAT(run_sandboxed("echo 2 >> /tmp/changed; rm /tmp/removed; echo 2 > /tmp/created", kTempSession),
              AllOf(Succeeds(), OutputContains("/tmp/changed changed only inside the sandbox")));
  EXPECT_THAT(run_native("cat /tmp/changed /tmp/removed"), Prints("1\n1\n"));
  EXPECT_THAT(run_sandboxed("cat /tmp/changed; ! test -e /tmp/removed", kTempSession),
              AllOf(Prints("1\n2\n"), Not(OutputContains("cordon"))));
  run_setup("for name in changed removed created; do echo 3 > /tmp/$name; done");
  EXPECT_THAT(run_sandboxed("cat /tmp/{changed,removed,created}", kTempSession),
              AllOf(Prints("3\n3\n3\n"), OutputContains("/tmp/created was written outside the sandbox")));
}

TEST_F(PrivateTemp, EachCommandSeesTheHostsCurrentFilesEvenIfAProcessHasThemOpen) {
  const std::string replace_script =
      "mkdir -p /tmp/d; for f in /tmp/open /tmp/d/closed; do echo $V > /tmp/new; mv /tmp/new $f; done";
  EXPECT_THAT(run_sandboxed("cat /tmp/open /tmp/d/closed", kTempSession), FailsWithErrno(ENOENT));
  for (const std::string version : {"1", "2", "3"}) {
    run_setup(replace_script, {.env = {"V=" + version}});
    EXPECT_THAT(run_sandboxed("exec 3< /tmp/open; sleep 100 &> /dev/null & cat /tmp/open /tmp/d/closed",
                              kTempSession),
                Prints(version + "\n" + version + "\n"));
  }
}

TEST_F(PrivateTemp, WorksWhereTheHostHasAMountBelowIt) {
  NEEDS_NAMESPACES("a private /tmp is a mount");
  run_setup("mkdir /tmp/image");
  {
    const ScopedPrivileges privileged;
    ASSERT_EQ(mount("image", "/tmp/image", "tmpfs", 0, "mode=777"), 0);
  }
  write_text("/tmp/image/file", "1\n");
  EXPECT_THAT(run_sandboxed("echo 2 > /tmp/out.log; cat /tmp/image/file /tmp/out.log", kTempSession),
              Prints("1\n2\n"));
  write_text("/tmp/script", "3\n");
  EXPECT_THAT(run_sandboxed("cat /tmp/script", kTempSession), Prints("3\n"));
  run_setup("echo 4 > /tmp/new; mv /tmp/new /tmp/script; echo 5 > /tmp/out.log");
  EXPECT_THAT(run_sandboxed("cat /tmp/script /tmp/out.log", kTempSession), Prints("4\n5\n"));
  EXPECT_THAT(run_with_events("touch /tmp/image/file"), IsDeniedBy("outside-writable-roots"));
}

TEST_F(PrivateTemp, AProjectInItIsTheHostsAndGetsNoPrivateCopies) {
  run_setup("git init -q /tmp/project; mkdir /tmp/project/src; echo old > /tmp/project/README");
  const Options options{.cwd = "/tmp/project/src"};
  EXPECT_THAT(run_sandboxed("echo 1 > file", {}, options), Succeeds());
  EXPECT_EQ(read_text("/tmp/project/src/file"), "1\n");
  EXPECT_THAT(run_with_events("echo new > ../README", {}, options), IsDeniedBy("outside-writable-roots"));
}

TEST_F(PrivateTemp, AHomeDirectoryInItStaysPrivate) {
  run_setup(
      "mkdir -p /tmp/home/project /tmp/home/.app; echo secret > /tmp/home/.app/login; echo notes > "
      "/tmp/home/notes");
  const Options options{.cwd = "/tmp/home/project", .env = {"HOME=/tmp/home"}};
  EXPECT_THAT(run_sandboxed("cat ~/notes; mkdir ~/.new && ! cat /tmp/home/.app/login && ! touch ~/notes", {},
                            options),
              Prints("notes\n"));
  EXPECT_THAT(run_sandboxed("test -d ~/.new", {}, options), Succeeds());
}

TEST_F(PrivateTemp, GrantsAndDenyRulesApplyInIt) {
  write_text("/tmp/secret", "secret\n");
  write_text("/tmp/public", "public\n");
  EXPECT_THAT(run_sandboxed(
                  "mkdir -p /tmp/a/b && echo 1 > /tmp/a/b/f && echo 2 > /tmp/log && cat /tmp/a/b/f /tmp/log",
                  {"--allow-write", "/tmp/a/b", "--allow-write", "/tmp/log"}),
              Prints("1\n2\n"));
  EXPECT_THAT(run_native("cat /tmp/a/b/f /tmp/log"), Prints("1\n2\n"));
  EXPECT_THAT(run_with_events("cat /tmp/public /tmp/secret", {"--deny-read", "/tmp/secret"}),
              AllOf(IsDeniedBy("deny-read"), testing::Field(&Result::out, "public\n")));
  EXPECT_THAT(run_sandboxed("touch $TMPDIR/file && echo works && cat /tmp/public", {"--deny-read", "/tmp"}),
              AllOf(Fails(), testing::Field(&Result::out, "works\n")));
}

TEST_F(PrivateTemp, TheRuntimeDirectoryIsWritableAndHidesTheHostsFiles) {
  write_text("/var/tmp/run/containers/auth.json", "secret\n");
  const Options options{.env = {"XDG_RUNTIME_DIR=/var/tmp/run"}};
  Process server({"unixsocket", "listen", "/var/tmp/run/service"});
  ASSERT_TRUE(server.wait_for_output("ready"));
  EXPECT_THAT(run_sandboxed("cd $XDG_RUNTIME_DIR && mkdir just && echo 1 > just/recipe && cat just/recipe && "
                            "! cat containers/auth.json /var/tmp/run/containers/auth.json",
                            {}, options),
              Prints("1\n"));
  EXPECT_FALSE(path_exists("/var/tmp/run/just"));
  const std::string connect_script = "unixsocket connect $XDG_RUNTIME_DIR/service";
  EXPECT_THAT(run_with_events(connect_script, {}, options), IsDeniedBy("host-unix-socket"));
  write_text("~/.claude/settings.json",
             R"({"sandbox": {"network": {"allowUnixSockets": ["/var/tmp/run"]}}})");
  EXPECT_THAT(run_sandboxed(connect_script, {}, options), Succeeds());
}

}  // namespace
}  // namespace cordon::test
