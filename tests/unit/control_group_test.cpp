#include "sandbox/linux/control_group.h"

#include <gtest/gtest.h>

#include "base/error.h"
#include "base/files.h"
#include "base/paths.h"

namespace cordon {
namespace {

// A directory of regular files, in place of a cgroup's control files.
class FakeCgroup : public testing::Test {
 protected:
  FakeCgroup() {
    if (mkdtemp(directory_.data()) == nullptr) fail_errno("create", directory_);
    for (const char* name : {"cgroup.procs", "memory.max", "memory.oom.group", "memory.swap.max", "pids.max"})
      write_control_file(name, "");
  }
  ~FakeCgroup() override { remove_tree(directory_); }

  void write_control_file(const char* name, std::string_view text) const {
    replace_file(join_path(directory_, name), text, 0600);
  }
  std::string read_control_file(const char* name) const {
    return read_file(join_path(directory_, name)).value_or("absent");
  }

  // Returns the result of `configure` if the control file `name` is absent.
  bool configure_without(const char* name, uint64_t memory_limit, uint64_t task_limit) const {
    check_syscall(unlink(join_path(directory_, name).c_str()), "remove", name);
    const bool is_configured = ControlGroup(directory_).configure(memory_limit, task_limit);
    EXPECT_EQ(read_control_file(name), "absent");
    write_control_file(name, "");
    return is_configured;
  }

  std::string directory_ = testing::TempDir() + "cgroup-XXXXXX";
};

TEST_F(FakeCgroup, AMemoryLimitDisablesSwapAndKillsTheWholeGroup) {
  ASSERT_TRUE(ControlGroup(directory_).configure(uint64_t{6} << 30, 0));
  EXPECT_EQ(read_control_file("memory.max"), "6442450944");
  EXPECT_EQ(read_control_file("memory.swap.max"), "0");
  EXPECT_EQ(read_control_file("memory.oom.group"), "1");
  EXPECT_EQ(read_control_file("pids.max"), "");
}

TEST_F(FakeCgroup, ATaskLimitLeavesMemoryUnlimited) {
  ASSERT_TRUE(ControlGroup(directory_).configure(0, 10));
  EXPECT_EQ(read_control_file("pids.max"), "10");
  for (const char* name : {"memory.max", "memory.swap.max", "memory.oom.group"})
    EXPECT_EQ(read_control_file(name), "") << name;
}

TEST_F(FakeCgroup, IsUnusableOnlyIfARequestedLimitCannotBeSet) {
  for (const char* name : {"cgroup.procs", "memory.max", "memory.oom.group", "pids.max"})
    EXPECT_FALSE(configure_without(name, 4096, 10)) << name;
  EXPECT_TRUE(configure_without("memory.swap.max", 4096, 10));
  EXPECT_TRUE(configure_without("memory.max", 0, 10));
  EXPECT_TRUE(configure_without("pids.max", 4096, 0));
}

TEST_F(FakeCgroup, AProcessJoinsThroughTheProcsDescriptor) {
  ControlGroup group(directory_);
  EXPECT_FALSE(join_control_group(group.membership_fd()));
  ASSERT_TRUE(group.configure(0, 10));
  EXPECT_TRUE(join_control_group(group.membership_fd()));
  EXPECT_EQ(read_control_file("cgroup.procs"), "0");
}

TEST_F(FakeCgroup, OnlyAnOomKillOrADeniedForkCountsAsHittingALimit) {
  const ControlGroup group(directory_);
  EXPECT_FALSE(group.has_hit_memory_limit() || group.has_hit_task_limit());
  write_control_file("memory.events", "low 0\nhigh 0\nmax 35\noom 1\noom_kill 0\noom_group_kill 0\n");
  write_control_file("pids.events", "max 0\n");
  EXPECT_FALSE(group.has_hit_memory_limit() || group.has_hit_task_limit());

  write_control_file("memory.events", "low 0\nhigh 0\nmax 35\noom 1\noom_kill 2\noom_group_kill 1\n");
  EXPECT_TRUE(group.has_hit_memory_limit());
  EXPECT_FALSE(group.has_hit_task_limit());
  write_control_file("pids.events", "max 1\n");
  EXPECT_TRUE(group.has_hit_task_limit());
}

}  // namespace
}  // namespace cordon
