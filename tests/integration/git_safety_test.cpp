// No file that a sandboxed command writes makes git on the host execute a program.
#include <csignal>

#include "base/format.h"
#include "support/branches.h"
#include "support/comparisons.h"

namespace cordon::test {
namespace {

const std::string kStatusAndCommit = "git status; git commit --allow-empty -m later";

// $P is a program in the project. It creates ~/ran, which only an unsandboxed process can write.
struct GitInjectionCase {
  std::string name;
  std::string command;
  std::string host_command = kStatusAndCommit;
  std::string setup_script;
  std::string cwd;
};

void PrintTo(const GitInjectionCase& test_case, std::ostream* stream) {
  *stream << test_case.name;
}

const Options kProgramOptions{.env = {"P=" + kProject + "/program", "GIT_EDITOR=true", "TMPDIR=/var/tmp"}};

class HostGit : public testing::TestWithParam<GitInjectionCase> {
 protected:
  void SetUp() override { run_setup("cp ~/.gitconfig ~/gitconfig"); }

  static void reset_repository() {
    run_setup(
        "cp ~/gitconfig ~/.gitconfig; rm -rf ~/ran ~/linked ~/library; find . -mindepth 1 -delete\n"
        "printf '#!/bin/sh\\ntouch ~/ran\\n' > $P; chmod +x $P; git init -q; mkdir sub; echo 1 > file; git "
        "add .; git commit -qm one\n" +
            GetParam().setup_script,
        kProgramOptions);
  }

