// access(W_OK) predicts whether a write would succeed, and reports no denial.
#include <fcntl.h>
#include <sys/syscall.h>

#include "base/format.h"
#include "support/testing.h"

namespace cordon::test {
namespace {

// Returns a script that prints each of the shell words `paths` for which `test -w` is true. Bash's
// builtin would answer for /dev/stdout from the mode alone.
std::string make_list_writable_script(const std::string& paths) {
  return "for path in " + paths + "; do if env test -w $path; then echo -n \"$path \"; fi; done";
}

std::string make_faccessat2_command(const std::string& dir_fd, const std::string& path, int flags,
                                    int mode = W_OK) {
  return format_text("rawcall {} {} '{}' {} {}; ", SYS_faccessat2, dir_fd, path, mode, flags);
}

const std::string kWorkingDirectoryFd = std::to_string(AT_FDCWD);

TEST(WriteAccess, AFileIsWritableExactlyIfAWriteSucceeds) {
  run_setup(
      "git init -q; mkdir .vscode ~/other ~/granted; ln -s .mcp.json link; touch plain read-only .mcp.json "
      ".vscode/a .git/hooks/a denied hidden ~/other/a ~/granted/a; chmod 444 read-only");
  const std::string paths =
      "plain read-only missing .mcp.json link .vscode/a .git/hooks/a .git/config denied hidden ../other/a "
      "../granted/a";
  const Strings flags{"--deny-write", "denied", "--deny-read", "hidden", "--allow-write", "~/granted"};
  EXPECT_THAT(
      run_native(make_list_writable_script(paths)),
      Prints(
          "plain .mcp.json link .vscode/a .git/hooks/a .git/config denied hidden ../other/a ../granted/a "));
  const ResultWithEvents result = run_with_events(make_list_writable_script(paths), flags);
  EXPECT_THAT(result, Prints("plain ../granted/a "));
  EXPECT_THAT(result.rule_ids, IsEmpty());
  EXPECT_THAT(
      run_sandboxed("for path in " + paths + "; do test -e $path && (: >> $path) && echo -n \"$path \"; done",
                    flags),
      Prints(result.out));
}

TEST(WriteAccess, ADirectoryIsWritableExactlyIfANewFileCanBeCreated) {
  run_setup("git init -q; mkdir plain .vscode ~/other");
  const std::string paths = ". plain/ .git .git/hooks .vscode ../other $TMPDIR /dev/shm /usr";
  const Result result = run_sandboxed(make_list_writable_script(paths) + "; echo; for path in " + paths +
                                      "; do touch $path/new && echo -n \"$path \"; done; true");
  ASSERT_THAT(result, Succeeds());
  const auto lines = split(result.out, '\n');
  ASSERT_EQ(lines.size(), 2) << result;
  EXPECT_EQ(lines[0], lines[1]);
  EXPECT_THAT(std::string(lines[0]), testing::MatchesRegex(R"(\. plain/ \.git /[^ ]+ /dev/shm )"));
  EXPECT_THAT(run_native("test -w .git/hooks -a -w .vscode -a -w ../other"), Succeeds());
}

TEST(WriteAccess, DevicesProcAndStandardStreamsAreWritableAsOutside) {
  const std::string script = make_list_writable_script(
      "/dev/null /dev/zero /dev/ptmx /dev/stdout /dev/stderr /proc/self/comm /proc/version");
  EXPECT_THAT(run_sandboxed(script), AllOf(Prints(run_setup(script)), OutputContains("/dev/stdout")));
  // The redirection's target lies outside the writable directories.
  run_setup("mkdir ~/other; echo > ~/other/input");
  EXPECT_THAT(
      run_native("cordon run -- test -w /dev/stdout -a ! -w /dev/stdin > ~/other/log < ~/other/input"),
      Succeeds());
  EXPECT_THAT(
      run_native("cordon run -c '" + format_text("rawcall {} 1 \"\" 2 {}", SYS_faccessat2, AT_EMPTY_PATH) +
                 "' > ~/other/log"),
      Succeeds());
}

TEST(WriteAccess, ASocketIsWritableExactlyIfItAcceptsConnections) {
  const std::string bind_command =
      "python3 -c 'import socket, sys; socket.socket(socket.AF_UNIX).bind(sys.argv[1])' ";
  run_setup(bind_command + "host.sock; " + bind_command + "granted.sock; test -w host.sock");
  EXPECT_THAT(
      run_sandboxed(
          bind_command + "own.sock; " + make_list_writable_script("*.sock"),
          {"--settings", R"({"sandbox": {"network": {"allowUnixSockets": ["~/project/granted.sock"]}}})"}),
      Prints("granted.sock own.sock "));
}

TEST(WriteAccess, FlagsAndErrorsBehaveAsInTheKernel) {
  run_setup("touch plain .mcp.json; ln -s .mcp.json link");
  const std::string script =
      make_faccessat2_command(kWorkingDirectoryFd, "link", AT_SYMLINK_NOFOLLOW) +
      make_faccessat2_command("@.", "plain", AT_EACCESS) +
      make_faccessat2_command("^plain", "", AT_EMPTY_PATH) + make_faccessat2_command("^plain", "", 0) +
      make_faccessat2_command("@.", "plain/", 0) + make_faccessat2_command("@.", "plain", 1) +
      make_faccessat2_command("@.", "plain", 0, W_OK | X_OK) + make_faccessat2_command("99", "plain", 0) +
      make_faccessat2_command("@.", ".mcp.json", 0, R_OK);
  const std::string expected_output = "ok\nok\nok\nENOENT\nENOTDIR\nEINVAL\nEACCES\nEBADF\nok\n";
  EXPECT_THAT(run_native(script), Prints(expected_output));
  EXPECT_THAT(run_sandboxed(script), Prints(expected_output));
}

TEST(WriteAccess, EverySyscallOfTheFamilyDeniesAProtectedFile) {
  run_setup("touch .mcp.json; ln -s .mcp.json link");
  Strings commands{make_faccessat2_command("@.", "link", AT_EACCESS),
                   make_faccessat2_command("^.mcp.json", "", AT_EMPTY_PATH),
                   format_text("rawcall {} @. .mcp.json {}", SYS_faccessat, R_OK | W_OK)};
#ifdef __x86_64__
  commands.push_back(format_text("rawcall {} .mcp.json 2", SYS_access));
  commands.insert(commands.end(), {"rawcall --i386 33 .mcp.json 2", "rawcall --i386 307 @. .mcp.json 2",
                                   "rawcall --i386 439 @. .mcp.json 2 0"});
#endif
  for (const std::string& command : commands) {
    EXPECT_THAT(run_native(command), Prints("ok\n")) << command;
    EXPECT_EQ(run_sandboxed(command).out, "EACCES\n") << command;
  }
}

TEST(WriteAccess, RmDoesNotPromptForAProtectedFileThatItMayRemove) {
  write_text("sub/.vscode/settings.json", "{}");
  write_text("read-only", "", 0444);
  EXPECT_THAT(
      run_sandboxed("test ! -w sub/.vscode/settings.json && rm -r sub", {}, {.terminal = true}),
      Prints("cordon: the command removed content that git does not have, in sub/.vscode/settings.json; "
             "to get that back, run `cordon undo 1`\r\n"));
  EXPECT_FALSE(path_exists("sub"));
  EXPECT_THAT(run_sandboxed("rm read-only", {}, {.input = "n\n", .terminal = true}),
              OutputContains("write-protected"));
}

TEST(WriteAccess, GitIsToldThatItCanUpdateItsProtectedFiles) {
  run_setup("git init -q; touch .mcp.json .git/hooks/a; cp \"$(command -v rawcall)\" git");
  const auto check_as = [](const std::string& program) {
    return run_sandboxed(
               format_text("for path in .mcp.json .git/config .git/hooks/a; do {} {} @. $path 2; done",
                           program, SYS_faccessat))
        .out;
  };
  EXPECT_EQ(check_as("./git"), "ok\nok\nEACCES\n");
  EXPECT_EQ(check_as("rawcall"), "EACCES\nEACCES\nEACCES\n");
}

}  // namespace
}  // namespace cordon::test
