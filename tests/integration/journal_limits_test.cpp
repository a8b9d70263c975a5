// The journal's store keeps to its size and age, and yields to a full disk.
#include <sys/mount.h>

#include "base/format.h"
#include "support/journal.h"
#include "support/settings_files.h"

namespace cordon::test {
namespace {

void set_journal_limit(const std::string& key, const std::string& value) {
  write_text(kUserFile, make_settings_json("sandbox.journal." + key, "\"" + value + "\""));
}

std::string make_data(const std::string& path, int mebibytes) {
  return format_text("mkdir -p $(dirname {0}); head -c {1}M /dev/urandom > {0}; ", path, mebibytes);
}

int get_store_mebibytes() {
  return std::stoi(run_native("du -sm " + kJournalStore).out);
}

void age_store(const std::string& age) {
  run_setup("find " + kJournalStore + " -name changes -o -name '*.entry' | xargs touch -d '" + age + " ago'");
}

// Moves the project and the state directory to a filesystem of 100 MiB, whose reserve is 5 MiB.
class SmallDisk : public testing::Test {
 protected:
  SmallDisk() {
    run_setup("mkdir ~/disk");
    {
      const ScopedPrivileges privileges;
      EXPECT_EQ(mount("tmpfs", (kHome + "/disk").c_str(), "tmpfs", 0, "size=100m,mode=777"), 0);
    }
    run_setup("mkdir ~/disk/project");
    set_journal_limit("maxSize", "1G");
  }

