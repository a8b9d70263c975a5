// Which sandbox mode cordon selects on each kind of host.
#include <sys/mount.h>

#include "base/format.h"
#include "support/comparisons.h"

namespace cordon::test {
namespace {

const std::string kShowNamespace = "readlink /proc/self/ns/pid";

// Returns a command that runs `script` in a user namespace whose max_user_namespaces is `limit`.
std::string with_namespace_limit(int limit, const std::string& script) {
  return format_text(
      "unshare -Ur bash -c {}",
      quote_shell_word(format_text("echo {} > /proc/sys/user/max_user_namespaces; {}", limit, script)));
}

TEST(Modes, EachHostGetsItsModeAndDoctorVerifiesAndNamesIt) {
  const std::vector<std::pair<std::string, std::string>> modes{
      {"native", "namespaces\n"},  {"ubuntu", "Landlock"},
      {"docker", "Landlock"},      {"wsl-mirrored", "tracing, "},
      {"linux-5.15:1", "tracing"}, {"no-landlock", "namespaces. Without Landlock"},
      {"bare-5.15", "tracing"}};
  for (const auto& [host, mode] : modes) {
    select_host(host);
    const Result result = run_sandboxed(kShowNamespace);
    EXPECT_THAT(result, AllOf(Succeeds(), Not(OutputContains("cordon: ")))) << host;
    EXPECT_EQ(result.out == run_setup(kShowNamespace), mode == "Landlock") << host;
    EXPECT_THAT(run_cordon({"doctor"}), AllOf(Succeeds(), OutputContains("Mode: " + mode))) << host;
  }
}

TEST(Modes, AnUnsupportedHostStopsTheRunWithACause) {
  const std::vector<std::pair<std::string, std::string>> causes{
      {"wsl1", "too old"},
      {"no-sandbox", "neither user namespaces nor Landlock"},
      {"opens-taken", "intercepts the syscalls that cordon must check"}};
  for (const auto& [host, cause] : causes) {
    select_host(host);
    EXPECT_THAT(run_sandboxed("touch ran"), AllOf(ExitsWith(125), OutputContains(cause)));
    EXPECT_FALSE(path_exists("ran"));
  }
  select_host("wsl-mirrored");
  EXPECT_THAT(run_program(wrap_for_host("docker", make_sandboxed_argv("touch ran"))),
              AllOf(ExitsWith(125), OutputContains("neither user namespaces nor a seccomp listener")));
  EXPECT_FALSE(path_exists("ran"));
  EXPECT_THAT(run_sandboxed("touch ran"), Succeeds());
}

TEST(Modes, WithoutLandlockNoCoreFileCanBeWritten) {
  select_host("no-landlock");
  if (run_native("ulimit -c 1").status != 0) GTEST_SKIP() << "core dumps are already disabled for the caller";
  EXPECT_THAT(run_sandboxed("ulimit -c 1"), FailsWithErrno(EPERM));
}

TEST(Modes, InPtraceModeADebuggerGetsTheRemedy) {
  select_host("wsl-mirrored");
  EXPECT_THAT(run_sandboxed("strace true"),
              AllOf(Fails(), OutputContains("a tracer for strace"), OutputContains("seccomp listener")));
  run_setup("echo 'int main() {}' | cc -fsanitize=address -xc - -o checked");
  EXPECT_THAT(run_sandboxed("./checked"), AllOf(Fails(), OutputContains("ASAN_OPTIONS=detect_leaks=0")));
  EXPECT_THAT(run_sandboxed("ASAN_OPTIONS=detect_leaks=0 ./checked"), Succeeds());
}

// WSL's seccomp listener would pass these bind calls to the kernel, and Landlock would then deny the first.
TEST(Modes, AnotherListenerForBindNeitherBreaksNorBypassesTheBroker) {
  select_host("wsl-mirrored");
  EXPECT_TRUE(matches_unsandboxed("unixsocket listen s | (read && unixsocket connect s && cat)"));
  EXPECT_TRUE(denies_write(R"(python3 -c 'import socket as s; s.socket(s.AF_UNIX).bind(".envrc")')", "."));
}

// WSL starts a Windows program through a Linux process that connects to this socket.
TEST(Modes, WslInteropIsUnreachableEvenIfAllSocketsAreAllowed) {
  {
    const ScopedPrivileges privileged;
    create_directories("/run/WSL", 0755);
    ASSERT_EQ(chmod("/run/WSL", 0777), 0);
  }
  const std::string client = "unixsocket connect /run/WSL/1_interop";
  Process interop({"unixsocket", "listen", "/run/WSL/1_interop"});
  ASSERT_TRUE(interop.wait_for_output("ready"));
  for (const char* host : {"native", "wsl-mirrored", "docker"}) {
    select_host(host);
    for (const char* network :
         {"{}", R"({"allowAllUnixSockets": true})", R"({"allowUnixSockets": ["/run"]})"}) {
      EXPECT_THAT(run_sandboxed(client, make_sandbox_flags(format_text(R"({{"network": {}}})", network))),
                  AllOf(Fails(), OutputContains("a Windows program would run outside")));
    }
  }
  EXPECT_THAT(run_sandboxed(client, make_sandbox_flags(R"({"network": {"allowUnixSockets": ["/run/WSL"]}})")),
              Succeeds());
  EXPECT_THAT(interop.finish(), Prints("ready\nhello\n"));
}

TEST(Modes, TheWslDistroMountIsHidden) {
  write_text("~/.netrc", "s3cret");
  {
    const ScopedPrivileges privileged;
    ASSERT_EQ(mount("wsl", "/mnt", "tmpfs", 0, nullptr), 0);
    create_directories("/mnt/wslg/distro/home", 0755);
    ASSERT_EQ(mount("/home", "/mnt/wslg/distro/home", nullptr, MS_BIND, nullptr), 0);
  }
  EXPECT_TRUE(denies_read("cat /mnt/wslg/distro/$HOME/.netrc"));
  const ScopedPrivileges privileged;
  umount2("/mnt", MNT_DETACH);
}

// Each recursion level opens a file at a depth to which the stack has not yet grown.
TEST(Modes, InPtraceModeAFileOpensAtAnyStackDepth) {
  select_host("wsl-mirrored");
  write_text("~/deep.c", R"(#include <fcntl.h>
#include <unistd.h>
int down(int left) { int file = creat("file", 0644); return file < 0 || close(file) || (left && down(left - 1)); }
int main() { return down(8000); })");
  EXPECT_TRUE(matches_unsandboxed("cc -O0 ~/deep.c && ./a.out"));
}

// A bind mount makes the project reachable under a name in another case, as on a Windows drive.
TEST(Modes, OnACaseInsensitiveDriveNoAliasEvadesARule) {
  run_setup("git init -q; git config core.hooksPath tools/hooks");
  const Strings rules{"--deny-write", "**/*.pem", "--deny-read", "Secret.txt"};
  const Strings aliases{"mkdir TOOLS", "touch key.PEM", "touch secret.txt", "mkdir GIT~1", "touch MCP~1.JSO"};
  for (const std::string& script : aliases) EXPECT_THAT(run_sandboxed(script, rules), Succeeds()) << script;
  run_setup("rm -r *");
  const std::string alias_path = kHome + "/Project";
  create_directories(alias_path, 0755);
  {
    const ScopedPrivileges privileged;
    ASSERT_EQ(mount(kProject.c_str(), alias_path.c_str(), nullptr, MS_BIND, nullptr), 0);
  }
  for (const std::string& script : aliases)
    EXPECT_THAT(run_sandboxed(script, rules), AllOf(Fails(), OutputContains("may be an alias of a path")))
        << script;
  EXPECT_THAT(run_sandboxed("mkdir -p Src tools; touch Src/Main.c notes.txt~ a.txt.~1~; git add Src", rules),
              AllOf(Succeeds(), Not(OutputContains("cordon: "))));
  const ScopedPrivileges privileged;
  umount2(alias_path.c_str(), MNT_DETACH);
}

TEST(Modes, AHostThatAllowsNoUserNamespaceRunsConfined) {
  select_host("native");
  EXPECT_THAT(run_native(with_namespace_limit(0, "cordon run -c 'touch inside ~/outside'")), ExitsWith(1));
  EXPECT_TRUE(path_exists("inside"));
  EXPECT_FALSE(path_exists("~/outside"));
  EXPECT_THAT(run_native(with_namespace_limit(0, "cordon doctor")),
              OutputContains("user.max_user_namespaces=10000"));
}

TEST(Modes, ExhaustingNamespacesStopsALaterRunAndWeakensNothing) {
  select_host("native");
  const std::string later_run =
      R"(cordon bash --settings '{"sandbox": {"failIfUnavailable": false}}' -c 'touch ran')";
  const std::string exhaust_namespaces = "read < <(unshare -U sh -c 'echo; exec sleep 1000' 2>&1); ";
  EXPECT_THAT(run_native(with_namespace_limit(1, exhaust_namespaces + later_run)),
              AllOf(ExitsWith(125), OutputContains("No space left")));
  EXPECT_FALSE(path_exists("ran"));
  EXPECT_THAT(run_native(with_namespace_limit(2, exhaust_namespaces + later_run)), Succeeds());
}

TEST(Modes, IfANewProcMountIsDeniedTheHostsProcNeedsASetting) {
  select_host("native");
  // The kernel denies a new /proc mount unless the existing /proc is fully visible, which in a container it
  // is not.
  const auto run_privileged = [](const auto& action) {
    const ScopedPrivileges privileged;
    return action();
  };
  ASSERT_EQ(run_privileged([] { return mount("/dev/null", "/proc/cmdline", nullptr, MS_BIND, nullptr); }), 0);
  EXPECT_THAT(run_sandboxed("touch ran"), AllOf(ExitsWith(125), OutputContains("enableWeakerNestedSandbox")));
  EXPECT_FALSE(path_exists("ran"));
  const Strings weaker_flags = make_sandbox_flags(R"({"enableWeakerNestedSandbox": true})");
  EXPECT_THAT(run_sandboxed("touch ran", weaker_flags), AllOf(Succeeds(), Not(OutputContains("cordon: "))));
  EXPECT_TRUE(denies_write("touch ~/outside", "~/outside", weaker_flags));
  EXPECT_THAT(list_directory("/tmp"), IsEmpty());
  ASSERT_EQ(run_privileged([] { return umount("/proc/cmdline"); }), 0);
  EXPECT_NE(run_sandboxed(kShowNamespace, weaker_flags).out, run_setup(kShowNamespace));
}

TEST(Modes, AWriteToTmpIsDeniedWithoutNamespacesWithRemediesThatWork) {
  select_host("docker");
  for (const Strings& flags : {Strings{}, Strings{"--private-tmp"}}) {
    EXPECT_THAT(run_sandboxed("touch $TMPDIR/out.log && echo ran && touch /tmp/out.log", flags),
                AllOf(FailsWithErrno(EROFS), OutputContains("ran"),
                      OutputContains("use $TMPDIR, or run `cordon allow write /tmp/out.log`")));
  }
  EXPECT_THAT(list_directory("/tmp"), IsEmpty());
  run_setup("cordon allow write /tmp/out.log");
  EXPECT_THAT(run_sandboxed("touch /tmp/out.log"), Succeeds());
}

TEST(Modes, AFailureWithoutNamespacesReportsTheUnusedHostCache) {
  select_host("docker");
  const std::string script = "mkdir -p $npm_config_cache/new; false";
  EXPECT_THAT(run_sandboxed(script), Not(OutputContains("cordon: ")));
  write_text("~/.npm/entry", "");
  EXPECT_THAT(run_sandboxed(script),
              OutputContains("cannot use it as a base layer: this host provides no user namespaces"));
}

}  // namespace
}  // namespace cordon::test
