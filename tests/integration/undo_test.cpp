// `cordon undo` restores what a command changed, and only that.
#include <sys/mount.h>

#include <csignal>

#include "base/format.h"
#include "support/comparisons.h"
#include "support/hosts.h"
#include "support/journal.h"

namespace cordon::test {
namespace {

const Strings kUndoSession{"--session", "undo"};

// Runs `script`, and expects that an undo restores the project, and that a second undo reverts the first.
void expect_reversible(const std::string& script, const Strings& flags = {}) {
  SCOPED_TRACE(script);
  const std::string original = snapshot_project();
  const Result result = run_sandboxed(script, flags);
  ASSERT_THAT(result, Succeeds());
  const std::string changed = snapshot_project();
  ASSERT_NE(changed, original);
  ASSERT_THAT(run_undo(), Succeeds());
  ASSERT_EQ(snapshot_project(), original);
  ASSERT_THAT(run_undo(), Succeeds());
  EXPECT_EQ(snapshot_project(), changed);
}

class RandomUndo : public testing::TestWithParam<int> {
 protected:
  static constexpr int kSeedsPerTest = 8;

  static std::string make_sequence(int seed, int syscall_count) {
    // A broker without capabilities denies operations that it cannot check below an inaccessible directory.
    return format_text("({}sequence {} {} a b c d > /dev/null; chmod 755 $PWD; echo {} >> marker)",
                       host_has_namespaces() ? "" : "KEEP_DIRECTORIES_OPEN=1 ", seed, syscall_count, seed);
  }

  // The directory is deep enough that symlinks to ".." stay inside the project.
  static std::string in_directory(const std::string& script) { return "cd 1/2/3/4/5/6 && " + script; }

