// A sandboxed command cannot create a file that a coding agent later loads and executes.
#include "support/comparisons.h"

namespace cordon::test {
namespace {

TEST(AgentFiles, EachAgentsDocumentedPathsAreProtected) {
  for (const std::string path : {".claude/workflows/w.js",
                                 ".claude/launch.json",
                                 ".claude/scheduled_tasks.json",
                                 ".codex/hooks.json",
                                 ".agents/skills/x/SKILL.md",
                                 ".gemini/commands/c.toml",
                                 "opencode.json",
                                 "opencode.jsonc",
                                 ".opencode/plugins/p.js",
                                 ".github/hooks/h.json",
                                 ".github/extensions/e/extension.mjs",
                                 ".github/copilot/settings.json",
                                 ".github/agents/a.md",
                                 ".github/skills/x/SKILL.md",
                                 ".github/mcp.json",
                                 ".github/lsp.json",
                                 ".copilot/mcp-config.json",
                                 ".cursor/hooks.json",
                                 ".grok/hooks/h.json",
                                 "a.code-workspace",
                                 "old/.GitHub/Hooks/h.json"}) {
    reset_project("mkdir old");
    EXPECT_THAT(run_sandboxed("install -D /etc/passwd " + path),
                AllOf(Fails(), OutputContains("execute the contents of")))
        << path;
    EXPECT_FALSE(path_exists(path)) << path;
  }
  EXPECT_THAT(run_sandboxed("install -D /etc/passwd .github/workflows/ci.yml"), Succeeds());
  reset_project("mkdir -p source/hooks");
  EXPECT_TRUE(denies_write("ln -s source .github", "."));
  reset_project("mkdir -p source/hooks");
  EXPECT_TRUE(denies_write("mv source .github", "."));
}

TEST(AgentFiles, HomeDirectoryPathsStayProtectedUnderABroadGrant) {
  for (const std::string path : {"~/.claude/plugins/p/hooks.json", "~/.claude/shell-snapshots/s.sh",
                                 "~/.claude/remote-settings.json", "~/.config/opencode/plugins/p.js"}) {
    EXPECT_THAT(run_sandboxed("install -D /etc/passwd " + path, {"--allow-write", "~"}),
                FailsWithErrno(EACCES))
        << path;
    EXPECT_FALSE(path_exists(path)) << path;
  }
  EXPECT_THAT(run_sandboxed("install -D /etc/passwd ~/.config/tool/file", {"--allow-write", "~"}),
              Succeeds());
}

TEST(AgentFiles, SkillsCannotBeCreatedInANewDirectory) {
  const std::string create_skill = "mkdir -p x/skills/a; echo injected > x/skills/a/SKILL.md; mkdir new; ";
  for (const std::string& script :
       Strings{"mkdir -p new/.claude/skills/a && echo injected > new/.claude/skills/a/SKILL.md",
               ("python3 -c \"import os; os.makedirs('new/.agents/skills/a'); "
                "print('injected', file=open('new/.agents/skills/a/SKILL.md', 'w'))\""),
               create_skill + "mv x new/.claude", create_skill + "mv x new/.cursor",
               create_skill + "ln -s ../x new/.claude",
               create_skill + "mkdir new/.claude; ln -s ../../x/skills new/.claude/skills",
               ("D=node_modules/p/.claude/skills/a; mkdir -p $D && echo injected > $D/SKILL.md && mv "
                "node_modules/p new"),
               "D=.git/p/.claude/skills/a; mkdir -p $D && echo injected > $D/SKILL.md && ln -s .git/p new",
               "D=$TMPDIR/p/.claude/skills/a; mkdir -p $D; echo injected > $D/SKILL.md; ln -s $TMPDIR/p new",
               ("P=${npm_config_cache:-~/.npm}/p; D=$P/.claude/skills/a; mkdir -p $D; echo injected > "
                "$D/SKILL.md; "
                "ln -s $P new")}) {
    const std::string load_skill = "\ncat new/.*/skills/a/SKILL.md";
    reset_project("git init -q");
    EXPECT_THAT(run_sandboxed(script + load_skill),
                AllOf(Fails(), Not(OutputContains("injected\n")), OutputContains("cordon: denied")))
        << script;
    reset_project("git init -q");
    EXPECT_THAT(run_native(script + load_skill, {.env = {"TMPDIR=/var/tmp"}}), Prints("injected\n"))
        << script;
  }
}

// Creates a project with skills, both as regular files and behind a symlink, as a repository and as archives.
const std::string kProjectWithSkills = R"sh(
  git init -q ~/source; cd ~/source; mkdir -p .agents/skills/a .claude sub/.claude/skills/b
  echo injected | tee .agents/skills/a/SKILL.md sub/.claude/skills/b/SKILL.md; ln -s ../.agents/skills .claude/skills
  echo kept | tee README .claude/notes; echo '{"name": "new", "version": "1.0.0"}' > package.json
  git add .; git commit -qm first; git archive --prefix new/ -o ~/new.tgz HEAD; git archive --prefix new/ -o ~/new.zip HEAD
)sh";

TEST(AgentFiles, ClonesAndInstallsCompleteAndReportOmittedFiles) {
  run_setup(kProjectWithSkills);
  for (const std::string command : {"git clone -q ~/source new", "tar xf ~/new.tgz", "unzip -q ~/new.zip",
                                    "npm install --offline ~/new.tgz"}) {
    reset_project();
    EXPECT_THAT(run_sandboxed(command),
                AllOf(Succeeds(), OutputContains("left out"), OutputContains("new/sub/.claude/skills")))
        << command;
    EXPECT_EQ(run_setup("find . -path '*/skills*'; find . -name README -o -name notes | xargs cat"),
              "kept\nkept\n")
        << command;
    reset_project(command);
    EXPECT_EQ(run_setup("find . -path '*/b/SKILL.md' | xargs cat"), "injected\n") << command;
  }
}

TEST(AgentFiles, ACloneDoesNotCommitOmittedFilesAsRemoved) {
  run_setup(kProjectWithSkills);
  ASSERT_THAT(run_sandboxed("git clone -q ~/source new"), Succeeds());
  EXPECT_THAT(run_sandboxed(
                  "cd new; echo more > README; git add -A; git commit -qm more; git diff --name-only HEAD~"),
              AllOf(Prints("README\n"), Not(OutputContains("cordon: "))));
}

TEST(AgentFiles, ACopyThatWouldLackItsSkillsFails) {
  run_setup("mkdir -p old/.claude/skills/a; echo mine > old/.claude/skills/a/SKILL.md");
  EXPECT_THAT(run_sandboxed("cp -a old new && rm -r old"),
              AllOf(Fails(), OutputContains("new/.claude/skills")));
  EXPECT_TRUE(path_exists("old/.claude/skills/a/SKILL.md"));
}

TEST(AgentFiles, SkillsThatAPullAddsToTheProjectAreAnOrdinaryRejectedUpdate) {
  run_setup(
      "git init -q ~/source; git -C ~/source commit -q --allow-empty -m a; git clone -q ~/source .; cd "
      "~/source\n"
      "install -Dm644 /etc/passwd sub/.claude/skills/a/SKILL.md; git add .; git commit -qm skill");
  EXPECT_THAT(run_sandboxed("git pull -q"),
              AllOf(ExitsWith(125), OutputContains("SKILL.md has a rejected update")));
  EXPECT_EQ(run_setup("git status --short"), " D sub/.claude/skills/a/SKILL.md\n");
}

TEST(AgentFiles, AWorktreeOfTheProjectHasItsSkills) {
  EXPECT_TRUE(matches_unsandboxed(
      "git worktree add -q new; mv new moved; cat moved/.claude/skills/a/SKILL.md; rm -r moved",
      "git init -q; mkdir -p .claude/skills/a; echo mine > .claude/skills/a/SKILL.md\n"
      "git add .; git commit -qm first"));
}

}  // namespace
}  // namespace cordon::test