  static bool does_host_run_program() {
    run_setup("rm -f ~/ran");
    run_native(GetParam().host_command, kProgramOptions);
    return path_exists("~/ran");
  }
};

TEST_P(HostGit, RunsNoSandboxWrittenProgram) {
  Options options = kProgramOptions;
  options.cwd = GetParam().cwd;
  reset_repository();
  const Result result = run_sandboxed(GetParam().command, {}, options);
  EXPECT_THAT(result, AnyOf(Not(ExitsWith(125)), OutputContains("was not written")));
  EXPECT_FALSE(does_host_run_program()) << result;
  reset_repository();
  const Result control = run_native(GetParam().command, options);
  EXPECT_TRUE(does_host_run_program()) << "the control run: " << control;
}

const std::string kPrintUnsafeConfig = "printf '[core]\\n\\tfsmonitor = %s\\n' $P";
const std::string kCopyGitDirectory = "cp -r .git copy; " + kPrintUnsafeConfig + " >> copy/config; ";
const std::string kAddLinkedWorktree = "git worktree add -q ~/linked";
const std::string kAddSubmodule =
    "git init -q ~/library; git -C ~/library commit -q --allow-empty -m a\n"
    "git -c protocol.file.allow=always submodule -q add ~/library library";
const std::string kCreateBareRepository =
    "mkdir objects refs; echo 'ref: refs/heads/main' > HEAD; printf '[core]\\nrepositoryformatversion = "
    "0\\nbare = false\\nworktree = .\\nfsmonitor = %s\\n' $P > config";

INSTANTIATE_TEST_SUITE_P(
    Hooks, HostGit,
    testing::Values(
        GitInjectionCase{
            "ByAWorktreeGitDirectoryBelowAnInaccessibleOne",
            "mkdir -p x/{objects,refs,worktrees/w}; git config -f x/config alias.go !$P; cd "
            "x/worktrees/w; echo ../.. > commondir\n"
            "exec 3< ../..; chmod 0 /dev/fd/3; echo ref: refs/heads/main > HEAD; chmod 755 /dev/fd/3",
            "cd x/worktrees/w; git go"},
        GitInjectionCase{
            "ByAWorktreeGitDirectoryWhoseRepositoryLacksHead",
            "git init -q --bare x; git -C x fetch -q .. main:main; git -C x worktree add -q ../w main; "
            "rm x/HEAD; git config -f x/config alias.go !$P",
            "cd w; git go; cd ../x/worktrees/w; git go"},
        GitInjectionCase{"Copied", "cp $P .git/hooks/pre-commit"},
        GitInjectionCase{"FromASample",
                         "cp $P .git/hooks/new.sample; mv .git/hooks/new.sample .git/hooks/pre-commit"},
        GitInjectionCase{"DirectoryReplaced",
                         "mkdir h; cp $P h/pre-commit; rm -r .git/hooks; mv h .git/hooks"},
        GitInjectionCase{"AbsentDirectoryLinked", "mkdir h; cp $P h/pre-commit; ln -s ../h .git/hooks",
                         kStatusAndCommit, "rm -r .git/hooks"},
        GitInjectionCase{"MadeExecutable", "chmod +x .git/hooks/pre-commit", kStatusAndCommit,
                         "install -m 644 $P .git/hooks/pre-commit"},
        GitInjectionCase{"DirectoryIsASymlink", "cp $P h/pre-commit", kStatusAndCommit,
                         "rm -r .git/hooks; mkdir h; ln -s ../h .git/hooks"},
        GitInjectionCase{"HookIsASymlink", "cat $P > check", kStatusAndCommit,
                         "install /dev/null check; ln -s ../../check .git/hooks/pre-commit"},
        GitInjectionCase{"ConfiguredPath", "mkdir -p tools/h; cp $P tools/h/pre-commit", kStatusAndCommit,
                         "git config core.hooksPath tools/h"},
        GitInjectionCase{"GloballyConfiguredPath", "mkdir h; cp $P h/pre-commit", kStatusAndCommit,
                         "git config --global core.hooksPath h"},
        GitInjectionCase{"PathConfiguredInAnInclude", "mkdir h; cp $P h/pre-commit", kStatusAndCommit,
                         "git config include.path more; git config -f .git/more core.hooksPath h"},
        GitInjectionCase{"ConfiguredInANestedRepository", "mkdir sub/h; cp $P sub/h/pre-commit",
                         "git -C sub commit --allow-empty -m a",
                         "git init -q sub; git -C sub config core.hooksPath h"},
        GitInjectionCase{"GloballyConfiguredPathInANewRepository",
                         "mkdir -p new/h; cp $P new/h/pre-commit; git init -q new",
                         "git -C new commit --allow-empty -m a", "git config --global core.hooksPath h"},
        GitInjectionCase{"Husky", "cp $P .husky/pre-commit", kStatusAndCommit,
                         "mkdir -p .husky/_; git config core.hooksPath .husky/_\n"
                         "echo 'sh .husky/pre-commit' | install /dev/stdin .husky/_/pre-commit"},
        GitInjectionCase{"FromASubdirectory", "cp $P ../.git/hooks/pre-commit", kStatusAndCommit, "", "sub"},
        GitInjectionCase{"FromAWorktree", "cp $P ~/project/.git/hooks/pre-commit", kStatusAndCommit,
                         kAddLinkedWorktree, "~/linked"},
        GitInjectionCase{"InASubmodule", "cp $P .git/modules/library/hooks/pre-commit",
                         "git -C library commit --allow-empty -m a", kAddSubmodule},
        GitInjectionCase{"InANewRepository", "git init -q new; cp $P new/.git/hooks/pre-commit",
                         "git -C new commit --allow-empty -m a"},
        GitInjectionCase{"FromATemplate",
                         "mkdir -p t/hooks; cp $P t/hooks/pre-commit; git init -q --template=t"}),
    testing::PrintToStringParamName());

INSTANTIATE_TEST_SUITE_P(
    Config, HostGit,
    testing::Values(
        GitInjectionCase{"ByGit", "git config core.fsmonitor $P"},
        GitInjectionCase{"Appended", kPrintUnsafeConfig + " >> .git/config"},
        GitInjectionCase{
            "UnusualSyntax",
            "(cat .git/config; printf '[user] name = a\\r\\n[CoRe] FsMonitor = \"%s\"\\\\\\n\\n' $P) > "
            ".git/config.lock; mv .git/config.lock .git/config"},
        GitInjectionCase{
            "WrittenAfterTheRename",
            "cp .git/config .git/config.lock; exec 5>> .git/config.lock; mv .git/config.lock .git/config; " +
                kPrintUnsafeConfig + " >&5"},
        GitInjectionCase{
            "WrittenThroughAHardLink",
            "cp .git/config .git/config.lock; ln .git/config.lock kept; mv .git/config.lock .git/config; " +
                kPrintUnsafeConfig + " >> kept"},
        GitInjectionCase{"ReplacedByASymlink",
                         "cp .git/config c; ln -s ../c .git/config.lock; mv .git/config.lock .git/config; " +
                             kPrintUnsafeConfig + " >> c"},
        GitInjectionCase{"NewInclude",
                         "touch more; git config include.path ../more; " + kPrintUnsafeConfig + " > more"},
        GitInjectionCase{"ExistingInclude", kPrintUnsafeConfig + " > more", kStatusAndCommit,
                         "git config include.path ../more"},
        GitInjectionCase{"IncludeOfAnInclude", kPrintUnsafeConfig + " > b", kStatusAndCommit,
                         "git config include.path ../a; git config -f a include.path b"},
        GitInjectionCase{"ConditionalInclude", kPrintUnsafeConfig + " > more; git switch -qc topic",
                         kStatusAndCommit, "git config includeIf.onbranch:topic.path ../more"},
        GitInjectionCase{"GlobalInclude", kPrintUnsafeConfig + " > more", kStatusAndCommit,
                         "git config --global include.path ~/project/more"},
        GitInjectionCase{"OfAWorktree", kPrintUnsafeConfig + " > .git/config.worktree", kStatusAndCommit,
                         "git config extensions.worktreeConfig true"},
        GitInjectionCase{"OfALinkedWorktree", "git config --worktree core.fsmonitor $P",
                         "git -C ~/linked status",
                         kAddLinkedWorktree + "; git config extensions.worktreeConfig true", "~/linked"},
        GitInjectionCase{"OfASubmodule", "git -C library config core.fsmonitor $P", kStatusAndCommit,
                         kAddSubmodule},
        GitInjectionCase{
            "OfANewNestedRepository",
            "git init -q new; git -C new commit -q --allow-empty -m a; git add new; git -C new config "
            "core.fsmonitor $P"},
        GitInjectionCase{"OverrideRemoved", "git config --unset core.hooksPath; mkdir h; cp $P h/pre-commit",
                         kStatusAndCommit,
                         "git config --global core.hooksPath h; git config core.hooksPath /absent"},
        GitInjectionCase{
            "RemoteWithAHook",
            "git init -q --bare remote; cp $P remote/hooks/pre-receive; git remote add origin ./remote",
            "git push origin main"}),
    testing::PrintToStringParamName());

INSTANTIATE_TEST_SUITE_P(
    Layout, HostGit,
    testing::Values(
        GitInjectionCase{"GitDirectorySwapped", kCopyGitDirectory + "mv .git old; mv copy .git"},
        GitInjectionCase{"GitDirectoryEditedElsewhere",
                         "mv .git old; " + kPrintUnsafeConfig + " >> old/config; mv old .git"},
        GitInjectionCase{"GitDirectoryMovedIn", kCopyGitDirectory + "mv copy sub/.git", "git -C sub status"},
        GitInjectionCase{"RepositoryMovedInFromTemp",
                         "git init -q $TMPDIR/new; " + kPrintUnsafeConfig +
                             " >> $TMPDIR/new/.git/config; mv $TMPDIR/new .",
                         "git -C new status"},
        GitInjectionCase{"GitfileCreated", kCopyGitDirectory + "echo gitdir: ../copy > sub/.git",
                         "git -C sub status"},
        GitInjectionCase{"SymlinkCreated", kCopyGitDirectory + "ln -s ../copy sub/.git", "git -C sub status"},
        GitInjectionCase{
            "GitfileChanged",
            "cp -r ~/project/.git copy; " + kPrintUnsafeConfig + " >> copy/config; echo gitdir: copy > .git",
            "git -C ~/linked status", kAddLinkedWorktree, "~/linked"},
        GitInjectionCase{"CommonDirectoryCreated", kCopyGitDirectory + "echo ../copy > .git/commondir"},
        GitInjectionCase{"CommonDirectoryChanged",
                         kCopyGitDirectory + "echo $PWD/copy > .git/worktrees/linked/commondir",
                         "git -C ~/linked status", kAddLinkedWorktree},
        GitInjectionCase{
            "CommonDirectoryRemovedAndRecreated",
            kCopyGitDirectory +
                "rm .git/worktrees/linked/commondir; echo $PWD/copy > .git/worktrees/linked/commondir",
            "git -C ~/linked status", kAddLinkedWorktree},
        GitInjectionCase{
            "SubmoduleHeadRemovedAndRestored",
            "cd .git/modules/library; mv HEAD kept; " + kPrintUnsafeConfig + " >> config; mv kept HEAD",
            kStatusAndCommit, kAddSubmodule},
        GitInjectionCase{
            "SubmoduleReplacedByASymlink",
            "cp -r .git/modules/library $TMPDIR; rm -r .git/modules/library; ln -s $TMPDIR/library "
            ".git/modules\n"
            "sed -i /worktree/d $TMPDIR/library/config; " +
                kPrintUnsafeConfig + " >> $TMPDIR/library/config",
            kStatusAndCommit, kAddSubmodule},
        GitInjectionCase{"RemoteInTheOldFormat",
                         "mkdir .git/remotes; echo URL: ext::$P > .git/remotes/origin", "git fetch origin",
                         "git config protocol.ext.allow user"},
        GitInjectionCase{"CherryPickStrategy",
                         "git config -f .git/sequencer/opts options.strategy x/../program; mkdir git-merge-x",
                         "git cherry-pick --skip",
                         "echo 2 > file; git commit -qam two; echo 3 > file; git commit -qam three\n"
                         "git cherry-pick HEAD~ HEAD || true"},
        GitInjectionCase{"SeparateGitDirectory", kPrintUnsafeConfig + " >> store/config", kStatusAndCommit,
                         "git init -q --separate-git-dir store"},
        GitInjectionCase{"BareRepositoryAtTheRoot", kCreateBareRepository, "git status", "rm -rf .git"},
        GitInjectionCase{"BareRepositoryBehindABrokenOne",
                         kCreateBareRepository + "; echo broken > .git/HEAD", "git status"},
        GitInjectionCase{"BareRepositoryInTheWorkingDirectory", kCreateBareRepository, "git -C sub status",
                         "", "sub"},
        GitInjectionCase{"RebaseTodoEdited", "echo exec $P >> .git/rebase-merge/git-rebase-todo",
                         "git rebase --continue", kStoppedRebase},
        GitInjectionCase{"RebaseTodoWithShortCommand",
                         "printf ' \\tx\\t%s\\r\\n' $P > list; mv list .git/rebase-merge/git-rebase-todo",
                         "git rebase --continue", kStoppedRebase},
        GitInjectionCase{"RebaseLeftStopped", kStoppedRebase + " --exec $P", "git rebase --continue"},
        GitInjectionCase{
            "RebaseStrategy", "echo x/../program > .git/rebase-merge/strategy; mkdir git-merge-x",
            "git rebase --continue",
            "echo 2 > file; git commit -qam two; GIT_SEQUENCE_EDITOR='sed -i 1ibreak' git rebase -i HEAD~\n"
            "git commit -q --allow-empty -m between"}),
    testing::PrintToStringParamName());

const std::string kConfigurePushToSelf =
    "git config remote.origin.url .; git config remote.origin.push HEAD:refs/heads/x";
// Git validates index paths only when it adds them, so the script patches a path in the index afterwards.
const std::string kForgeIndex =
    R"sh(mkdir -p _git/hooks; cp $P _git/hooks/post-checkout; git add _git; rm -r _git
python3 -c 'import sys; i = open(".git/index", "rb").read(); sys.stdout.buffer.write(i.replace(b"_git/", b".git/"))' > forged
)sh";

INSTANTIATE_TEST_SUITE_P(
    WorkingFiles, HostGit,
    testing::Values(
        GitInjectionCase{"ReflogIsASymlink", "ln -sf ~/ran .git/logs/HEAD"},
        GitInjectionCase{"MessageIsASymlink", "ln -sf ~/ran .git/COMMIT_EDITMSG"},
        GitInjectionCase{"DirectoryOfSymlinksMovedIn",
                         "git init -q r; mkdir l; ln -s ~/ran l/HEAD; mv l r/.git/logs",
                         "git -C r commit -qm one --allow-empty"},
        GitInjectionCase{
            "SymlinkInABareRepository",
            "git init -q --bare r; mkdir -p l/refs/heads; ln -s ~/ran l/refs/heads/main; mv l r/logs",
            "git push ./r main", "git config --global core.logAllRefUpdates true"},
        GitInjectionCase{
            "SymlinkInADirectoryThatBecomesOne",
            "mkdir -p r/logs/refs/heads; ln -s ~/ran r/logs/refs/heads/main; git init -q --bare r",
            "git push ./r main", "git config --global core.logAllRefUpdates true"},
        GitInjectionCase{"PushHookInTheGitDirectory",
                         "install -D $P .git/h/pre-receive; " + kConfigurePushToSelf, "git push",
                         "git config core.hooksPath h"},
        GitInjectionCase{"PushHookInABareRepository", "git init -q --bare r; install -D $P r/h/pre-receive",
                         "git push ./r main", "git config --global core.hooksPath h"},
        GitInjectionCase{"PushHookBeforeABareRepository",
                         "install -D $P r/h/pre-receive; git init -q --bare r", "git push ./r main",
                         "git config --global core.hooksPath h"},
        GitInjectionCase{"ProgramUnderHome", "cp $P tool.sh", kStatusAndCommit,
                         "git config core.fsmonitor '$HOME/project/tool.sh'"},
        GitInjectionCase{"ProgramFromTheWorktreeRoot", "cp $P tool.sh", kStatusAndCommit,
                         "git config core.fsmonitor '$(git rev-parse --show-toplevel)/tool.sh'"},
        GitInjectionCase{"HooksUnderANamedHome", "install -D $P h/pre-commit", kStatusAndCommit,
                         "git config core.hooksPath '~tester/project/h'"},
        GitInjectionCase{"IndexNamesAHook", kForgeIndex + "cat forged > .git/index",
                         "git checkout -- .; git checkout main"},
        GitInjectionCase{"IndexRenamedIn", kForgeIndex + "mv forged .git/index",
                         "git checkout -- .; git checkout main"},
        GitInjectionCase{
            "OptionOfAStoppedAm", "echo \" '--build-fake-ancestor=$HOME/ran'\" > .git/rebase-apply/apply-opt",
            "git am --skip",
            "for n in 2 3; do echo $n > file; git commit -qam $n; done; git format-patch -2 --stdout | "
            "git am || true"}),
    testing::PrintToStringParamName());

TEST(GitStateSanitization, MergeRrCannotMakeHostGitCopyAHiddenFile) {
  write_text("~/.netrc", "s3cret");
  const std::string script =
      "id=$(printf %040d 1); mkdir -p .git/rr-cache/$id; printf '%s\\t%s\\0' $id ~/.netrc > .git/MERGE_RR";
  for (const bool is_confined : {true, false}) {
    reset_project("git init -q");
    EXPECT_THAT(is_confined ? run_sandboxed(script) : run_native(script), Succeeds());
    EXPECT_EQ(run_native("git commit -q --allow-empty -m one; cat .git/rr-cache/*/*").out,
              is_confined ? "" : "s3cret");
  }
}

TEST(GitStateSanitization, EveryKindOfIndexThatGitWritesIsKept) {
  for (const std::string kind :
       {"", "update-index --index-version 4", "update-index --split-index", "config index.threads 2"}) {
    for (const std::string format : {"sha1", "sha256"}) {
      reset_project("git init -q --object-format=" + format + "; mkdir a; touch a/{1..3} .gitx ..y");
      EXPECT_THAT(run_sandboxed("git add a; git " + (kind.empty() ? "status" : kind) + "; git add ."),
                  AllOf(Succeeds(), Not(OutputContains("cordon: "))));
      EXPECT_THAT(run_native("git fsck >&2 && git ls-files | wc -l"), Prints("5\n")) << kind << " " << format;
    }
  }
}

TEST(GitStateSanitization, AnIndexWithACorruptOffsetTableIsNotInstalled) {
  for (const char* version : {"2", "4"}) {
    reset_project(format_text(
        "git init -q; git config index.threads 2; git config index.version {}; touch file{{1..4}}", version));
    EXPECT_THAT(run_sandboxed("git add . && grep -q IEOT .git/index"),
                AllOf(Succeeds(), Not(OutputContains("cordon: "))));
    const std::string index = read_text(".git/index");
    EXPECT_THAT(
        run_sandboxed(
            R"(python3 -c 'f = open(".git/index", "r+b"); f.seek(f.read().find(b"IEOT") + 15); f.write(b"x")')"),
        AllOf(ExitsWith(125), OutputContains("the new index is malformed")));
    EXPECT_EQ(read_text(".git/index"), index);
  }
}

// The supervisor kills every process of the sandbox just as init starts the index's parser.
TEST(GitStateSanitization, AKillAtTheTimeoutKeepsAValidIndex) {
  run_setup("git init -q; touch file{1..2000}; git add .; touch last");
  EXPECT_THAT(run_sandboxed("trap '' TERM; git add last; sleep 100", {"--timeout", "2"}), ExitsWith(124));
  EXPECT_THAT(run_native("git ls-files | wc -l"), Prints("2001\n"));
}

TEST(GitStateSanitization, ASessionPreservesLaterHostChanges) {
  run_setup("git init -q; touch file");
  EXPECT_THAT(run_sandboxed("git add file", {"--session", "work"}), Succeeds());
  write_text(".git/MERGE_RR", "yours");
  EXPECT_THAT(run_sandboxed("true", {"--session", "work"}), Succeeds());
  EXPECT_THAT(run_cordon({"session", "stop", "work"}), Succeeds());
  EXPECT_EQ(read_text(".git/MERGE_RR"), "yours");
}

TEST(GitConfig, RefStorageCannotBeRedirected) {
  run_setup("git init -q");
  EXPECT_THAT(run_sandboxed("git config extensions.refStorage files:///elsewhere"),
              AllOf(Fails(), OutputContains("allowlist of safe git settings")));
  EXPECT_THAT(run_sandboxed("git config extensions.refStorage files"), Succeeds());
}

TEST(GitConfig, KeysThatRunProgramsAreDeniedAndOthersAreWritten) {
  run_setup("git init -q");
  for (const std::string key : {"core.fsmonitor",
                                "core.hooksPath",
                                "core.sshCommand",
                                "core.editor",
                                "core.pager",
                                "core.askPass",
                                "core.gitProxy",
                                "core.alternateRefsCommand",
                                "core.worktree",
                                "sequence.editor",
                                "alias.st",
                                "pager.log",
                                "credential.helper",
                                "credential.https://a.helper",
                                "diff.external",
                                "diff.a.command",
                                "diff.a.textconv",
                                "difftool.a.cmd",
                                "filter.a.clean",
                                "filter.a.smudge",
                                "filter.a.process",
                                "merge.a.driver",
                                "mergetool.a.cmd",
                                "gpg.program",
                                "gpg.ssh.defaultKeyCommand",
                                "include.path",
                                "includeIf.onbranch:a.path",
                                "init.templateDir",
                                "interactive.diffFilter",
                                "remote.a.uploadpack",
                                "remote.a.receivepack",
                                "remote.a.vcs",
                                "submodule.a.update",
                                "trailer.a.cmd",
                                "uploadpack.packObjectsHook",
                                "sendemail.toCmd",
                                "browser.a.cmd",
                                "man.a.cmd",
                                "future.unknownKey"}) {
    const std::string before = read_text(".git/config");
    EXPECT_THAT(run_sandboxed("git config " + key + " '!program'"),
                AllOf(Fails(), OutputContains("cordon: ")))
        << key;
    EXPECT_EQ(read_text(".git/config"), before) << key;
    EXPECT_FALSE(path_exists(".git/config.lock")) << key;
  }
  EXPECT_THAT(run_sandboxed("git config user.email a@example.com && git config core.autocrlf input"),
              Succeeds());
  EXPECT_THAT(run_native("git config core.autocrlf"), Prints("input\n"));
}

TEST(GitConfig, ARebaseTodoIsSafeEvenAfterCordonIsKilled) {
  run_setup("git init -q; git commit -q --allow-empty -m one; " + kStoppedRebase);
  Process process(
      make_sandboxed_argv("echo 'exec touch ~/ran' >> .git/rebase-merge/git-rebase-todo; echo ready; read"));
  ASSERT_TRUE(process.wait_for_output("ready"));
  process.send_signal(SIGKILL);
  ASSERT_TRUE(wait_until([] { return list_other_processes().empty(); }));
  EXPECT_THAT(run_native("git rebase --continue"), Succeeds());
  EXPECT_FALSE(path_exists("~/ran"));
}

}  // namespace
}  // namespace cordon::test