  static void create_random_tree(int seed) {
    reset_project(
        "mkdir -p 1/2/3/4/5/6; " +
        in_directory(
            "mkdir -p a/b b/c; echo 1 > a/a; echo 2 > a/b/c; echo 3 > c; ln c b/a; KEEP_DIRECTORIES_OPEN=1 " +
            format_text("sequence {} 60 a b c d > /dev/null; chmod 755 $PWD", seed + 1'000'000)));
  }
};

TEST_P(RandomUndo, RestoresTheOriginalTreeAndThenTheChangedOne) {
  for (int seed = GetParam() * kSeedsPerTest; seed < (GetParam() + 1) * kSeedsPerTest; ++seed) {
    create_random_tree(seed);
    expect_reversible(in_directory(make_sequence(seed, seed % 2 == 0 ? 400 : 80)));
  }
}

TEST_P(RandomUndo, SinceRevertsSeveralCommandsAtOnce) {
  for (int seed = GetParam() * kSeedsPerTest; seed < (GetParam() + 1) * kSeedsPerTest; seed += 2) {
    SCOPED_TRACE(seed);
    create_random_tree(seed);
    const std::string original = snapshot_project();
    std::string first_id;
    for (int index = 0; index < 4; ++index) {
      run_sandboxed(in_directory(make_sequence(10 * seed + index, 100)));
      if (index == 0) first_id = get_last_id();
    }
    const std::string changed = snapshot_project();
    ASSERT_NE(changed, original);
    ASSERT_THAT(run_undo({first_id, "--since"}), Succeeds());
    ASSERT_EQ(snapshot_project(), original);
    ASSERT_THAT(run_undo(), Succeeds());
    EXPECT_EQ(snapshot_project(), changed);
  }
}

// In the last three groups, a file changes while its other hard link is in an unsearchable directory.
INSTANTIATE_TEST_SUITE_P(, RandomUndo, testing::Values(0, 1, 2, 9, 12, 40));

TEST(Undo, WorksWhereTheBrokerPerformsEveryOpen) {
  write_text(".claude/settings.json", R"({"sandbox": {"filesystem": {"denyRead": ["./**/*.secret"]}}})");
  run_setup("mkdir -p a/b; echo mine | tee a/b/c notes");
  expect_reversible("mv a moved; rm notes");
}

TEST(Undo, RevertsEverydayChanges) {
  for (const char* script :
       {"rm -rf data notes", "sed -i s/committed/changed/ src/*", "mv src lib; echo more >> lib/a; mkdir src",
        "mv src tmp; mv data src; mv tmp data", "chmod -R go= .; touch -d 2001-01-01 notes",
        "chmod 644 src; chmod 0 notes", "rm -r data; ln -s src data; truncate -s 2 notes; mkfifo pipe",
        "cp -r src copy; chmod -R a-w copy", "rm notes; mkdir notes; mv src/a notes/"}) {
    reset_project(kDirtyRepository);
    expect_reversible(script);
  }
}

TEST(Undo, RestoresHardLinksAndExtendedAttributes) {
  run_setup(
      "echo one > a; ln a b; echo two > c; python3 -c \"import os; os.setxattr('c', 'user.key', b'value')\"");
  ASSERT_THAT(
      run_sandboxed("echo more >> a; rm a; python3 -c \"import os; os.removexattr('c', 'user.key')\""),
      Succeeds());
  ASSERT_THAT(run_undo(), Succeeds());
  EXPECT_THAT(
      run_native("test a -ef b && cat b && python3 -c \"import os; print(os.getxattr('c', 'user.key'))\""),
      Prints("one\nb'value'\n"));
}

TEST(Undo, ShowsItsPlanAndAsksFirst) {
  write_text("notes", "mine\n");
  ASSERT_THAT(run_sandboxed("rm notes; touch new"), Succeeds());
  const auto shows_plan = AllOf(OutputContains("remove   new"), OutputContains("restore  notes"));
  EXPECT_THAT(run_cordon({"undo", "--dry-run", "--yes"}), AllOf(Succeeds(), shows_plan));
  EXPECT_THAT(run_cordon({"undo"}), AllOf(ExitsWith(1), shows_plan, OutputContains("add --yes")));
  for (const std::string answer : {"n", "y"}) {
    EXPECT_FALSE(path_exists("notes"));
    Process undo({"cordon", "undo"}, {.terminal = true});
    ASSERT_TRUE(undo.wait_for_output("Proceed? [y/N]"));
    undo.send(answer + "\n");
    EXPECT_THAT(undo.finish(), AllOf(ExitsWith(answer == "y" ? 0 : 1), shows_plan));
  }
  EXPECT_EQ(read_text("notes"), "mine\n");
}

TEST(Undo, AChangeWhileThePromptIsOpenCancelsIt) {
  ASSERT_THAT(run_sandboxed("echo command > file"), Succeeds());
  Process undo({"cordon", "undo"}, {.terminal = true});
  ASSERT_TRUE(undo.wait_for_output("Proceed? [y/N]"));
  write_text("file", "mine\n");
  undo.send("y\n");
  EXPECT_THAT(undo.finish(), AllOf(ExitsWith(1), OutputContains("nothing was undone")));
  EXPECT_EQ(read_text("file"), "mine\n");
}

TEST(Undo, ALaterChangeIsAConflictThatChangesNothing) {
  for (const auto& [later_change, conflict] : std::vector<std::pair<std::string, std::string>>{
           {"echo mine >> edited", "edited: it has changed since"},
           {"touch -r edited ~/time; echo wen > edited; touch -r ~/time edited",
            "edited: it has changed since"},
           {"rm edited", "edited: it has been removed since"},
           {"echo mine > removed", "removed: it exists again"},
           {"echo mine > new/file", "new: it now also contains file"}}) {
    reset_project("echo old | tee edited removed other > /dev/null");
    ASSERT_THAT(run_sandboxed("echo new > edited; rm removed other; mkdir new"), Succeeds());
    run_setup(later_change);
    const std::string before = snapshot_project();
    EXPECT_THAT(run_undo(), ConflictsWith(conflict));
    EXPECT_EQ(snapshot_project(), before);
    EXPECT_THAT(run_undo({"--", "other"}), Succeeds());
    EXPECT_EQ(read_text("other"), "old\n");
  }
}

TEST(Undo, ForceSavesWhatItReplacesAndLeavesOtherFiles) {
  write_text("file", "old\n");
  ASSERT_THAT(run_sandboxed("echo new > file; mkdir new; touch new/made"), Succeeds());
  run_setup("echo mine | tee file new/mine unrelated");
  EXPECT_THAT(run_undo({"--force"}), AllOf(Succeeds(), OutputContains("leave    new")));
  EXPECT_THAT(run_native("cat file unrelated; ls new"), Prints("old\nmine\nmine\n"));
  EXPECT_THAT(run_undo(), Succeeds());
  EXPECT_EQ(read_text("file"), "mine\n");
}

TEST(Undo, PathsSelectPartOfACommand) {
  run_setup("mkdir -p data/deep; echo 1 | tee data/deep/a data/deep/b top");
  ASSERT_THAT(run_sandboxed("rm -r data top"), Succeeds());
  EXPECT_THAT(run_undo({"1", "--", "missing"}),
              AllOf(ExitsWith(125), OutputContains("did not change missing")));
  EXPECT_THAT(run_undo({"1", "--", "data/deep/a"}), Succeeds());
  EXPECT_THAT(run_native("find . -type f"), Prints("./data/deep/a\n"));
  EXPECT_THAT(run_undo({"1"}), Succeeds());
  EXPECT_THAT(run_native("cat data/deep/? top"), Prints("1\n1\n1\n"));
  EXPECT_THAT(run_undo({"1"}), AllOf(Succeeds(), OutputContains("Nothing is left")));
}

TEST(Undo, SinceDoesNotRevertAnEditBetweenTheCommands) {
  write_text("file", "old\n");
  ASSERT_THAT(run_sandboxed("echo one >> file"), Succeeds());
  run_setup("echo mine >> file");
  ASSERT_THAT(run_sandboxed("echo two >> file"), Succeeds());
  EXPECT_THAT(run_undo({"1", "--since"}), ConflictsWith("between these commands"));
  EXPECT_THAT(run_undo({"2"}), Succeeds());
  EXPECT_EQ(read_text("file"), "old\none\nmine\n");
}

TEST(Undo, WorksFromAndForASubdirectory) {
  run_setup(kDirtyRepository);
  ASSERT_THAT(run_sandboxed("rm a", {}, {.cwd = kProject + "/src"}), Succeeds());
  EXPECT_THAT(run_cordon({"undo", "--yes"}, {.cwd = kProject + "/data"}), Succeeds());
  EXPECT_EQ(read_text("src/a"), "committed\nedited\n");
}

TEST(Undo, RestoresWhatWasMovedOutOfTheProjectAndLeavesTheOutside) {
  run_setup("mkdir -p ~/code/project/data; cd ~/code; echo old | tee project/data/a outside");
  const Options options{.cwd = kHome + "/code/project"};
  ASSERT_THAT(run_sandboxed("mv data ..; echo new > ../outside", {"--allow-write", "~/code"}, options),
              Succeeds());
  EXPECT_THAT(run_cordon({"undo", "--yes"}, options), Succeeds());
  EXPECT_THAT(run_native("cat data/a ../data/a ../outside", options), Prints("old\nold\nnew\n"));
}

TEST(Undo, WorksWithTheStoreOnAnotherFilesystem) {
  run_setup("mkdir -p ~/.local/state");
  {
    const ScopedPrivileges privileges;
    ASSERT_EQ(mount("tmpfs", (kHome + "/.local/state").c_str(), "tmpfs", 0, "mode=777"), 0);
  }
  run_setup(kDirtyRepository + "truncate -s 1T data/sparse; echo end >> data/sparse");
  ASSERT_THAT(run_sandboxed("rm -r data; echo new > notes"), Succeeds());
  EXPECT_THAT(run_undo(), Succeeds());
  EXPECT_THAT(run_native("cat notes data/results; tail -c 4 data/sparse"),
              Prints("untracked\nignored\nend\n"));
}

TEST(Undo, AnOpenFileThatIsRemovedBehavesAsOutside) {
  const std::string script = R"sh(python3 -c "
import os
reader, writer = os.open('read', os.O_RDONLY), os.open('written', os.O_RDWR)
os.remove('read'); os.remove('written'); os.write(writer, b'new')
print(os.fstat(reader).st_nlink, os.fstat(writer).st_nlink)")sh";
  run_setup("echo old | tee read written");
  EXPECT_THAT(run_sandboxed(script), Prints("0 0\n"));
  EXPECT_THAT(run_undo(), Succeeds());
  EXPECT_THAT(run_native("cat read written"), Prints("old\nold\n"));
}

TEST(Undo, ADescriptorOrMappingThatOutlivesItsCommandIsAConflictUntilClosed) {
  for (const char* writer : {"file.write(b'new'); file.flush()", "mapping[:3] = b'new'"}) {
    reset_project("echo old > file");
    const std::string script = format_text(
        "python3 -c \"\nimport mmap, os, time\nfile = open('file', 'r+b'); mapping = "
        "mmap.mmap(file.fileno(), 0)\n"
        "if os.fork(): exit()\nwhile not os.path.exists('go'): time.sleep(0.01)\n{}\n"
        "while os.path.exists('go'): time.sleep(0.01)\" > /dev/null 2>&1",
        writer);
    ASSERT_THAT(run_sandboxed(script, kUndoSession), Succeeds());
    const std::string id = get_last_id();
    write_text("go", "");
    ASSERT_TRUE(wait_until([] { return read_text("file") == "new\n"; }));
    EXPECT_THAT(run_undo({id}), ConflictsWith("still has it open for writing"));
    run_setup("cordon session stop undo");
    EXPECT_THAT(run_undo({id, "--force"}), Succeeds());
    EXPECT_EQ(read_text("file"), "old\n");
  }
}

TEST(Undo, ABackgroundProcessGetsAnEntryOfItsOwn) {
  run_setup("echo old | tee foreground background");
  ASSERT_THAT(
      run_sandboxed("rm foreground; (until test -e go; do sleep 0.01; done; rm background) &> /dev/null &",
                    kUndoSession),
      Succeeds());
  write_text("go", "");
  ASSERT_TRUE(wait_until([] { return !path_exists("background"); }));
  ASSERT_TRUE(wait_until([] { return run_setup("cordon log").contains("changed background"); }));
  EXPECT_THAT(run_cordon({"log"}), OutputContains("background processes"));
  EXPECT_THAT(run_sandboxed("true", kUndoSession), OutputContains("run `cordon undo 2`"));
  EXPECT_THAT(run_undo(), AllOf(Succeeds(), OutputContains("Undo command 1:")));
  EXPECT_FALSE(path_exists("background"));
  EXPECT_THAT(run_undo({"2"}), Succeeds());
  EXPECT_THAT(run_native("cat foreground background"), Prints("old\nold\n"));
}

TEST(Undo, CommandsThatRunAtOnceKeepTheirOwnChanges) {
  for (const Strings& flags : {Strings(), kUndoSession}) {
    reset_project("echo old | tee first second shared");
    Process first(make_sandboxed_argv("rm first; echo first >> shared; echo ready; read", flags));
    ASSERT_TRUE(first.wait_for_output("ready"));
    const std::string id = get_last_id();
    EXPECT_THAT(run_undo({id}), AllOf(ExitsWith(125), OutputContains("still running")));
    ASSERT_THAT(run_sandboxed("rm second; echo second >> shared", flags), Succeeds());
    EXPECT_THAT(run_undo(), ConflictsWith("changed it at the same time"));
    first.send("\n");
    ASSERT_THAT(first.finish(), Succeeds());
    EXPECT_THAT(run_undo({id}), ConflictsWith("changed it at the same time"));
    EXPECT_THAT(run_cordon({"undo", id, "--dry-run", "--force"}),
                AllOf(OutputContains("restore  first"), Not(OutputContains("  second"))));
    EXPECT_THAT(run_undo({id, "--since"}), Succeeds());
    EXPECT_THAT(run_native("cat first second shared"), Prints("old\nold\nold\n"));
  }
}

TEST(Undo, ChangesAreRecoverableAfterCordonIsKilled) {
  for (const bool kills_all_processes : {false, true}) {
    reset_project(kDirtyRepository);
    const std::string original = snapshot_project();
    Process command(
        make_sandboxed_argv("rm -r data; echo new > notes; mv src lib; mkdir new; echo ready; read"));
    ASSERT_TRUE(command.wait_for_output("ready"));
    ASSERT_TRUE(wait_until([] {
      return !run_setup("ls " + kJournalStore + "/1/projects/home/*/*/_/open").contains("cordon-");
    }));
    for (const pid_t pid : kills_all_processes ? list_other_processes() : std::vector{command.pid()})
      kill(pid, SIGKILL);
    command.finish();
    ASSERT_TRUE(wait_until([] { return list_other_processes().empty(); }));
    EXPECT_THAT(run_cordon({"log", "-n", "1"}),
                AllOf(OutputContains("interrupted"), OutputContains("$ rm -r data")));
    EXPECT_THAT(run_undo(), Succeeds());
    EXPECT_EQ(snapshot_project(), original);
  }
}

TEST(Undo, AKilledUndoCompletesWhenRunAgain) {
  const std::string list_contents = "find . -type f | LC_ALL=C sort | xargs grep .";
  for (const char* trigger : {"moved", "new/1", "data/1"}) {
    reset_project(
        "mkdir data source; for i in {1..300}; do echo $i | tee data/$i source/$i > /dev/null; done");
    const std::string original = run_setup(list_contents);
    ASSERT_THAT(run_sandboxed("cp -r data new; rm -r data; mv source moved; sed -i s/1/x/ moved/*"),
                Succeeds());
    const bool did_exist = path_exists(trigger);
    Process undo({"cordon", "undo", "--yes"});
    while (path_exists(trigger) == did_exist && undo.is_running()) continue;
    for (const pid_t pid : list_other_processes()) kill(pid, SIGKILL);
    undo.finish();
    ASSERT_TRUE(wait_until([] { return list_other_processes().empty(); }));
    if (run_setup(list_contents) == original) continue;  // The undo won the race.
    EXPECT_THAT(run_undo(), Succeeds()) << trigger;
    EXPECT_EQ(run_setup(list_contents), original) << trigger;
  }
}

}  // namespace
}  // namespace cordon::test