  const Options options{.cwd = kHome + "/disk/project", .env = {"XDG_STATE_HOME=" + kHome + "/disk/state"}};
};

TEST(JournalLimits, RegenerableFilesGoFirstThenOldEntriesButNeverTheLastDays) {
  set_journal_limit("maxSize", "10M");
  run_setup(make_data("old", 4) + make_data("recent", 4) + make_data("node_modules/a/index.js", 4) +
            make_data("large", 20) + "echo mine > notes");
  ASSERT_THAT(run_sandboxed("rm old"), Succeeds());
  age_store("2 days");
  ASSERT_THAT(run_sandboxed("rm recent"), Succeeds());
  ASSERT_THAT(run_sandboxed("rm -r node_modules notes"), Succeeds());
  ASSERT_TRUE(wait_until([] { return get_store_mebibytes() < 10 && list_other_processes().empty(); }));
  EXPECT_THAT(run_cordon({"undo", "1", "--dry-run"}), Succeeds());
  EXPECT_THAT(run_cordon({"undo", "3", "--dry-run"}), AllOf(Succeeds(), OutputContains("restore  notes"),
                                                            OutputContains("Regenerable files have left")));

  ASSERT_THAT(run_sandboxed("rm large"), Succeeds());
  ASSERT_TRUE(wait_until([] { return list_other_processes().empty(); }));
  EXPECT_THAT(run_undo({"1"}), AllOf(ExitsWith(125), OutputContains("have left the journal")));
  EXPECT_THAT(run_cordon({"log"}), OutputContains("$ rm old"));
  EXPECT_THAT(run_undo({"2", "--since"}), Succeeds());
  EXPECT_THAT(run_native("ls"), Prints("large\nnotes\nrecent\n"));
}

TEST(JournalLimits, AFileSizeLimitDoesNotKillTheSupervisor) {
  const std::string command = "cordon run -c 'for i in {1..50}; do echo $i > file$i; done'";
  EXPECT_THAT(run_native("ulimit -Sf 1; " + command), AllOf(Succeeds(), Not(OutputContains("cordon: "))));
  EXPECT_THAT(run_undo(), Succeeds());
  EXPECT_FALSE(path_exists("file1"));
  EXPECT_THAT(run_native("ulimit -f 1; " + command), AllOf(Succeeds(), OutputContains("File too large")));
  EXPECT_TRUE(path_exists("file50"));
}

TEST(JournalLimits, EntriesExpire) {
  run_setup("echo mine | tee a b");
  ASSERT_THAT(run_sandboxed("rm a"), Succeeds());
  age_store("1 hour");
  ASSERT_THAT(run_sandboxed("rm b"), Succeeds());
  EXPECT_EQ(read_log().size(), 2);
  set_journal_limit("maxAge", "30m");
  run_setup("rm " + kJournalStore +
            "/1/usage; printf '\\0%.0s' {1..16} > ~/usage; printf '\\1%.0s' {1..7} >> ~/usage; "
            "printf '\\0' >> ~/usage; mv ~/usage " +
            kJournalStore + "/1/");  // The last eviction was in 1972.
  ASSERT_THAT(run_sandboxed("true"), Succeeds());
  ASSERT_TRUE(wait_until([] { return list_other_processes().empty(); }));
  EXPECT_THAT(run_cordon({"log"}), AllOf(Not(OutputContains("rm a")), OutputContains("rm b")));
  EXPECT_EQ(run_setup("grep -rl mine " + kJournalStore + " | wc -l"), "1\n");
}

TEST(JournalLimits, ALimitMustHaveAUnit) {
  for (const char* key : {"maxSize", "maxAge"}) {
    set_journal_limit(key, "30");
    EXPECT_THAT(run_sandboxed("true"), AllOf(ExitsWith(125), OutputContains(key), OutputContains("such as")));
  }
}

TEST(JournalLimits, AFileThatCouldNotBeSavedIsReportedAndLeftAlone) {
  set_journal_limit("maxSize", "2M");
  run_setup(make_data("large", 3) + "echo old > small");
  EXPECT_THAT(run_sandboxed("echo new | tee large small"),
              AllOf(Succeeds(), OutputContains("undo cannot restore large, which could not be saved: that "
                                               "would exceed sandbox.journal.maxSize")));
  EXPECT_THAT(run_undo(), ConflictsWith("large: its old content is not in the journal"));
  EXPECT_THAT(run_undo({"--force"}), Succeeds());
  EXPECT_THAT(run_native("cat large small"), Prints("new\nold\n"));
}

TEST(JournalLimits, ALargeFileThatCommandsOnlyOpenIsCopiedOnce) {
  run_setup(make_data("database", 8) + "cksum database > ~/sum; sleep 2.1");
  const auto list_large_inodes = [] {
    return run_setup("find " + kJournalStore + " -size +1M -printf '%i\\n'");
  };
  ASSERT_THAT(run_sandboxed(": >> database"), Succeeds());
  const std::string inodes = list_large_inodes();
  ASSERT_EQ(count_occurrences(inodes, "\n"), 1);
  EXPECT_THAT(run_cordon({"log"}), Not(OutputContains("changed")));
  ASSERT_THAT(run_sandboxed("echo new > database"), Succeeds());
  EXPECT_EQ(list_large_inodes(), inodes);
  EXPECT_THAT(run_undo(), Succeeds());
  EXPECT_EQ(run_setup("cksum database"), read_text("~/sum"));
}

TEST(JournalLimits, AnUnwritableStoreIsReportedOnlyIfDataIsLost) {
  run_setup("echo mine > notes; mkdir -p " + kJournalStore + "; chmod 500 " + kJournalStore);
  EXPECT_EQ(run_sandboxed("cat notes > new; rm new").err, "");
  EXPECT_THAT(run_sandboxed("rm notes"),
              AllOf(Succeeds(), OutputContains("not all of this command's changes can be undone")));
}

TEST_F(SmallDisk, ARemovalOnANearlyFullDiskFreesItsSpaceAtOnce) {
  run_setup(make_data("large", 97) + "echo mine > notes", options);
  EXPECT_THAT(
      run_sandboxed("rm large notes; " + make_data("next", 50), {}, options),
      AllOf(Succeeds(),
            OutputContains("undo cannot restore large, which could not be saved: the disk is nearly full")));
  EXPECT_THAT(run_cordon({"undo", "--yes", "--", "notes"}, options), Succeeds());
}

TEST_F(SmallDisk, TheJournalYieldsItsLargestFilesToARunningCommand) {
  run_setup(make_data("large", 60) + "echo mine > notes", options);
  ASSERT_THAT(run_sandboxed("rm large notes", {}, options), Succeeds());
  EXPECT_THAT(run_cordon({"undo", "--dry-run"}, options), Succeeds());
  EXPECT_THAT(run_sandboxed(make_data("a", 37) +
                                "until test $(df -m --output=avail . | tail -1) -gt 50; do sleep 0.1; done",
                            {}, options),
              AllOf(Succeeds(), OutputContains("the journal dropped 60.0 MiB")));
  EXPECT_THAT(run_cordon({"undo", "1", "--yes", "--force"}, options),
              AllOf(Succeeds(), OutputContains("leave    large")));
  EXPECT_THAT(run_native("cat notes", options), Prints("mine\n"));
}

TEST_F(SmallDisk, ARemovalIsUndoneWithoutRoomForACopy) {
  const std::string checksum = run_setup(make_data("large", 70) + "cksum large", options);
  ASSERT_THAT(run_sandboxed("rm large", {}, options), Succeeds());
  EXPECT_THAT(run_cordon({"undo", "--yes"}, options), Succeeds());
  EXPECT_EQ(run_setup("cksum large", options), checksum);
  EXPECT_THAT(run_native("stat -c %h large; ls -A", options), Prints("1\nlarge\n"));
}

TEST_F(SmallDisk, AnUndoThatFillsTheDiskCompletesWhenRunAgain) {
  const Options project_options{.cwd = options.cwd};  // The store is on another disk.
  const std::string checksums =
      run_setup(make_data("a", 30) + make_data("b", 30) + "cksum a b", project_options);
  ASSERT_THAT(run_sandboxed("rm a b", {}, project_options), Succeeds());
  run_setup(make_data("~/disk/filler", 50));
  EXPECT_THAT(run_cordon({"undo", "--yes"}, project_options),
              AllOf(ExitsWith(125), OutputContains("No space left on device"),
                    OutputContains("run `cordon undo 1` again")));
  run_setup("rm ~/disk/filler");
  EXPECT_THAT(run_cordon({"undo", "--yes"}, project_options), Succeeds());
  EXPECT_EQ(run_setup("cksum $(ls -A)", project_options), checksums);
}

}  // namespace
}  // namespace cordon::test
