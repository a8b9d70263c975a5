// Under default settings, real tools produce the same results as they do unsandboxed.
#include "base/format.h"
#include "support/code_host.h"
#include "support/comparisons.h"
#include "support/workloads.h"

namespace cordon::test {
namespace {

const Strings kServiceAllowed = {"--allow-domain", kService};
const Options kLongTimeoutOptions{.timeout = std::chrono::seconds(80)};

TEST(RealWork, CordonsOwnBuildIsConfiguredAndRuns) {
  run_setup("cp -r " + kSource + "/. .");
  EXPECT_THAT(
      run_sandboxed("cmake --preset release -DCMAKE_BUILD_TYPE=None && ninja -C build/release cordon_base",
                    {}, kLongTimeoutOptions),
      AllOf(Succeeds(), Not(OutputContains("cordon: "))));
  EXPECT_THAT(run_native("nm -C build/release/src/base/libcordon_base.a"),
              OutputContains("cordon::read_file"));
}

TEST(RealWork, GitClonesOverHttpsCommitsAndPushes) {
  const CodeHost host;
  run_setup(
      "git init -q; mkdir .vscode; echo {} > .vscode/settings.json; git add .; git commit -qm one; git clone "
      "-q --bare . ~/origin.git");
  const std::string script =
      "git clone -q https://svc.test/a.git; cd a; echo 2 > file; git add .; git commit -qm two\n"
      "git push -qu origin HEAD:topic; git ls-files; git log --format=%s origin/topic";
  EXPECT_TRUE(matches_unsandboxed(
      script, format_text("rm -rf {0}; cp -r ~/origin.git {0}", CodeHost::kDirectory + "/a.git"),
      kServiceAllowed));
}

TEST(RealWork, ToolsWorkWhenTheBrokerPerformsEveryOpen) {
  write_text("~/a.c", "#include <stdio.h>\nint main() { puts(\"built\"); }\n");
  EXPECT_TRUE(matches_unsandboxed(
      std::string(host_has_listener() ? "" : "export ASAN_OPTIONS=detect_leaks=0; ") +
          "git init -q; gcc -fsanitize=address ~/a.c; ./a.out; git add .; git commit -qm a; git gc "
          "-q; git ls-files\n"
          "python3 -c 'import json'; node -p 'os.userInfo().username'; ps -o comm= -p $$; ls "
          "/dev/fd/; cat /proc/self/comm",
      "", kBrokerAllOpens));
}

TEST(RealWork, ALaunchScansNoProjectSubdirectory) {
  NEEDS_A_DEBUGGER();
  run_setup("git init -q; mkdir -p src/far-below/{1..50}; ln -s . loop");
  const auto trace_file_syscalls = [](const std::string& command) {
    run_setup("strace -fv -o ~/trace -e trace=%file,getdents64 cordon run -- " + command);
    return read_text("~/trace");
  };
  EXPECT_THAT(trace_file_syscalls("true"), Not(HasSubstr("far-below")));
  EXPECT_THAT(trace_file_syscalls("ls src"), HasSubstr("far-below"));
}

TEST(RealWork, ManyChildrenEndingInterruptNoTool) {
  EXPECT_TRUE(matches_unsandboxed(kSignalHeavyWorkload));
}

TEST(RealWork, ADeniedUserNamespaceIsExplained) {
  NEEDS_NAMESPACES("the host denies user namespaces itself");
  EXPECT_THAT(run_sandboxed("unshare -U true"),
              AllOf(Fails(), OutputContains("denied create a user namespace for unshare"),
                    OutputContains("allowNestedUserNamespaces")));
  EXPECT_THAT(run_sandboxed("cp /usr/bin/unshare chrome; ./chrome -U true"),
              AllOf(Fails(), OutputContains("--no-sandbox")));
  EXPECT_TRUE(matches_unsandboxed("unshare -U true 2> /dev/null || true"));
}

}  // namespace
}  // namespace cordon::test
