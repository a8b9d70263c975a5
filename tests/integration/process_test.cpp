// A sandboxed command starts, performs I/O, receives signals and exits as it would unsandboxed.
#include <sys/inotify.h>

#include <csignal>
#include <optional>
#include <random>

#include "base/format.h"
#include "support/comparisons.h"

namespace cordon::test {
namespace {

bool wait_until_no_processes() {
  return wait_until([] { return list_other_processes().empty(); });
}

TEST(Command, ArgumentsPassUnchanged) {
  const Strings unusual_arguments = {"",
                                     "a b",
                                     "a!b",
                                     "'\"\\",
                                     "$HOME",
                                     "*",
                                     "\n",
                                     "\xff\xfe",
                                     "--",
                                     "--help",
                                     "-c",
                                     "[a,b]",
                                     std::string(100000, 'x')};
  Strings arguments = {"run", "--", "printf", "%s|"};
  arguments.insert(arguments.end(), unusual_arguments.begin(), unusual_arguments.end());
  EXPECT_THAT(run_cordon(arguments), Prints(join(unusual_arguments, "|") + "|"));
}

TEST(Command, AScriptReachesBashUnchanged) {
  EXPECT_THAT(run_sandboxed("echo 'a!b'"), Prints("a!b\n"));
  EXPECT_TRUE(matches_unsandboxed(
      "cat <<'E'\n$a `b` \\ \"c\"\nE\n[[ a != b ]]; echo $'\\t' {1..3} \"${BASH_EXECUTION_STRING}\""));
}

TEST(Command, BytesPassUnchangedOnEveryStream) {
  std::mt19937 random(1);
  std::string bytes(1 << 20, '\0');
  for (char& byte : bytes) byte = static_cast<char>(random());
  const Result result = run_sandboxed("tee /dev/stderr", {}, {.input = bytes});
  EXPECT_EQ(result.status, 0);
  EXPECT_TRUE(result.out == bytes && result.err == bytes);
}

TEST(Command, StreamsMayBeHostFilesAndBeOpenedByName) {
  write_text("~/in", "input\n");
  EXPECT_THAT(
      run_native(
          "cordon run -c 'cat /dev/stdin > /dev/stdout; echo error > /dev/stderr' < ~/in > ~/out 2> ~/err"),
      Succeeds());
  EXPECT_EQ(read_text("~/out") + read_text("~/err"), "input\nerror\n");
}

TEST(Command, UnreadInputIsLeftForTheNextReader) {
  EXPECT_THAT(run_native("printf 'a\\nb\\n' | (cordon run -c 'read line'; cat)"), Prints("b\n"));
}

TEST(Command, ClosedStreamsDoNotBecomeCordonsOwnDescriptors) {
  EXPECT_THAT(run_native("cordon run -c 'readlink /proc/$$/fd/{0,2} > links; echo ran' <&- 2>&-"),
              Prints("ran\n"));
  EXPECT_THAT(run_native("grep -v /dev/null links"), ExitsWith(1));
}

TEST(Command, TheReaderGetsEofWhenTheCommandClosesItsOutput) {
  Process pipeline(make_native_argv("cordon run -c 'exec >&-; read' | (cat; echo ended)"));
  EXPECT_TRUE(pipeline.wait_for_output("ended"));
}

TEST(Command, ABrokenPipeEndsTheCommand) {
  EXPECT_THAT(run_native("cordon run -- yes | head -1; echo ${PIPESTATUS[0]}"), Prints("y\n141\n"));
}

TEST(Command, TheStatusIsTheCommands) {
  for (const int status : {0, 1, 42, 125, 255})
    EXPECT_THAT(run_sandboxed(format_text("exit {}", status)), ExitsWith(status));
  for (const int signal : {SIGTERM, SIGKILL, SIGSEGV, SIGINT}) {
    EXPECT_THAT(run_sandboxed(format_text("kill -{} $$", signal)), ExitsWith(128 + signal));
  }
}

TEST(Command, AProgramThatCannotRunExitsWithAShellsStatus) {
  write_text("plain", "");
  write_text("bare-script", "echo ran", 0755);
  EXPECT_THAT(run_cordon({"run", "--", "absent"}), AllOf(ExitsWith(127), OutputContains("absent")));
  EXPECT_THAT(run_cordon({"run", "--", "./plain"}), AllOf(ExitsWith(126), OutputContains("plain")));
  EXPECT_THAT(run_cordon({"run", "--", "./bare-script"}), Prints("ran\n"));
}

TEST(Command, ItInheritsTheCallersState) {
  const std::string set_state = "umask 027; ulimit -Sn 321; trap '' HUP; renice -n 19 $$ > /dev/null; ";
  const std::string show_state =
      " bash -c 'umask; ulimit -a; nice; id -un; pwd; hostname; grep -E \"Sig(Ign|Blk)\" /proc/self/status'";
  EXPECT_THAT(run_native(set_state + "cordon run --" + show_state),
              Prints(run_setup(set_state + show_state)));
}

TEST(Command, ACallerThatIgnoresChildrenStillGetsTheStatus) {
  EXPECT_THAT(run_program({"env", "--ignore-signal=CHLD", kCordon, "run", "--", "sh", "-c", "exit 7"}),
              ExitsWith(7));
}

TEST(Command, ItRunsWithAnEmptyEnvironment) {
  EXPECT_THAT(run_program({"env", "-i", kCordon, "run", "--", "echo", "ran"}), Prints("ran\n"));
}

TEST(Command, SignalsToCordonReachTheCommand) {
  for (const int signal : {SIGTERM, SIGINT, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2}) {
    Process process(make_sandboxed_argv(
        format_text("trap 'exit 9' {}; echo ready; while :; do sleep 0.01; done", signal)));
    ASSERT_TRUE(process.wait_for_output("ready"));
    process.send_signal(signal);
    EXPECT_THAT(process.finish(), ExitsWith(9)) << signal;
  }
}

TEST(Command, OrphansAreReaped) {
  EXPECT_THAT(run_sandboxed("pid=$(true & echo $!); while test -e /proc/$pid; do sleep 0.01; done"),
              Succeeds());
}

TEST(Command, BackgroundProcessesEndWithIt) {
  EXPECT_THAT(run_sandboxed("setsid sleep 1000 & nohup sleep 1000 & echo done"), Prints("done\n"));
  EXPECT_TRUE(wait_until_no_processes());
}

TEST(Command, KillingCordonLeavesNoProcessAndNoFile) {
  run_setup("git init -q");
  const std::string before = snapshot_tree(".");
  Process process(make_sandboxed_argv("trap '' TERM HUP; setsid sleep 1000 & echo ready; sleep 1000"));
  ASSERT_TRUE(process.wait_for_output("ready"));
  EXPECT_EQ(snapshot_tree("."), before);
  EXPECT_GE(list_other_processes().size(), 3);
  process.send_signal(SIGKILL);
  EXPECT_TRUE(wait_until_no_processes());
  EXPECT_EQ(snapshot_tree("."), before);
}

TEST(Command, KillingCordonDuringItsStartLeavesNoProcess) {
  for (int delay_us = 0; delay_us < 6000; delay_us += 150) {
    Process process({kCordon, "run", "--", "sleep", "1000"});
    usleep(delay_us);
    process.send_signal(SIGKILL);
    ASSERT_THAT(process.finish(), ExitsWith(137));
    ASSERT_TRUE(wait_until_no_processes()) << delay_us;
  }
}

TEST(Command, ItOutlivesTheThreadThatLaunchedIt) {
  std::optional<Process> process;
  std::thread([&] {
    process.emplace(make_sandboxed_argv("echo ready; read; echo alive"));
    EXPECT_TRUE(process->wait_for_output("ready"));
  }).join();
  process->send("\n");
  EXPECT_THAT(process->finish(), Prints("ready\nalive\n"));
}

TEST(Command, KeepsTheCallersCpuAffinity) {
  const std::string show_affinity = "sh -c ': > $$.$RANDOM; grep Cpus_allowed_list /proc/$$/status'";
  EXPECT_THAT(run_native("seq 100 | xargs -P 8 -I{} cordon run -- " + show_affinity + " | sort -u"),
              Prints(run_native(show_affinity).out));
}

TEST(Command, ManyRunAtOnceInOneProject) {
  EXPECT_THAT(
      run_native(
          "seq 24 | xargs -P 24 -I{} cordon run -c 'echo {} > $TMPDIR/{} && cp $TMPDIR/{} .' && ls | wc -l"),
      Prints("24\n"));
}

TEST(Command, ALaunchReadsNoProjectSubdirectory) {
  run_setup("git init -q; mkdir -p deep/er; ln -s .. deep/loop");
  const Fd events(inotify_init1(IN_NONBLOCK | IN_CLOEXEC));
  ASSERT_GE(inotify_add_watch(events.get(), to_absolute_path("deep").c_str(), IN_OPEN), 0);
  const auto was_opened = [&] {
    std::array<char, 4096> buffer;
    return ::read(events.get(), buffer.data(), buffer.size()) > 0;
  };
  for (const Strings& flags : {Strings{}, {"--deny-write", "**/*.key"}, {"--deny-read", "**/*.key"}}) {
    EXPECT_THAT(run_sandboxed("true", flags), Succeeds());
    EXPECT_FALSE(was_opened()) << join(flags, " ");
  }
  EXPECT_THAT(run_sandboxed("ls deep"), Succeeds());
  EXPECT_TRUE(was_opened());
}

TEST(Command, SshAcceptsAndAppliesRootsConfiguration) {
  if (!has_real_root()) GTEST_SKIP() << "needs root";
  write_text_as_admin("/etc/ssh/ssh_config.d/site.conf", "Host svc.test\n  Port 2299\n");
  EXPECT_THAT(run_sandboxed("ssh -G svc.test | grep '^port '"), Prints("port 2299\n"));
}

}  // namespace
}  // namespace cordon::test
