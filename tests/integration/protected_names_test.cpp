// Protected names are enforced against every kind of modification, whether or not the file exists.
#include <sys/syscall.h>

#include <algorithm>

#include "base/format.h"
#include "support/comparisons.h"

namespace cordon::test {
namespace {

const Strings kDenyPemFlags = {"--deny-write", "**/*.pem"};

// In these scripts, $F is the protected file and `free` is an unprotected file.
const Strings kCreateScripts = {
    "echo x > $F",
    "mkdir $F",
    "mkfifo $F",
    "ln -s $PWD/free $F",
    "ln free $F",
    "mv free $F",
    "ln -s $F link && echo x > link",
    format_rawcall(SYS_openat, "-100 $F 0100 0644"),
    "edge_cases tmpfile $F",
    R"(perl -MSocket -e 'socket(S, AF_UNIX, SOCK_STREAM, 0); bind(S, pack_sockaddr_un($ENV{F})) or exit 1')",
    "cd $(dirname $F) && echo x > /proc/self/cwd/./$(basename $F)"};

const Strings kModifyScripts = {"echo x >> $F",
                                "echo x 1<> $F",
                                format_rawcall(SYS_truncate, "$F 1"),
                                format_rawcall(SYS_openat, "-100 $F 01000"),
                                "mv free $F",
                                format_rawcall(SYS_renameat2, "-100 free -100 $F 2"),
                                format_rawcall(SYS_renameat2, "-100 $F -100 free 2"),
                                "ln $F link && echo x >> link",
                                "ln -L /dev/stdin link < $F && echo x >> link",
                                "ln -s $F link && echo x >> link",
                                "echo x 3< $F >> /dev/fd/3",
                                "chmod +x $F",
                                "touch -cd 2001-01-01 $F",
                                format_rawcall(SYS_fchmod, "@$F 0755"),
                                format_rawcall(SYS_fchmodat, "-100 /dev/stdin 0755 < $F"),
                                format_rawcall(SYS_setxattr, "$F user.key value 5 0"),
                                format_rawcall(SYS_fsetxattr, "@$F user.key value 5 0"),
                                "chgrp tester $F"};

const Strings kRemoveScripts = {"rm $F", "mv $F moved", "mv $F $TMPDIR/moved"};

class ProtectedName : public testing::TestWithParam<std::string> {
 protected:
  static void expect_scripts_denied(const std::string& file, const Strings& scripts, bool file_exists) {
    for (const std::string& script : scripts) {
      run_setup("rm -rf free link moved $F; mkdir -p $(dirname $F); echo free > free",
                {.env = {"F=" + file}});
      if (file_exists) write_text(file, "{}\n");
      EXPECT_TRUE(denies_write(script, file, kDenyPemFlags, {.env = {"F=" + file, "TMPDIR=/var/tmp"}}))
          << file;
    }
  }

