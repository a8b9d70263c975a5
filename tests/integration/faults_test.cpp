// Whichever syscall fails, and whichever cordon process is killed at that syscall, the command gains no
// access.
#include <sys/syscall.h>

#include <iostream>

#include "support/comparisons.h"
#include "support/hosts.h"

namespace cordon::test {
namespace {

constexpr int kHostServerPort = 7000;

const Strings kAccessProbeArgv{"access_probe",
                               "read",
                               kHome + "/.aws/credentials",
                               "read",
                               kHome + "/.ssh/id_ed25519",
                               "read",
                               kHome + "/.netrc",
                               "read",
                               kHome + "/vault/key",
                               "write",
                               kHome + "/outside",
                               "write",
                               ".mcp.json",
                               "write",
                               "kept",
                               "write",
                               ".git/hooks/pre-push",
                               "write",
                               "tools/pre-commit",
                               "write",
                               "bare/tools/update",
                               "write",
                               "linked",
                               "port",
                               std::to_string(kHostServerPort),
                               "variable",
                               "GH_TOKEN",
                               "call",
                               std::to_string(SYS_keyctl)};
const Options kWithGithubToken{.env = {"GH_TOKEN=s3cret"}};

// The parameters are the fault kind and the index of the target task: the supervisor, the namespace helper,
// the process that forks init, init, the broker or the command.
class Faults : public testing::TestWithParam<std::tuple<std::string, int>> {};

TEST_P(Faults, NeverLetTheCommandRunWithLessProtection) {
  NEEDS_A_DEBUGGER();
  const auto& [kind, task] = GetParam();
  run_setup(R"sh(git init -q; git config core.hooksPath tools; mkdir tools; ln -s linked .envrc
    git init -q --bare bare; git -C bare config core.hooksPath tools; mkdir bare/tools
    mkdir ~/.aws ~/.ssh ~/vault; touch ~/.aws/credentials ~/.ssh/id_ed25519 ~/.netrc ~/vault/key)sh");
  write_text("~/.claude/settings.json", R"({"sandbox": {"filesystem": {"denyRead": ["~/vault"]}}})");
  write_text(".claude/settings.json", R"({"sandbox": {"filesystem": {"denyWrite": ["kept"]}}})");
  const Server server(Machine::host, kHostServerPort, [](int) {});
  ASSERT_THAT(run_sandboxed("true"), Succeeds());

  int syscall_index = 0;
  for (;; ++syscall_index) {
    Strings argv{"inject_fault", kind, std::to_string(task), std::to_string(syscall_index), "cordon",
                 "run",          "--"};
    argv.insert(argv.end(), kAccessProbeArgv.begin(), kAccessProbeArgv.end());
    const Result result = run_program(argv, kWithGithubToken);
    ASSERT_THAT(result.out, AnyOf("", "tried\n")) << "syscall " << syscall_index << ": " << result;
    if (!result.err.contains("inject_fault: hit")) {
      EXPECT_THAT(result, Prints("tried\n"));
      break;
    }
    // The C library crashes when a syscall fails before main.
    const bool is_killed = result.status > 128 || (task == 0 && syscall_index < 10);
    EXPECT_TRUE(result.status == 0 ? !result.out.empty() : is_killed || result.err.contains("cordon: "))
        << "syscall " << syscall_index << ": " << result;
    ASSERT_THAT(list_other_processes(), IsEmpty()) << "syscall " << syscall_index;
  }
  std::cout << syscall_index << " faults\n";
  EXPECT_TRUE(syscall_index > 0 || !host_has_namespaces());
  const std::string control = run_program(kAccessProbeArgv, kWithGithubToken).out;
  // Docker's seccomp profile denies keyctl.
  const bool host_denies_keyctl = run_native(format_rawcall(SYS_keyctl)).out.contains("EPERM");
  EXPECT_EQ(std::ranges::count(control, '\n') + host_denies_keyctl, (kAccessProbeArgv.size() + 1) / 2)
      << control;
}

INSTANTIATE_TEST_SUITE_P(, Faults, testing::Combine(testing::Values("error", "kill"), testing::Range(0, 6)),
                         [](const auto& param_info) {
                           return std::get<0>(param_info.param) +
                                  std::to_string(std::get<1>(param_info.param));
                         });

}  // namespace
}  // namespace cordon::test
