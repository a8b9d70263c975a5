// When disk space or descriptors are exhausted, cordon fails with a clear error and corrupts nothing.
#include <sys/mount.h>

#include "base/error.h"
#include "base/format.h"
#include "support/comparisons.h"
#include "support/settings_files.h"

namespace cordon::test {
namespace {

// Mounts a small tmpfs over `directory`, copies the directory's files into it, and fills the remaining space.
class FullDisk {
 public:
  explicit FullDisk(std::string directory) : directory_(std::move(directory)) {
    run_setup("chmod -R u+r ~/.local || true; cp -a " + directory_ + " /var/tmp/kept");
    {
      const ScopedPrivileges privileged;
      const std::string options = format_text("size=1m,nr_inodes=400,uid={},gid={}", getuid(), getgid());
      check_syscall(mount("full", directory_.c_str(), "tmpfs", 0, options.c_str()), "mount", directory_);
    }
    run_native("cp -a /var/tmp/kept/. " + directory_ + "; rm -r /var/tmp/kept; cd " + directory_ +
                   "; mkdir filling; cat /dev/zero > filling/0",
               {.cwd = "/"});
  }
  FullDisk(const FullDisk&) = delete;
  ~FullDisk() {
    const ScopedPrivileges privileged;
    umount2(directory_.c_str(), MNT_DETACH);
  }

  void exhaust_inodes() const { run_native("cd " + directory_ + "/filling; touch {1..400}"); }
  void free_space() const { run_setup("rm -r " + directory_ + "/filling"); }

 private:
  std::string directory_;
};

const Options kInProject{.cwd = kProject};

TEST(DiskFull, InTheTempDirectoryStopsTheRun) {
  const FullDisk disk("/tmp");
  disk.exhaust_inodes();
  EXPECT_THAT(run_sandboxed("touch ran"),
              AllOf(ExitsWith(125), OutputContains("temp directory"), OutputContains("No space left")));
  EXPECT_FALSE(path_exists("ran"));
  EXPECT_THAT(list_other_processes(), IsEmpty());
  disk.free_space();
  EXPECT_THAT(run_sandboxed("touch ran"), Succeeds());
}

TEST(DiskFull, LeavesTheTrustRecordAndTheSettingsIntact) {
  write_text(kUserFile, R"({"model": "kept"})");
  write_text(kProjectFile, make_settings_json("sandbox.network.allowedDomains", R"(["one.test"])"));
  ASSERT_THAT(run_cordon({"trust"}), Succeeds());
  write_text(kProjectFile,
             make_settings_json("sandbox.network.allowedDomains", R"(["one.test", "two.test"])"));
  const FullDisk disk(kHome);
  const std::string before = snapshot_tree("~/.local") + snapshot_tree("~/.claude");
  const std::vector<Strings> saving_commands{{"trust"}, {"hook", "--install", "claude"}};
  for (const Strings& arguments : saving_commands)
    EXPECT_THAT(run_cordon(arguments, kInProject), AllOf(Not(Succeeds()), OutputContains("No space left")));
  EXPECT_EQ(snapshot_tree("~/.local") + snapshot_tree("~/.claude"), before);
  disk.free_space();
  for (const Strings& arguments : saving_commands) EXPECT_THAT(run_cordon(arguments, kInProject), Succeeds());
}

TEST(DiskFull, InTheProjectLeavesGitsConfigIntactAndTheRulesEnforced) {
  run_setup("git init -q; git commit -qm one --allow-empty");
  const FullDisk disk(kHome);
  const std::string before = read_text(kProject + "/.git/config");
  EXPECT_THAT(run_sandboxed("git config user.name other", {}, kInProject),
              FailsWith("failed to write new configuration file"));
  EXPECT_EQ(read_text(kProject + "/.git/config"), before);
  EXPECT_THAT(run_sandboxed("touch .mcp.json", {}, kInProject),
              AllOf(Fails(), OutputContains("denied write")));
  EXPECT_THAT(run_setup("ls -A . .git /tmp", kInProject), Not(AnyOf(HasSubstr("cordon"), HasSubstr("lock"))));
  disk.free_space();
  EXPECT_THAT(run_sandboxed("git config user.name other", {}, kInProject), Succeeds());
}

TEST(DiskFull, PutsThePrivateHomeDirectoryInMemoryAndSaysSo) {
  NEEDS_NAMESPACES("a directory in memory is a mount");
  const FullDisk disk(kHome);
  disk.exhaust_inodes();
  const auto has_notice = OutputContains("the disk is full, so the private home directory is in memory");
  EXPECT_THAT(run_sandboxed("echo on > ~/.newtool", {}, kInProject), AllOf(Succeeds(), has_notice));
  disk.free_space();
  EXPECT_THAT(run_sandboxed("test ! -e ~/.newtool", {}, kInProject), AllOf(Succeeds(), Not(has_notice)));
}

TEST(DiskFull, AGrantedFileThatCannotBeMountedIsReported) {
  const Strings grant{"--allow-write", "~/.granted"};
  NEEDS_NAMESPACES("the Landlock mode mounts nothing");
  ASSERT_THAT(run_sandboxed("true", grant), Succeeds());
  const FullDisk disk(kHome + "/.local/state");
  // Completes the store while inodes remain, so that only the new mount point fails.
  ASSERT_THAT(run_sandboxed("true", grant), Succeeds());
  disk.exhaust_inodes();
  const auto has_notice =
      OutputContains("a granted path has changed on the host, but the sandbox cannot show it");
  EXPECT_THAT(run_sandboxed("echo new > ~/.granted", grant),
              AllOf(has_notice, OutputContains("No space left")));
  EXPECT_EQ(read_text("~/.granted"), "new\n");
  disk.free_space();
  run_setup("rm ~/.granted");
  EXPECT_THAT(run_sandboxed("echo new > ~/.granted; cat ~/.granted", grant),
              AllOf(Prints("new\n"), Not(has_notice)));
}

TEST(DescriptorExhaustion, StopsTheRunOrWeakensNothing) {
  write_text("~/.netrc", "s3cret");
  int failure_count = 0;
  for (int limit = 3;; ++limit) {
    ASSERT_LT(limit, 100);
    const Result result = run_native(format_text(
        "exec prlimit -n{} cordon run -- access_probe read ~/.netrc write ~/outside write .mcp.json", limit));
    ASSERT_THAT(result.out, AnyOf("", "tried\n")) << limit;
    ASSERT_TRUE(wait_until([] { return list_other_processes().empty(); })) << limit;
    EXPECT_THAT(list_directory("/tmp"), IsEmpty()) << limit;
    if (result.status != 0) {
      EXPECT_THAT(result, AllOf(ExitsWith(125), OutputContains("cordon: "))) << limit;
      ++failure_count;
    } else if (run_native(format_text("prlimit -n{} cordon run -- touch fine", limit)).status == 0) {
      break;
    }
  }
  EXPECT_GT(failure_count, 0);
  EXPECT_NE(run_native("access_probe read ~/.netrc write ~/outside write .mcp.json").out, "tried\n");
}

}  // namespace
}  // namespace cordon::test
