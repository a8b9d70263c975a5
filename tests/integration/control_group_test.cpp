// --memory and --processes where a cgroup v2 subtree is delegated. limits_test.cpp covers the other hosts.
#include "base/format.h"
#include "base/paths.h"
#include "support/comparisons.h"

namespace cordon::test {
namespace {

// Creates a sibling of the suite's cgroup and delegates it to the test user, as systemd does for a login. No
// existing cgroup is modified.
class DelegatedCgroup : public testing::Test {
 protected:
  void SetUp() override {
    const std::string suite_cgroup = run_setup("sed -n 's/^0:://p' /proc/self/cgroup");
    const std::string parent = format_text("/sys/fs/cgroup{}", get_parent_directory(trim(suite_cgroup)));
    const std::string controllers = read_file(parent + "/cgroup.subtree_control").value_or("");
    if (!controllers.contains("memory") || !controllers.contains("pids"))
      GTEST_SKIP() << parent << " does not enable the cgroup v2 memory and pids controllers";

    const ScopedPrivileges privileged;
    std::string directory = parent + "/limits-test-XXXXXX";
    if (mkdtemp(directory.data()) == nullptr) GTEST_SKIP() << parent << " is not writable";
    subtree_ = directory;
    ASSERT_TRUE(write_control_file("cgroup.subtree_control", "+memory +pids"));
    ASSERT_EQ(mkdir((subtree_ + "/caller").c_str(), 0755), 0);
    for (const char* name : {"", "/cgroup.procs"})
      ASSERT_EQ(chown((subtree_ + name).c_str(), getuid(), getgid()), 0);
  }

  void TearDown() override {
    if (subtree_.empty()) return;
    EXPECT_TRUE(wait_until([] { return list_other_processes().empty(); }));
    const ScopedPrivileges privileged;
    for (const std::string& name : list_child_cgroups()) rmdir(join_path(subtree_, name).c_str());
    EXPECT_EQ(rmdir(subtree_.c_str()), 0) << subtree_;
  }

  // Runs the bash `script` outside the sandbox, in the cgroup `caller` of the subtree.
  Result run_in_subtree(const std::string& script) const {
    Process caller(make_native_argv("echo $$; read; " + script));
    EXPECT_TRUE(caller.wait_for_output("\n"));
    EXPECT_TRUE(write_control_file("caller/cgroup.procs", caller.get_partial_result().out));
    return caller.finish();
  }

  Strings list_child_cgroups() const {
    Strings names;
    for (const DirectoryEntry& entry : list_directory(subtree_)) {
      if (path_exists(join_path(subtree_, entry.name) + "/cgroup.procs")) names.push_back(entry.name);
    }
    return names;
  }

 private:
  bool write_control_file(const char* name, std::string_view text) const {
    const ScopedPrivileges privileged;
    const Fd file(open(join_path(subtree_, name).c_str(), O_WRONLY | O_CLOEXEC));
    return file && write_all(file.get(), text);
  }

  std::string subtree_;
};

TEST_F(DelegatedCgroup, TheKernelKillsACommandAtTheMemoryLimit) {
  const std::string allocate = " -c 'head -c 40M /dev/zero | tail | wc -c'";
  EXPECT_THAT(run_in_subtree("cordon run --memory 16M" + allocate),
              AllOf(ExitsWith(137), OutputContains("memory limit of 16 MiB (enforced by a cgroup)")));
  EXPECT_THAT(run_in_subtree("cordon run --memory 200M" + allocate),
              AllOf(Succeeds(), OutputContains("41943040\n"), Not(OutputContains("cordon: "))));
  EXPECT_THAT(list_child_cgroups(), testing::ElementsAre("caller"));
}

TEST_F(DelegatedCgroup, AForkBeyondTheProcessLimitFails) {
  const std::string fork_nine = " -- perl -e 'for (1..9) { $pid = fork // die qq(fork: $!); $pid or exit }'";
  EXPECT_THAT(run_in_subtree("cordon run --processes 5" + fork_nine),
              AllOf(Fails(), OutputContains("fork: Resource temporarily unavailable"),
                    OutputContains("limit of 5 processes and threads (enforced by a cgroup)")));
  EXPECT_THAT(run_in_subtree("cordon run --processes 10" + fork_nine),
              AllOf(Succeeds(), Not(OutputContains("cordon: "))));
  EXPECT_THAT(list_child_cgroups(), testing::ElementsAre("caller"));
}

TEST_F(DelegatedCgroup, ALimitInASessionAppliesToOneCommand) {
  const std::string allocate = " -c 'head -c 40M /dev/zero | tail | wc -c'; ";
  EXPECT_THAT(run_in_subtree("cordon run --session work --memory 16M" + allocate + "echo status $?; " +
                             "cordon run --session work" + allocate + "cordon session stop work"),
              AllOf(Succeeds(), OutputContains("status 137\n41943040\n"),
                    OutputContains("memory limit of 16 MiB (enforced by a cgroup)")));
}

}  // namespace
}  // namespace cordon::test
