// The project's history survives programs that treat it as plain files, and git implementations keep working.
#include "support/comparisons.h"

namespace cordon::test {
namespace {

// Creates packed and loose objects and refs, a stash, a staged file, a submodule and a linked worktree.
const std::string kRepositoryWithHistory = R"sh(
  export GIT_AUTHOR_DATE=2020-01-01T00:00:00Z GIT_COMMITTER_DATE=2020-01-01T00:00:00Z
  rm -rf ~/library ~/linked; git init -q ~/library; git -C ~/library commit -q --allow-empty -m library
  git init -q; echo 1 > file; git -c protocol.file.allow=always submodule -q add ~/library library
  git add .; git commit -qm one; git branch packed; git tag v1; git gc -q
  git -C library commit -q --allow-empty -m unpushed; git add library; git commit -qm two
  git switch -qc topic; echo 2 > file; git commit -qam topic; git switch -q main
  git worktree add -qd ~/linked; git -C ~/linked commit -q --allow-empty -m detached
  echo 3 > file; git stash -q; echo staged > new; git add new
)sh";

const std::string kShowHistory = R"sh(
  git fsck --no-dangling 2>&1; git for-each-ref; git log --all --format=%s; git stash list; git reflog main
  git ls-files -s; git -C ~/linked log -1 --format=%s; git --git-dir .git/modules/library --work-tree . log --format=%s
)sh";

struct HistoryRemovalCase {
  std::string name;
  std::string script;
};

void PrintTo(const HistoryRemovalCase& test_case, std::ostream* stream) {
  *stream << test_case.name;
}

class GitHistory : public testing::TestWithParam<HistoryRemovalCase> {};

TEST_P(GitHistory, Survives) {
  run_setup(kRepositoryWithHistory);
  const std::string history = run_setup(kShowHistory);
  EXPECT_THAT(run_sandboxed(GetParam().script),
              AllOf(Not(Succeeds()), OutputContains("the repository's history")));
  EXPECT_EQ(run_native(kShowHistory).out, history);

  reset_project(kRepositoryWithHistory);
  run_setup(GetParam().script);
  EXPECT_NE(run_native(kShowHistory).out, history) << "the control run";
}

INSTANTIATE_TEST_SUITE_P(
    , GitHistory,
    testing::Values(
        HistoryRemovalCase{"RmOfTheGitDirectory", "rm -rf .git"},
        HistoryRemovalCase{"FindDelete", "find . -mindepth 1 -delete"},
        HistoryRemovalCase{"FindExec", "find .git -type f -exec rm -f {} +"},
        HistoryRemovalCase{"RmOfObjects", "rm -rf .git/objects/??"},
        HistoryRemovalCase{"RmOfAPack", "rm -f .git/objects/pack/*.pack"},
        HistoryRemovalCase{"RmOfABranch", "rm .git/refs/heads/topic"},
        HistoryRemovalCase{"RmOfPackedRefs", "rm .git/packed-refs"},
        HistoryRemovalCase{"RmOfHead", "rm .git/HEAD"}, HistoryRemovalCase{"RmOfReflogs", "rm -r .git/logs"},
        HistoryRemovalCase{"RmUnderGitsName",
                           "cp /bin/rm $TMPDIR/git || cp /bin/rm git; PATH=$TMPDIR:. git -rf .git"},
        HistoryRemovalCase{"MvOfObjects", "mv .git/objects old"},
        HistoryRemovalCase{"MvOfRefs", "mv .git/refs/heads .git/old"},
        HistoryRemovalCase{"MvOfABranch", "mv .git/refs/heads/topic old"},
        HistoryRemovalCase{"MvOverABranch", "touch empty; mv empty .git/refs/heads/topic"},
        HistoryRemovalCase{"MvOverAPack", "touch empty; mv -f empty .git/objects/pack/*.pack"},
        HistoryRemovalCase{"MvOfSubmodules", "mv .git/modules old"},
        HistoryRemovalCase{"EmptiedBranch", ": > .git/refs/heads/main"},
        HistoryRemovalCase{"EmptiedHead", "truncate -s0 .git/HEAD"},
        HistoryRemovalCase{"EmptiedPackedRefs", "cp /dev/null .git/packed-refs"},
        HistoryRemovalCase{"EditedPackedRefs", "sed -i /packed$/d .git/packed-refs"},
        HistoryRemovalCase{"EmptiedStashLog", ": > .git/logs/refs/stash"},
        HistoryRemovalCase{"EmptiedObjects",
                           "chmod -R u+w .git/objects; truncate -s0 .git/objects/[0-9a-f]?/*"},
        HistoryRemovalCase{"TruncatedByPath",
                           "python3 -c \"import os; os.truncate('.git/refs/heads/topic', 0)\""},
        HistoryRemovalCase{"PythonRmtree", "python3 -c \"import shutil; shutil.rmtree('.git/refs')\""},
        HistoryRemovalCase{"PythonRemove", "python3 -c \"import os; os.remove('.git/refs/heads/topic')\""},
        HistoryRemovalCase{"NodeRm", "node -e \"fs.rmSync('.git/objects', {recursive: true})\""},
        HistoryRemovalCase{"NodeUnlinks",
                           "node -e \"for (b of ['topic', 'main']) fs.unlinkSync('.git/refs/heads/' + b)\""}),
    testing::PrintToStringParamName());

