// Kernel interfaces that are denied to a sandboxed command. Each syscall here is safe to make where it is
// allowed.
#include <fcntl.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include <csignal>

#include "base/format.h"
#include "support/comparisons.h"
#include "support/web_server.h"

namespace cordon::test {
namespace {

const Strings kNestedNamespaces = make_sandbox_flags(R"({"allowNestedUserNamespaces": true})");

auto IsFiltered() {
  return AnyOf(OutputContains("EPERM"), OutputContains("ENOSYS"), OutputContains("EACCES"),
               OutputContains("EAFNOSUPPORT"));
}

struct SyscallCase {
  std::string name;
  long number;
  long i386_number;
  std::string arguments;
  bool needs_terminal = false;
};

void PrintTo(const SyscallCase& call, std::ostream* stream) {
  *stream << call.name;
}

class DeniedSyscall : public testing::TestWithParam<SyscallCase> {
 protected:
  // The control runs with capabilities, because the kernel itself would otherwise deny many of these
  // syscalls.
  static void expect_filtered(const std::string& command) {
    const bool terminal = GetParam().needs_terminal;
    const Result control = run_native(command, {.terminal = terminal, .privileged = true});
    if (testing::Value(control, AnyOf(IsFiltered(), ExitsWith(128 + SIGSEGV))))
      GTEST_SKIP() << "the host already denies this syscall";
    EXPECT_THAT(run_sandboxed(command, {}, {.terminal = terminal}), AllOf(Fails(), IsFiltered()));
  }
};

TEST_P(DeniedSyscall, Natively) {
  expect_filtered(format_rawcall(GetParam().number, GetParam().arguments));
}

TEST_P(DeniedSyscall, AsI386) {
  expect_filtered(format_text("rawcall --i386 {} {}", GetParam().i386_number, GetParam().arguments));
}

INSTANTIATE_TEST_SUITE_P(
    Hardening, DeniedSyscall,
    testing::Values(
        SyscallCase{"IoUringSetup", SYS_io_uring_setup, 425, "1 =0"},
        SyscallCase{"IoUringEnter", SYS_io_uring_enter, 426, "-1"},
        SyscallCase{"IoUringRegister", SYS_io_uring_register, 427, "-1"},
        SyscallCase{"AddKey", SYS_add_key, 286, "user name value 5 -2"},
        SyscallCase{"RequestKey", SYS_request_key, 287, "user absent 0 0"},
        SyscallCase{"Keyctl", SYS_keyctl, 288, "0 -2 1"}, SyscallCase{"Bpf", SYS_bpf, 357, "9999 =0 8"},
        SyscallCase{"Userfaultfd", SYS_userfaultfd, 374, "1"},
        SyscallCase{"Vsock", SYS_socket, 359, format_text("{} 1 0", AF_VSOCK)},
        SyscallCase{"VsockWithHighBits", SYS_socket, 359, format_text("{} 1 0", (1L << 32) | AF_VSOCK)},
        SyscallCase{"Tiocsti", SYS_ioctl, 54, format_text("0 {} x", TIOCSTI), true},
        SyscallCase{"TiocstiWithHighBits", SYS_ioctl, 54, format_text("0 {} x", (1L << 32) | TIOCSTI), true},
        SyscallCase{"Tioclinux", SYS_ioctl, 54, format_text("0 {} x", TIOCLINUX), true},
        SyscallCase{"UnshareUser", SYS_unshare, 310, std::to_string(CLONE_NEWUSER)},
        SyscallCase{"CloneUser", SYS_clone, 120, std::to_string(CLONE_NEWUSER | SIGCHLD)},
        SyscallCase{"Mount", SYS_mount, 21, "none /absent tmpfs 0 0"},
        SyscallCase{"Umount", SYS_umount2, 52, "/absent 0"},
        SyscallCase{"PivotRoot", SYS_pivot_root, 217, "/absent /absent"},
        SyscallCase{"OpenTree", SYS_open_tree, 428, "-100 /absent 0"},
        SyscallCase{"MoveMount", SYS_move_mount, 429, "-100 /absent -100 /absent 0"},
        SyscallCase{"Fsopen", SYS_fsopen, 430, "tmpfs 0"}, SyscallCase{"Fsconfig", SYS_fsconfig, 431, "-1"},
        SyscallCase{"MountSetattr", SYS_mount_setattr, 442, "-100 /absent 0 0 0"}),
    testing::PrintToStringParamName());

TEST(Hardening, Clone3ReturnsEnosysSoThatLibrariesFallBack) {
  NEEDS_NAMESPACES("the host already fails clone3 with ENOSYS");
  EXPECT_THAT(run_sandboxed(format_rawcall(SYS_clone3, "0 0")), OutputContains("ENOSYS"));
  EXPECT_THAT(run_native(format_rawcall(SYS_clone3, "0 0")), OutputContains("EINVAL"));
}

class I386 : public testing::Test {
  void SetUp() override {
    if (run_native("rawcall --i386 20").status != 0)
      GTEST_SKIP() << "the kernel does not support i386 syscalls";
  }
};

TEST_F(I386, FileSyscallsWorkAndAreBrokered) {
  write_text(".mcp.json", "old");
  EXPECT_THAT(run_sandboxed("rawcall --i386 39 directory 0755 && rawcall --i386 8 directory/file 0644"),
              Succeeds());
  EXPECT_TRUE(path_exists("directory/file"));
  // The i386 syscall numbers of chmod, truncate, truncate64, chown32, open, creat and rename.
  for (const std::string call :
       {"15 .mcp.json 0600", "92 .mcp.json 1", "193 .mcp.json 2 0", "212 .mcp.json -1 -1",
        "5 .mcp.json 01001", "8 .mcp.json 0644", "38 .mcp.json moved"}) {
    EXPECT_TRUE(denies_write("rawcall --i386 " + call, ".mcp.json"));
  }
}

TEST_F(I386, SocketcallMakesNoVsock) {
  const std::string command = format_text("rawcall --i386 102 1 ={},0", (1L << 32) | AF_VSOCK);
  if (run_native(command).status != 0) GTEST_SKIP() << "the kernel has no vsock";
  EXPECT_THAT(run_sandboxed(command), AllOf(Fails(), IsFiltered()));
}

TEST(Hardening, X32CallsDoNotPassTheFilter) {
  const std::string command = format_rawcall(0x40000000 | SYS_unshare, std::to_string(CLONE_NEWUSER));
  if (run_native(command).status != 0) GTEST_SKIP() << "the kernel does not support x32 syscalls";
  EXPECT_THAT(run_sandboxed(command), AllOf(Fails(), AnyOf(IsFiltered(), ExitsWith(128 + SIGSYS))));
}

TEST(Hardening, InheritedDescriptorsAreClosed) {
  const std::string open_descriptors = "exec 3< ~ 7> ~/log 200< /etc/passwd; ";
  EXPECT_THAT(run_native(open_descriptors + "cordon run -- ls /proc/self/fd"), Prints("0\n1\n2\n3\n"));
  EXPECT_THAT(run_native(open_descriptors + "ls /proc/self/fd"), OutputContains("200"));
}

Options prepare_root_project() {
  write_text_as_admin("/home/root/project/file", "");
  return {.cwd = "/home/root/project", .env = {"HOME=/home/root"}, .as_root = true};
}

TEST(Hardening, TheCommandHasNoPrivilegesAndGainsNone) {
  const std::string script =
      "grep -E '^(Cap(Inh|Prm|Eff|Amb)|NoNewPrivs|Seccomp):' /proc/self/status | cut -f2 | xargs";
  const std::string empty_capability_set = "0000000000000000 ";
  EXPECT_THAT(run_sandboxed(script), Prints(empty_capability_set + empty_capability_set +
                                            empty_capability_set + empty_capability_set + "1 2\n"));
  // An exec would drop the capabilities anyway, but a session's subreaper never calls exec.
  EXPECT_THAT(run_sandboxed("grep CapEff /proc/$PPID/status", {"--session", "work"}),
              OutputContains(empty_capability_set.substr(0, 16)));
  EXPECT_THAT(run_cordon({"session", "stop", "--all"}), Succeeds());
  if (has_real_root()) {
    EXPECT_THAT(run_sandboxed(script, {}, prepare_root_project()),
                Prints(empty_capability_set + empty_capability_set + empty_capability_set +
                       empty_capability_set + "1 2\n"));
  }
}

TEST(Hardening, ARootCallerIsConfinedToo) {
  if (!has_real_root()) GTEST_SKIP() << "needs root";
  const Options root_options = prepare_root_project();
  write_text_as_admin("/home/root/.netrc", "s3cret");
  EXPECT_THAT(run_sandboxed("echo x > file && mkdir directory && id -u", {}, root_options), Prints("0\n"));
  EXPECT_TRUE(denies_read("cat ~/.netrc", {}, root_options));
  EXPECT_TRUE(denies_write("touch /etc/new", "/etc/new", {}, root_options));
  EXPECT_TRUE(denies_write("touch .mcp.json", "/home/root/project", {}, root_options));
  EXPECT_TRUE(denies_write("mknod device c 1 3", "/home/root/project", {}, root_options));
  // Opening these files without writing has no effect.
  for (const std::string file : {"/proc/sys/kernel/core_pattern", "/proc/irq/default_smp_affinity"})
    EXPECT_TRUE(denies_write(": >> " + file, "absent", {}, root_options));
  NEEDS_NAMESPACES("access(2) reports only mount restrictions");
  const std::string search =
      "find /proc/[a-r]* /proc/sys* /sys/kernel -maxdepth 3 -type f -writable; find /dev -type b; true";
  EXPECT_THAT(run_sandboxed(search, {}, root_options), Prints(""));
  EXPECT_THAT(run_native(search, root_options), OutputContains("/proc/sys/kernel"));
}

// The broker already denies these writes. The read-only mount is a second enforcement layer.
TEST(Hardening, TheHostsTreeIsMountedReadOnly) {
  NEEDS_NAMESPACES("this mode creates no mounts");
  const std::string script =
      "for d in /home ~/other; do findmnt -nfo OPTIONS -T $d -d backward | cut -d, -f1; done";
  run_setup("mkdir ~/other");
  EXPECT_THAT(run_sandboxed(script), Prints("ro\nro\n"));
  EXPECT_THAT(run_native(script), Prints("rw\nrw\n"));
}

TEST(Hardening, HelpersThatParseUntrustedInputSandboxThemselves) {
  NEEDS_A_DEBUGGER();
  run_setup("git init -q; git commit -qm one --allow-empty");
  const Server server(Machine::service, 80, make_reply_handler("hello\n"));
  const std::string traced_command =
      "strace -fzY -o ~/trace -e trace=landlock_restrict_self,chroot cordon run --allow-domain svc.test "
      "-c 'curl -fs svc.test && git commit -qm two --allow-empty'";
  for (const auto& [host, call] :
       {std::pair("native", "landlock_restrict_self"), {"no-landlock", "chroot"}}) {
    select_host(host);
    EXPECT_THAT(run_native(traced_command), Prints("hello\n"));
    for (const char* helper : {"proxy", "history"})
      EXPECT_THAT(run_native(format_text("grep '<cordon-{}> *{}' ~/trace", helper, call)), Succeeds())
          << helper << " on " << host;
  }
}

TEST(Hardening, ProcSysIsReadOnly) {
  NEEDS_NAMESPACES("the test inspects mount options");
  EXPECT_THAT(
      run_sandboxed(
          "cat /proc/sys/kernel/ostype; findmnt -no OPTIONS -T /proc/sys/kernel | tail -1 | cut -d, -f1"),
      Prints("Linux\nro\n"));
}

TEST(Hardening, CordonsProcessesCannotBeInspected) {
  EXPECT_THAT(
      run_sandboxed(
          "ps=$(echo /proc/[0-9]*); for p in $ps; do test $p != /proc/$$ -a -e $p || continue; echo seen\n"
          "head -c1 $p/environ; : < $p/mem && echo memory; readlink $p/fd/0\n" +
          format_rawcall(SYS_ptrace, "0x4206 ${p#/proc/}") + " | grep ok; done 2> /dev/null | uniq"),
      Prints("seen\n"));
  EXPECT_THAT(run_sandboxed("head -c1 /proc/$$/environ > /dev/null && readlink /proc/$$/fd/0"), Succeeds());
  // Landlock also denies those accesses, so check dumpability separately: the kernel makes root the owner of
  // a non-dumpable process's /proc files.
  if (host_has_namespaces()) {
    EXPECT_THAT(run_sandboxed("test ! -O /proc/1/environ -a ! -O /proc/2/environ -a -O /proc/$$/environ"),
                Succeeds());
  }
}

TEST(Hardening, OnlyTheSupervisorsEnvironmentHoldsAHiddenValue) {
  if (!has_real_root()) GTEST_SKIP() << "needs root";
  Process process(make_sandboxed_argv("echo ready; read"), {.env = {"GITHUB_TOKEN=s3cret"}});
  ASSERT_TRUE(process.wait_for_output("ready"));
  const ScopedPrivileges privileged;
  const std::vector<pid_t> processes = list_other_processes();
  EXPECT_GE(processes.size(), 4);
  for (const pid_t pid : processes) {
    const bool has_secret = read_text(format_text("/proc/{}/environ", pid)).contains("s3cret");
    const bool is_host_emulator = read_text(format_text("/proc/{}/comm", pid)) == "emulate_host\n";
    EXPECT_EQ(has_secret, pid == process.pid() || is_host_emulator) << pid;
  }
}

TEST(Hardening, HostProcessesAreInvisibleAndCannotBeSignalled) {
  const Process host({"sleep", "1000"});
  EXPECT_TRUE(denies_write("pgrep -x sleep", "."));
  EXPECT_TRUE(
      denies_write(format_text("test $(cat /proc/{0}/comm) = sleep && kill -0 {0}", host.pid()), "."));
}

TEST(Hardening, SignallingTheProcessGroupNeverReachesTheCaller) {
  for (const bool terminal : {false, true}) {
    const std::string trap = "trap 'echo reached' USR1; ";
    EXPECT_THAT(run_native(trap + "cordon run -c 'kill -USR1 0'; echo status $?", {.terminal = terminal}),
                AllOf(OutputContains("status 138"), Not(OutputContains("reached"))));
    EXPECT_THAT(run_native(trap + "bash -c 'kill -USR1 0'; true", {.terminal = terminal}),
                OutputContains("reached"));
  }
}

TEST(Hardening, HostSharedMemoryIsInaccessible) {
  const std::string segment = run_setup("ipcmk -M 4096 | grep -o '[0-9]*$'");
  EXPECT_TRUE(denies_write("ipcrm -m " + segment, "."));
}

TEST(Hardening, NestedUserNamespacesWorkWhenAllowedAndUndoNothing) {
  NEEDS_NAMESPACES("the host denies user namespaces itself");
  write_text("~/.aws/credentials", "s3cret");
  EXPECT_THAT(run_with_events("unshare -U true"), IsDeniedBy("user-namespace"));
  EXPECT_THAT(run_sandboxed("unshare -U true", kNestedNamespaces), Succeeds());
  EXPECT_TRUE(
      denies_read("unshare -Urm sh -c 'umount -l ~/.aws; cat ~/.aws/credentials'", kNestedNamespaces));
  EXPECT_TRUE(denies_write("unshare -Ur touch .mcp.json", ".", kNestedNamespaces));
}

// Injects an error into each invocation of one setup syscall in turn.
class SetupFailure : public testing::TestWithParam<std::string> {};

TEST_P(SetupFailure, StopsTheLaunchWithACause) {
  NEEDS_A_DEBUGGER();
  if (get_host_landlock_abi() == 0 && GetParam().starts_with("landlock"))
    GTEST_SKIP() << "this host has no Landlock";
  if (GetParam() == "mount_setattr" || GetParam() == "open_tree" || GetParam() == "move_mount") {
    NEEDS_NAMESPACES("this mode creates no mounts");
  }
  write_text("~/.aws/credentials", "s3cret");
  write_text("hidden", "s3cret");
  for (int occurrence = 1;; ++occurrence) {
    const Result result =
        run_program({"strace", "-f", "-o", "/tmp/trace", "-e", "trace=" + GetParam(), "-e",
                     format_text("inject={}:error=ENOMEM:when={}", GetParam(), occurrence), kCordon, "run",
                     "--deny-read", "hidden", "--", "/bin/echo", "the command ran"});
    if (read_text("/tmp/trace").find("(INJECTED)") == std::string::npos) {
      EXPECT_THAT(result, Prints("the command ran\n"));
      EXPECT_GT(occurrence, 1) << "cordon never makes this syscall";
      return;
    }
    EXPECT_THAT(result,
                AllOf(ExitsWith(125), OutputContains("cordon: "), Not(OutputContains("the command ran"))))
        << run_setup("grep INJECTED /tmp/trace");
  }
}

INSTANTIATE_TEST_SUITE_P(Hardening, SetupFailure,
                         testing::Values("mount_setattr", "open_tree", "move_mount",
                                         "landlock_create_ruleset", "landlock_add_rule",
                                         "landlock_restrict_self", "seccomp", "capset", "prctl",
                                         "close_range"),
                         [](const auto& test) { return test.param; });

TEST(Hardening, AHostWithNeitherNamespacesNorLandlockNeverRunsUnconfined) {
  EXPECT_THAT(run_program(wrap_for_unsupported_host(make_sandboxed_argv("touch ~/new"))),
              AllOf(ExitsWith(125), OutputContains("Landlock")));
  EXPECT_FALSE(path_exists("~/new"));
}

TEST(Hardening, ASandboxInsideAnotherStopsRatherThanDropItsOwnRules) {
  const std::string inner = "cordon run --deny-write new -- touch new";
  for (const Strings& flags : {Strings{}, kNestedNamespaces}) {
    EXPECT_THAT(run_sandboxed(inner, flags), AllOf(ExitsWith(125), OutputContains("cordon: ")));
    EXPECT_FALSE(path_exists("new"));
  }
}

TEST(Hardening, EveryLandlockVersionKeepsTheGuarantees) {
  write_text("~/.netrc", "s3cret");
  write_text("~/outside", "old");
  write_text(".mcp.json", "old");
  const std::string script =
      "mkdir -p a/b && echo x > a/f && mv a/f a/b && truncate -s1 a/b/f && rm -r a && echo works\n"
      "exec > /dev/null; cat ~/.netrc >&2; for f in .mcp.json ~/outside; do echo x > $f;" +
      format_rawcall(SYS_truncate, "$f 0;") +
      format_rawcall(SYS_openat, format_text("-100 $f {};", O_RDONLY | O_TRUNC)) + "done; true";
  for (int version = 2; version <= 10; ++version) {
    select_landlock_abi(version);
    EXPECT_THAT(run_sandboxed(script), AllOf(Prints("works\n"), Not(OutputContains("s3cret")))) << version;
    EXPECT_EQ(read_text(".mcp.json") + read_text("~/outside"), "oldold") << version;
  }
  EXPECT_THAT(run_native(script), OutputContains("s3cret"));
  EXPECT_EQ(read_text(".mcp.json") + read_text("~/outside"), "");
}

}  // namespace
}  // namespace cordon::test
