// Compatibility scenarios for git with protected files, hidden files, worktrees and submodules.
#include "compatibility/scenario.h"
#include "support/branches.h"

namespace cordon::test {
namespace {

const std::string kDivergedBranchesSetup = kBranchesSetup + "echo more >> file; git commit -qam more";
const std::string kLibraryRepositorySetup =
    kBranchesSetup + R"sh(git config --global protocol.file.allow always
  git init -q ~/library; cd ~/library; echo 1 > a; ln -s a link; git add .; git commit -qm one; cd ~/project
)sh";
const std::string kGitWorkflowScript =
    R"sh(echo 2 > file; git status --short file; git add -A; git stash -q; git stash pop -q
  git commit -qam two)sh";
const std::string kCheckEnvFilePreserved = "cat .env; git show --format= --name-only";

const ScenarioGroup git_scenarios(
    "Git",
    {
        {.name = "AddAndCommit",
         .title = "`git add .` and `commit`",
         .setup_script = kBranchesSetup,
         .script = "touch new; git add .; git commit -qm new",
         .check_script = "git show --format=%s --name-only\n" + kPrintWorktreeState},
        {.name = "Remote",
         .title = "`git remote add` and `push -u`",
         .setup_script = kBranchesSetup + "git init -q --bare far.git",
         .script = "git remote add origin far.git; git push -qu origin main",
         .check_script = "git rev-parse --abbrev-ref @{upstream}"},
        {.name = "Switch",
         .title = "`git switch` where `.vscode`, `.mcp.json` and `.claude` differ",
         .setup_script = kBranchesSetup,
         .script = "git switch -q other",
         .check_script = kPrintWorktreeState},
        {.name = "Stash",
         .title = "`git stash` and `pop` of an edit to `.mcp.json`",
         .setup_script = kBranchesSetup + "echo edit >> .mcp.json",
         .script = "git stash -q; cat .mcp.json; git stash pop -q",
         .check_script = kPrintWorktreeState},
        {.name = "Rebase",
         .title = "`git rebase` across such files",
         .setup_script = kDivergedBranchesSetup,
         .script = "git rebase -q main other",
         .check_script = kPrintWorktreeState},
        {.name = "MergeAndReset",
         .title = "`git merge` and `reset --hard` across such files",
         .setup_script = kDivergedBranchesSetup,
         .script = "git merge -q --no-edit other; cat .mcp.json; git reset -q --hard other~",
         .check_script = kPrintWorktreeState},
        {.name = "MergeOfTwoEdits",
         .title = "`git merge` of two edits to `.mcp.json`, with nobody to ask",
         .setup_script = kBranchesSetup + "sed -i 9s/9/nine/ .mcp.json; git commit -qam nine",
         .script = "git merge -q --no-edit other",
         .check_script = kPrintWorktreeState,
         .expected_report = {".mcp.json has a rejected update", "install -Dm644 "},
         .expected_status = 125},
        {.name = "Worktree",
         .title = "`git worktree add` and `remove`, under `.claude/worktrees`",
         .setup_script = kBranchesSetup,
         .script = "for name in a b; do git worktree add -qd .claude/worktrees/$name other; done\n"
                   "git worktree remove .claude/worktrees/b",
         .check_script = "git -C .claude/worktrees/a status --short; git worktree list | wc -l\n" +
                         kPrintWorktreeState},
        {.name = "SiblingWorktree",
         .title = "`git worktree add` beside the project",
         .setup_script = kBranchesSetup,
         .script = "git worktree add -q ../beside other",
         .check_script = "cd ../beside\n" + kPrintWorktreeState,
         .expected_report = {"`cordon allow write ~/beside`"},
         .remedy_options = {"--allow-write", "~/beside"}},
        {.name = "InALinkedWorktree",
         .title = "`git commit` in a linked worktree",
         .setup_script = kBranchesSetup + "git worktree add -q ~/linked other",
         .working_directory = "~/linked",
         .script = "echo 2 > file; git commit -qam two",
         .check_script = "git log --format=%s"},
        {.name = "Submodule",
         .title = "`git submodule add` and `update`",
         .setup_script = kLibraryRepositorySetup,
         // Git records this path, and without namespaces `~` is another one inside.
         .script = "git submodule -q add /home/tester/library lib; git commit -qm lib; git submodule -q "
                   "deinit lib\n"
                   "git submodule -q update --init",
         .check_script = "git submodule status\n" + kPrintWorktreeState},
        {.name = "NestedClone",
         .title = "Making and removing a nested clone",
         .setup_script = kLibraryRepositorySetup + "git clone -q . old",
         .script = "git clone -q ~/library new; ls new/.git/hooks; rm -rf old new",
         .check_script = "ls"},
        {.name = "HiddenUntracked",
         .title = "`status`, `add -A`, `stash` and `commit -a` beside a hidden `.env`",
         .setup_script = kBranchesSetup + "echo s3cret > .env; echo .env >> .git/info/exclude",
         .script = kGitWorkflowScript,
         .check_script = kCheckEnvFilePreserved,
         .hidden_paths = {"~/project/.env"}},
        {.name = "HiddenTracked",
         .title = "The same with that `.env` tracked",
         .setup_script = kBranchesSetup + "echo s3cret > .env; git add .; git commit -qm env; touch .env",
         .script = kGitWorkflowScript,
         .check_script = kCheckEnvFilePreserved,
         .hidden_paths = {"~/project/.env"}},
        {.name = "Husky",
         .title = "husky's install, from npm's `prepare` script",
         .setup_script =
             R"sh(git init -q; echo '{"scripts": {"prepare": "node /opt/tools/node_modules/husky/bin.js"}}' > package.json)sh",
         .script = "npm install --offline --no-audit >&2",
         .check_script = "git config core.hooksPath",
         .expected_report = {"NOT installed", "run `npx husky` outside"},
         .expected_status = 0},
    });

}  // namespace
}  // namespace cordon::test