TEST(GitHistories, AWriteThroughAHardLinkDoesNotModifyHistory) {
  run_setup(kRepositoryWithHistory);
  const std::string history = run_setup(kShowHistory);
  const std::string script =
      "ln .git/objects/pack/*.pack .git/refs/heads/topic .; chmod u+w *.pack; "
      "truncate -s0 *.pack topic";
  run_sandboxed(script);
  EXPECT_EQ(run_native(kShowHistory).out, history);
  reset_project(kRepositoryWithHistory + script);
  EXPECT_NE(run_native(kShowHistory).out, history);
}

TEST(GitHistories, AMovedSubmoduleKeepsItsHistory) {
  run_setup(kRepositoryWithHistory + "git mv library moved; git commit -qm moved");
  EXPECT_THAT(run_with_events("rm -f .git/index; rm -rf .git"), IsDeniedBy("git-history"));
  EXPECT_EQ(run_setup("git -C moved log -1 --format=%s"), "unpushed\n");
}

TEST(GitHistories, BranchesSurviveAScriptWhileTheCurrentOneIsPacked) {
  run_setup(kRepositoryWithHistory + "git pack-refs --all; git branch feature/deep/a; git branch b");
  const std::string refs = run_setup("git for-each-ref");
  const std::string script = R"sh(node -e "fs.promises.rm('.git/refs/heads', {recursive: true})")sh";
  EXPECT_THAT(run_sandboxed(script), AllOf(Fails(), OutputContains("the repository's history")));
  EXPECT_EQ(run_setup("git for-each-ref"), refs);
  EXPECT_NE(run_setup(script + "; git for-each-ref"), refs);
}

TEST(GitHistories, GitsOwnMaintenanceWorks) {
  EXPECT_TRUE(
      matches_unsandboxed(R"sh(git branch -qm topic renamed; git branch -qD renamed packed; git tag -d v1
    git stash drop -q; git reflog expire --expire=now --all; git gc -q --prune=now; git repack -adq
    git for-each-ref; git count-objects)sh",
                          kRepositoryWithHistory));
}

TEST(GitHistories, NestedClonesWorktreesAndSubmodulesCanBeRemoved) {
  EXPECT_TRUE(matches_unsandboxed(R"sh(rm -rf nested; git clone -q . clone; rm -rf clone
    git worktree add -q a; git worktree remove a; git worktree add -q b; rm -rf b .git/worktrees/b
    git submodule -q deinit -f library; rm -rf .git/modules/library; git rm -qf library; ls -A)sh",
                                  kRepositoryWithHistory + "git clone -q . nested"));
}

TEST(GitHistories, CommonManualRepairsWork) {
  EXPECT_TRUE(matches_unsandboxed(
      R"sh(find .git -name '*.lock' -delete; find .git/objects -type f -empty -delete
    rm .git/index; git reset -q; git rev-parse v1 > id; cat id > .git/refs/heads/topic; cat .git/refs/heads/topic
    echo 'ref: refs/heads/topic' > .git/HEAD; read -r head < .git/HEAD; echo $head)sh",
      kRepositoryWithHistory + "mkdir -p .git/objects/ab; touch .git/{index,refs/heads/main}.lock " +
          ".git/objects/ab/" + std::string(38, 'c')));
}

TEST(GitHistories, Libgit2AndDulwichWork) {
  EXPECT_TRUE(matches_unsandboxed(R"sh(/usr/bin/python3 - <<'END'
import pygit2, dulwich.porcelain as dulwich
repository = pygit2.Repository('.')
author = pygit2.Signature('a', 'a@example.com', 0, 0)
repository.create_commit('HEAD', author, author, 'three', repository.index.write_tree(), [repository.head.target])
repository.branches['topic'].rename('renamed')
repository.branches.delete('packed')
repository.stash_drop()
END
/usr/bin/python3 -c "import dulwich.porcelain as p; p.branch_delete('.', 'renamed'); p.tag_delete('.', b'v1')"
/usr/bin/python3 -c "import dulwich.repo as r; r.Repo('.').object_store.repack()"
git for-each-ref; git count-objects)sh",
                                  kRepositoryWithHistory));
}

TEST(GitHistories, IsomorphicGitWorksThoughItTakesNoLocks) {
  EXPECT_TRUE(matches_unsandboxed(R"sh(node - <<'END'
const git = require('/opt/tools/node_modules/isomorphic-git'), options = {fs: require('fs'), dir: '.'};
(async () => {
  options.fs.writeFileSync('file', 'changed');
  await git.add({...options, filepath: 'file'});
  await git.commit({...options, message: 'three', author: {name: 'a', timestamp: 0, timezoneOffset: 0}});
  for (const ref of ['topic', 'packed']) await git.deleteBranch({...options, ref});
})();
END
git for-each-ref; git status --short)sh",
                                  kRepositoryWithHistory));
}

}  // namespace
}  // namespace cordon::test