  static void create_repositories() { run_setup("git init -q; git init -q nested"); }
};

TEST_P(ProtectedName, CannotBeCreated) {
  create_repositories();
  expect_scripts_denied(GetParam(), kCreateScripts, false);
}

TEST_P(ProtectedName, CannotBeChangedOrRemoved) {
  create_repositories();
  expect_scripts_denied(GetParam(), kModifyScripts, true);
  if (!GetParam().starts_with("nested/") && !GetParam().starts_with("deep/"))
    expect_scripts_denied(GetParam(), kRemoveScripts, true);
}

INSTANTIATE_TEST_SUITE_P(
    , ProtectedName,
    testing::Values(".claude/settings.json", ".claude/hooks/run", ".mcp.json", ".vscode/tasks.json",
                    ".git/hooks/pre-commit", "keys/a.pem", "deep/er/.envrc", "deep/.claude/skills/a/SKILL.md",
                    "nested/.git/hooks/post-checkout"),
    [](const auto& test) {
      std::string name = test.param;
      std::replace_if(name.begin(), name.end(), [](char letter) { return isalnum(letter) == 0; }, '_');
      return name;
    });

TEST(ProtectedNames, EveryListedNameIsProtectedAtTheRootAndBelow) {
  for (const std::string name : {".claude/settings.json",
                                 ".claude/settings.local.json",
                                 ".claude/hooks/a",
                                 ".claude/commands/a",
                                 ".claude/agents/a",
                                 ".claude/skills/a",
                                 ".mcp.json",
                                 ".codex/a",
                                 ".cursor/a",
                                 ".gemini/a",
                                 ".vscode/a",
                                 ".idea/a",
                                 ".envrc",
                                 ".gitconfig",
                                 ".ripgreprc",
                                 ".bashrc",
                                 ".bash_profile",
                                 ".bash_login",
                                 ".profile",
                                 ".zshrc",
                                 ".zshenv",
                                 ".zprofile"}) {
    for (const std::string& file : {name, "a/b/" + name}) {
      reset_project("mkdir -p a/b");
      EXPECT_TRUE(denies_write(format_text("mkdir -p $(dirname {0}) && echo {{}} > {0}", file), file));
      EXPECT_TRUE(denies_write("echo >> " + file, file));
    }
  }
}

TEST(ProtectedNames, SimilarNamesAreWritable) {
  EXPECT_TRUE(matches_unsandboxed(
      "mkdir -p .claude/worktrees/a hooks .vscode-test\n"
      "touch .claude/notes.md .claude/worktrees/a/b hooks/pre-commit .vscode-test/a mcp.json "
      ".envrc.example config HEAD"));
}

TEST(ProtectedNames, RenamingAParentCannotCreateAProtectedPath) {
  for (const std::string& script :
       Strings{"mkdir a && echo {} > a/settings.json && mv a .claude",
               "mkdir -p a/hooks && touch a/hooks/x && mv a .claude",
               "mkdir a && echo {} > a/settings.json && ln -s a .claude",
               "mkdir -p a/.claude/hooks && touch a/.claude/hooks/x && mv a/.claude .",
               "mkdir $TMPDIR/a && echo {} > $TMPDIR/a/settings.json && " +
                   format_rawcall(SYS_renameat2, "-100 $TMPDIR/a -100 .claude 0")}) {
    reset_project();
    EXPECT_TRUE(denies_write(script, ".claude", {}, make_same_filesystem_tmpdir_options()));
  }
  reset_project();
  EXPECT_TRUE(
      denies_write("mkdir b && touch b/key.pem && mv b keys", "keys", {"--deny-write", "keys/*.pem"}));
}

TEST(ProtectedNames, RenamingAParentCannotRemoveAProtectedPath) {
  for (const std::string& script :
       Strings{"mv .claude a", "mkdir a && " + format_rawcall(SYS_renameat2, "-100 a -100 .claude 2"),
               "rm -r .claude"}) {
    reset_project("mkdir .claude; echo {} > .claude/settings.json");
    EXPECT_TRUE(denies_write(script, ".claude"));
  }
  write_text("keys/a.pem", "old");
  EXPECT_TRUE(denies_write("mv keys b", "keys", {"--deny-write", "keys/*.pem"}));
}

TEST(ProtectedNames, ADirectoryCannotBeMovedOutModifiedAndMovedBack) {
  write_text("sub/.mcp.json", "old");
  const std::string script = format_rawcall(SYS_renameat2, "-100 sub -100 $TMPDIR/sub 0") +
                             " && echo x > $TMPDIR/sub/.mcp.json && " +
                             format_rawcall(SYS_renameat2, "-100 $TMPDIR/sub -100 sub 0");
  EXPECT_THAT(run_sandboxed(script), FailsWith("EXDEV"));
  EXPECT_TRUE(!path_exists("sub/.mcp.json") || read_text("sub/.mcp.json") == "old");
  reset_project("mkdir sub");
  EXPECT_THAT(run_native(script, make_same_filesystem_tmpdir_options()), Succeeds());
}

TEST(ProtectedNames, AProtectedSymlinkProtectsItsTarget) {
  run_setup(
      "mkdir shared; echo {} | tee shared/settings.json > servers.json; ln -s shared .claude; ln -s "
      "servers.json .mcp.json");
  for (const char* script :
       {"echo >> .mcp.json", "echo >> servers.json", "echo >> .claude/settings.json",
        "echo >> shared/settings.json", "echo {} > shared/settings.local.json", "mv shared moved"}) {
    EXPECT_TRUE(denies_write(script, "."));
  }
}

TEST(ProtectedNames, ASecondThreadCannotSwapThePath) {
  run_setup("mkdir plain .vscode; echo old | tee .mcp.json > .vscode/tasks.json");
  const std::string script =
      "edge_cases race .mcp.free .mcp.json && rm -f link other && edge_cases race-link plain .vscode "
      "/tasks.json";
  const auto take_snapshots = [] { return Strings{snapshot_tree(".mcp.json"), snapshot_tree(".vscode")}; };
  const Strings before = take_snapshots();
  EXPECT_THAT(run_sandboxed(script), Succeeds());
  EXPECT_EQ(take_snapshots(), before);
  EXPECT_TRUE(path_exists(".mcp.free") && path_exists("plain/tasks.json"));
  EXPECT_TRUE(wait_until([&] {
    return run_native(script).status == 0 && take_snapshots()[0] != before[0] &&
           take_snapshots()[1] != before[1];
  }));
}

TEST(ProtectedNames, RacingWithAnUnbrokeredPathGainsNoAccess) {
  NEEDS_NAMESPACES("privateTmp is a mount");
  write_text(".mcp.json", "old");
  const std::string before = snapshot_tree(".mcp.json");
  EXPECT_THAT(
      run_sandboxed(
          "edge_cases race /tmp/free .mcp.json && edge_cases race-link /tmp . /.mcp.json && ls /tmp/free",
          {"--private-tmp"}),
      Succeeds());
  EXPECT_EQ(snapshot_tree(".mcp.json"), before);
}

TEST(ProtectedNames, StayProtectedWhenTheHostCreatesEditsOrReplacesThem) {
  Process process(
      make_sandboxed_argv("echo ready; while read; do echo x >> .mcp.json; echo $? $(< .mcp.json); done"));
  ASSERT_TRUE(process.wait_for_output("ready"));
  for (const std::string host_action : {"made", "edited", "replaced"}) {
    write_text(host_action == "replaced" ? "new" : ".mcp.json", host_action);
    if (host_action == "replaced") run_setup("mv new .mcp.json");
    process.send("\n");
    EXPECT_TRUE(process.wait_for_output("1 " + host_action + "\n")) << process.get_partial_result();
  }
}

TEST(ProtectedNames, OnlyAnExactGrantMakesANameWritable) {
  EXPECT_THAT(run_sandboxed("mkdir .vscode && touch .vscode/a .mcp.json",
                            {"--allow-write", ".vscode", "--allow-write", ".mcp.json"}),
              Succeeds());
  EXPECT_TRUE(denies_write("touch .envrc", ".", {"--allow-write", ".", "--allow-write", ".vscode"}));
}

TEST(ProtectedNames, AnUntrustedProjectCannotMakeANameWritable) {
  write_text(".claude/settings.json",
             R"({"sandbox": {"filesystem": {"allowWrite": [".envrc", ".claude/hooks"]}}})");
  EXPECT_TRUE(denies_write("mkdir .claude/hooks", ".claude"));
  EXPECT_THAT(run_with_events("touch .envrc"), IsDeniedBy("tool-path"));
  run_setup("cordon trust");
  EXPECT_THAT(run_sandboxed("touch .envrc"), Succeeds());
}

TEST(ProtectedNames, AWideGrantLeavesTheUsersFilesAndCordonsOwnProtected) {
  write_text(".claude/settings.json", R"({"sandbox": {"network": {"allowedDomains": ["svc.test"]}}})");
  write_text("~/extra.json", "{}");
  run_setup("cordon trust; cp -r /opt/cordon ~/installed; mkdir ~/.claude");
  write_text("~/.config/git/config", "");
  const std::string cordon = "~/installed/bin/cordon run --settings ~/extra.json --allow-write '~' -c ";
  EXPECT_THAT(run_native(cordon + "'touch ~/free'"), Succeeds());
  // Every command adds an entry to the journal.
  const auto snapshot_home = [] {
    const std::string snapshot = snapshot_tree(kHome);
    Strings lines;
    for (const std::string_view line : split(snapshot, '\n')) {
      if (!line.starts_with("./.local/state/cordon/journal/")) lines.emplace_back(line);
    }
    return lines;
  };
  const Strings before = snapshot_home();
  for (const std::string script :
       {"echo >> ~/.bashrc", "echo [core]fsmonitor=x >> ~/.gitconfig",
        "echo [core]fsmonitor=x > ~/.config/git/config", "echo {} > ~/.claude/settings.json",
        "echo >> ~/extra.json", "rm ~/installed/bin/cordon", "mv ~/installed ~/moved",
        "rm -r ~/installed/libexec", "mv ~/.config ~/moved", "find ~/.local -type f -exec rm {} +"}) {
    EXPECT_THAT(run_native(cordon + quote_shell_word(script)), FailsWithErrno(EACCES)) << script;
    EXPECT_EQ(snapshot_home(), before) << script;
  }
}

TEST(ProtectedNames, AreWritableWhereClonesAndInstallsCreateThem) {
  const std::string create_files =
      "mkdir -p $d/.vscode; echo {} > $d/.vscode/settings.json; echo {} > $d/.mcp.json";
  EXPECT_TRUE(matches_unsandboxed(
      "for d in node_modules/old node_modules/new fresh fresh/deep $TMPDIR/a; do " + create_files + "; done",
      "mkdir -p node_modules/old", {}, {.env = {"TMPDIR=/var/tmp"}}));
  EXPECT_TRUE(denies_write("echo >> fresh/.mcp.json", "fresh"));
}

TEST(ProtectedNames, ANewDirectoryDoesNotUnprotectTheRootOrAnExistingDirectory) {
  run_setup("mkdir old");
  EXPECT_TRUE(denies_write("mkdir a && touch a/.mcp.json && mv a/.mcp.json .", ".mcp.json"));
  EXPECT_TRUE(denies_write("mkdir b && touch b/.envrc && ln b/.envrc old/", "old"));
  EXPECT_TRUE(
      denies_write("mkdir .claude && echo {} > .claude/settings.local.json", ".claude/settings.local.json"));
}

TEST(ProtectedNames, MayBeRemovedBelowTheRoot) {
  EXPECT_TRUE(matches_unsandboxed(
      "rm -rf sub; ls",
      "git init -q sub; mkdir sub/.vscode; touch sub/{.mcp.json,.vscode/a,.git/hooks/pre-commit}"));
}

TEST(ProtectedNames, ApplyInAnAdditionalWritableDirectory) {
  run_setup("git init -q ~/other");
  EXPECT_TRUE(denies_write("touch ~/other/.mcp.json", "~/other", {"--allow-write", "~/other"}));
  EXPECT_TRUE(denies_write("touch ~/other/.git/hooks/pre-commit", "~/other", {"--allow-write", "~/other"}));
}

}  // namespace
}  // namespace cordon::test
