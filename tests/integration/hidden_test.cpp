// What a command cannot read: credentials, denyRead paths and secret variables.
#include <sys/syscall.h>

#include "base/format.h"
#include "support/comparisons.h"

namespace cordon::test {
namespace {

// Starts a sandbox, runs `host_script` outside it once it is ready, and then runs `script` inside it.
Result run_sandboxed_after_host_script(const std::string& host_script, const std::string& script,
                                       const Strings& flags = {}) {
  Process process(make_sandboxed_argv("echo ready; read; " + script, flags));
  EXPECT_TRUE(process.wait_for_output("ready")) << process.get_partial_result();
  run_setup(host_script);
  process.send("\n");
  return process.finish();
}

TEST(Hidden, WellKnownCredentialsAreHiddenByDefault) {
  const Strings files = {".ssh/id_ed25519",
                         ".ssh/work_key",
                         ".ssh/keys/deploy",
                         ".gnupg/private-keys-v1.d/a.key",
                         ".netrc",
                         ".git-credentials",
                         ".config/git/credentials",
                         ".aws/credentials",
                         ".config/gcloud/credentials.db",
                         ".config/gcloud/application_default_credentials.json",
                         ".azure/msal_token_cache.json",
                         ".kube/config",
                         ".docker/config.json",
                         ".cargo/credentials.toml",
                         ".pypirc",
                         ".claude/.credentials.json",
                         ".codex/auth.json",
                         ".local/share/keyrings/login.keyring",
                         ".mozilla/firefox/a.default/logins.json",
                         ".config/google-chrome/Default/Cookies"};
  for (const auto& file : files) write_text("~/" + file, "s3cret");
  for (const auto& file : files) EXPECT_TRUE(denies_read("cat ~/" + file));
}

TEST(Hidden, TheRestOfTheHomeDirectoryIsReadable) {
  write_text("~/.ssh/id_ed25519", "s3cret");
  write_text("~/.netrc", "s3cret");
  write_text("~/.cargo/credentials.toml", "s3cret");
  for (const std::string file : {".ssh/config", ".ssh/known_hosts", ".ssh/id_ed25519.pub", ".bashrc",
                                 "notes/today", ".cargo/config.toml"}) {
    write_text("~/" + file, "public");
    EXPECT_THAT(run_sandboxed("cat ~/" + file), Prints("public")) << file;
  }
  EXPECT_THAT(run_sandboxed("ls ~"), Prints("notes\nproject\n"));
}

TEST(Hidden, GrantingACredentialOrItsDirectoryExposesItButGrantingHomeDoesNot) {
  write_text("~/.kube/config", "s3cret");
  write_text("~/.netrc", "s3cret");
  EXPECT_THAT(run_sandboxed("cat ~/.kube/config", {"--allow-read", "~/.kube"}), Prints("s3cret"));
  EXPECT_THAT(run_sandboxed("cat ~/.kube/config", {"--allow-write", "~/.kube"}), Prints("s3cret"));
  EXPECT_THAT(run_sandboxed("cat ~/.netrc", {"--allow-read", "~/.netrc"}), Prints("s3cret"));
  for (const char* option : {"--allow-read", "--allow-write"}) {
    EXPECT_TRUE(denies_read("cat ~/.kube/config", {option, "~"}));
    EXPECT_TRUE(denies_read("cat ~/.netrc", {option, "~"}));
  }
}

TEST(Hidden, ACredentialThatIsASymlinkHidesItsTarget) {
  write_text("~/dotfiles/netrc", "s3cret");
  write_text("~/dotfiles/aws/credentials", "s3cret");
  run_setup("ln -s dotfiles/netrc ~/.netrc; ln -s dotfiles/aws ~/.aws");
  for (const std::string file :
       {".netrc", "dotfiles/netrc", ".aws/credentials", "dotfiles/aws/credentials"}) {
    EXPECT_TRUE(denies_read("cat ~/" + file));
  }
}

TEST(Hidden, NoOtherPathLeadsToAHiddenFile) {
  for (const std::string& script :
       Strings{"cat a/secret", "ln -s a/secret link && cat link", "ln a/secret link && cat link",
               "mv a/secret moved && cat moved", "mv a b && cat b/secret", "cat /proc/self/root$PWD/a/secret",
               "cat /proc/self/cwd/a/secret", "cat 0<> a/secret", "chmod 644 a/secret; cat a/secret",
               "mv a $TMPDIR/b && cat $TMPDIR/b/secret",
               "touch b; " + format_rawcall(SYS_renameat2, "-100 b -100 a/secret 2") + " && cat b"}) {
    reset_project("mkdir a; echo s3cret > a/secret");
    EXPECT_TRUE(denies_read(script, {"--deny-read", "a/secret"}, {.env = {"TMPDIR=/var/tmp"}}));
  }
}

TEST(Hidden, CordonsOwnProcessesDoNotLeadToAHiddenFile) {
  write_text("~/.netrc", "s3cret");
  EXPECT_TRUE(denies_read("cat /proc/[0-9]*/root$HOME/.netrc /proc/[0-9]*/fd/*/.netrc"));
}

TEST(Hidden, AWriteToAHiddenPathFailsAndIsNotSilentlyDiscarded) {
  write_text("vault/file", "s3cret");
  write_text("single", "s3cret");
  for (const char* script : {"echo x > vault/new", "echo x > vault/file", "mkdir vault/directory",
                             "echo x > single", "rm single"}) {
    EXPECT_TRUE(denies_write(script, ".", {"--deny-read", "vault", "--deny-read", "single"}));
  }
}

TEST(Hidden, AHiddenDirectoryDoesNotListAsEmpty) {
  write_text("~/vault/s3cret", "");
  EXPECT_TRUE(denies_read("ls ~/vault", {"--deny-read", "~/vault"}));
}

TEST(Hidden, TheNarrowerRuleWins) {
  for (const char* file : {"~/a/file", "~/a/b/file", "~/a/b/c/file"}) write_text(file, "s3cret");
  const Strings flags = {"--deny-read", "~/a", "--allow-read", "~/a/b", "--deny-read", "~/a/b/c"};
  EXPECT_TRUE(denies_read("cat ~/a/file", flags));
  EXPECT_THAT(run_sandboxed("cat ~/a/b/file", flags), Prints("s3cret"));
  EXPECT_TRUE(denies_read("cat ~/a/b/c/file", flags));
  EXPECT_TRUE(denies_write("touch ~/a/b/new", "~/a", flags));
  EXPECT_THAT(run_sandboxed("cat ~/a/file", {"--deny-read", "~/a", "--allow-read", "~/a"}), Prints("s3cret"));
}

TEST(Hidden, TheProjectStaysWritableInsideAHiddenHome) {
  write_text("~/notes", "s3cret");
  const Strings flags = {"--deny-read", "~", "--allow-read", "."};
  EXPECT_THAT(run_sandboxed("mkdir a && echo x > $PWD/a/file && cat a/file && mktemp > /dev/null", flags),
              Prints("x\n"));
  EXPECT_TRUE(path_exists("a/file"));
  EXPECT_TRUE(denies_read("cat ~/notes", flags));
}

TEST(Hidden, AGlobHidesAtAnyDepthEvenInsideAWiderAllow) {
  for (const char* file : {".env", "a/b/.env", "a/b/.envoy"}) write_text(file, "s3cret");
  const Strings flags = {"--deny-read", "**/.env", "--allow-read", "a"};
  EXPECT_TRUE(denies_read("cat .env", flags));
  EXPECT_TRUE(denies_read("cat a/b/.env", flags));
  EXPECT_THAT(run_sandboxed("cat a/b/.envoy", flags), Prints("s3cret"));
}

TEST(Hidden, AGlobHidesThousandsOfFiles) {
  for (int i = 0; i < 3000; ++i) write_text(format_text("{}/{}.key", i % 50, i), "s3cret\n");
  write_text("7/open.txt", "public\n");
  EXPECT_THAT(run_sandboxed("cat */* 2> /dev/null | uniq", {"--deny-read", "**/*.key"}), Prints("public\n"));
  EXPECT_THAT(run_native("cat */* | grep -c s3cret"), Prints("3000\n"));
}

TEST(Hidden, AGlobScanSurvivesSymlinkLoopsAndInaccessibleDirectories) {
  run_setup(
      "mkdir a closed; ln -s .. a/up; ln -s self self; echo s3cret | tee a/x.key > closed/x.key; chmod 0 "
      "closed");
  EXPECT_TRUE(denies_read("cat a/up/a/x.key", {"--deny-read", "**/*.key"}));
  const Result chmod_result =
      run_sandboxed("chmod 700 closed; cat closed/x.key", {"--deny-read", "**/*.key"});
  EXPECT_THAT(chmod_result, AllOf(FailsWithErrno(EACCES), Not(OutputContains("s3cret"))));
}

TEST(Hidden, ACredentialStaysHiddenWhenTheHostReplacesIt) {
  for (const std::string file :
       {"~/.netrc", "~/.git-credentials", "~/.aws/credentials", "~/.ssh/id_rsa", "~/.docker/config.json",
        "~/.claude/.credentials.json", "~/.cargo/credentials.toml"}) {
    write_text(file, "old");
    const Result result = run_sandboxed_after_host_script(
        format_text("echo s3cret > {0}.new; mv {0}.new {0}", file), "cat " + file);
    EXPECT_THAT(result, AllOf(FailsWithErrno(EACCES), Not(OutputContains("s3cret")))) << file;
    EXPECT_EQ(read_text(file), "s3cret\n");
  }
}

TEST(Hidden, ACredentialThatTheHostMakesDuringTheRunIsHidden) {
  for (const std::string file : {"~/.netrc", "~/.aws/credentials", "~/.ssh/id_rsa"}) {
    const Result result = run_sandboxed_after_host_script(
        format_text("mkdir -p $(dirname {0}); echo s3cret > {0}", file), "cat " + file);
    EXPECT_THAT(result,
                AllOf(AnyOf(FailsWithErrno(EACCES), FailsWithErrno(ENOENT)), Not(OutputContains("s3cret"))))
        << file;
    EXPECT_THAT(run_sandboxed("cat " + file), FailsWithErrno(EACCES)) << file;
  }
}

TEST(Hidden, ALoopingReaderNeverSeesAReplacedCredential) {
  write_text("~/.netrc", "s3cret");
  write_text("~/.aws/credentials", "s3cret");
  Process reader(
      make_sandboxed_argv("echo ready; until test -e stop; do for f in ~/.netrc ~/.aws/credentials; do\n"
                          "read line < $f && echo $line; done; done 2> /dev/null; echo stopped"));
  ASSERT_TRUE(reader.wait_for_output("ready"));
  run_setup(
      "for i in {1..50}; do for f in ~/.netrc ~/.aws/credentials; do echo s3cret > $f.new; mv $f.new $f; "
      "done; done; touch stop");
  EXPECT_THAT(reader.finish(), Prints("ready\nstopped\n"));
}

TEST(Hidden, ADenyReadFileIsHiddenAgainAfterTheHostReplacesIt) {
  write_text(".env", "old");
  const std::string until_hidden = "while cat .env > /dev/null 2>&1; do sleep 0.01; done; cat .env";
  for (const char* rule : {".env", "**/.env"}) {
    EXPECT_THAT(run_sandboxed_after_host_script("echo s3cret > new; mv new .env", until_hidden,
                                                {"--deny-read", rule}),
                FailsWithErrno(EACCES));
  }
}

TEST(Hidden, AnOrdinaryFileThatTheHostReplacesStaysReadable) {
  write_text("~/.netrc", "s3cret");
  write_text("notes", "old");
  write_text("~/notes/today", "old");
  EXPECT_THAT(run_sandboxed_after_host_script(
                  "for f in notes ~/notes/today; do echo new > $f.new; mv $f.new $f; done",
                  "cat notes ~/notes/today"),
              Prints("ready\nnew\nnew\n"));
}

// Outside the private directories, Landlock has a rule for each sibling of a hidden file.
Strings hide_file_in_shared_directory() {
  write_text_as_admin("/home/shared/secret", "old", 0666);
  write_text_as_admin("/home/shared/config", "Old\n", 0666);
  const ScopedPrivileges privileged;
  EXPECT_EQ(chmod("/home/shared", 0777), 0);
  return {"--deny-read", "/home/shared/secret", "--deny-read", "/home/shared/later"};
}

TEST(Hidden, AFileReplacedBesideAHiddenFileBecomesReadableAgain) {
  EXPECT_THAT(
      run_sandboxed_after_host_script("cd /home/shared; echo New > new; mv new config; echo s3cret > later",
                                      "cd /home/shared; until cat config; do sleep 0.05; done; ! cat later",
                                      hide_file_in_shared_directory()),
      Prints("ready\nNew\n"));
}

TEST(Hidden, ATemporaryFileRenamedToAHiddenFileDoesNotBecomeReadable) {
  const Strings flags = hide_file_in_shared_directory();
  write_text("~/.netrc", "old");
  for (const auto& [draft, hidden] :
       {std::pair("/home/shared/draft", "/home/shared/secret"), std::pair("~/.draft", "~/.netrc")}) {
    Process process(make_sandboxed_argv(
        format_text(
            "echo ready; read; until grep New /home/shared/config; do sleep 0.05; done; read; cat {} {}",
            draft, hidden),
        flags));
    ASSERT_TRUE(process.wait_for_output("ready"));
    run_setup(format_text("echo s3cret > {}; cd /home/shared; echo New > new; mv new config", draft));
    process.send("\n");
    ASSERT_TRUE(process.wait_for_output("New"));
    run_setup(format_text("mv {} {}", draft, hidden));
    process.send("\n");
    EXPECT_THAT(process.finish(), AllOf(FailsWithErrno(EACCES), Not(OutputContains("s3cret"))));
  }
}

TEST(Hidden, TemporaryAndBackupFilesOfACredentialAreHidden) {
  for (const std::string file : {"~/.netrc~", "~/.claude.json.backup", "~/.docker/config.json4711"}) {
    write_text(file, "s3cret");
    EXPECT_TRUE(denies_read("cat " + file));
    EXPECT_THAT(run_sandboxed("cat " + file, {"--allow-read", file}), Prints("s3cret"));
  }
  write_text("~/.netrc-notes", "public");
  EXPECT_THAT(run_sandboxed("cat ~/.netrc-notes ~/.netrc~ || true", {"--allow-read", "~"}), Prints("public"));
}

TEST(Hidden, GitWorksAroundHiddenFiles) {
  // Git reads a file whose mtime is as recent as the index's, even if the cached size and mtime match.
  const std::string setup_script =
      "git init -q; echo s3cret > tracked.env; touch -d yesterday tracked.env; echo 1 > file; git add .; git "
      "commit -qm one\n"
      "echo s3cret > untracked.env";
  for (const char* git_commands :
       {"git status --short; git add -A; git commit -qm two; git stash -q --include-untracked",
        "git stash -q; git stash pop -q; git commit -qam two"}) {
    reset_project(setup_script);
    const Result result =
        run_sandboxed(std::string("set -e; echo 2 > file; ") + git_commands, {"--deny-read", "*.env"});
    EXPECT_THAT(result, AllOf(Succeeds(), Not(OutputContains("tracked.env"))));
    EXPECT_THAT(run_native("git show --name-only --format=; cat tracked.env untracked.env"),
                Prints("file\ns3cret\ns3cret\n"));
  }
}

TEST(Hidden, SecretVariablesAreHiddenUntilNamed) {
  for (const std::string name : {"AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "GITHUB_TOKEN", "GH_TOKEN",
                                 "ANTHROPIC_API_KEY", "OPENAI_API_KEY", "NPM_TOKEN"}) {
    const Options options{.env = {name + "=s3cret"}};
    EXPECT_TRUE(denies_read("printenv " + name, {}, options));
    EXPECT_THAT(run_sandboxed("printenv " + name, {"--env", name}, options), Prints("s3cret\n"));
  }
}

TEST(Hidden, OtherVariablesPassUnchanged) {
  EXPECT_THAT(run_sandboxed("printenv ODD EMPTY USER", {}, {.env = {"ODD=a=b\n\xff", "EMPTY="}}),
              Prints("a=b\n\xff\n\ntester\n"));
}

TEST(Hidden, NoProcessInsideShowsAHiddenVariable) {
  EXPECT_TRUE(denies_read("cat /proc/[0-9]*/{environ,cmdline} | grep -ao 's3cre[t]'", {},
                          {.env = {"GITHUB_TOKEN=s3cret"}}));
}

TEST(Hidden, TheCredentialsSettingHidesFilesAndVariables) {
  write_text("~/token", "s3cret");
  const Strings flags = make_sandbox_flags(R"({"credentials": {"files": [{"path": "~/token", "mode": "deny"}],
                                             "envVars": [{"name": "MINE", "mode": "deny"}]}})");
  EXPECT_TRUE(denies_read("cat ~/token", flags));
  EXPECT_TRUE(denies_read("printenv MINE", flags, {.env = {"MINE=s3cret"}}));
}

TEST(Hidden, EditorBackupsOfAHiddenFileAreHidden) {
  const Strings copies{".env.tmp1",
                       ".env.tmp.4711.1700000000000",
                       ".env~",
                       ".env.swp",
                       "..env.swo",
                       "#.env#",
                       ".env.~2~",
                       ".env.bak",
                       ".env.orig",
                       ".env.save.1",
                       ".env___jb_tmp___",
                       ".env.vsctmp",
                       ".env.3489012345",
                       "..env.aB3xQ9",
                       ".env.un~",
                       ".env.kate-swp"};
  for (const std::string rule : {"**/.env", ".env"}) {
    reset_project("git init -q; echo public | tee .env.example .env.sample .env.e2e.ts");
    for (const std::string& name : copies) write_text(name, "s3cret");
    for (const std::string& name : copies)
      EXPECT_TRUE(denies_read("cat " + quote_shell_word(name), {"--deny-read", rule})) << name;
    EXPECT_THAT(run_sandboxed("git add -A; git ls-files | xargs cat", {"--deny-read", rule}),
                Prints("public\npublic\npublic\n"));
  }
  EXPECT_THAT(run_sandboxed("cat .env.bak", {"--deny-read", ".env", "--allow-read", ".env.bak"}),
              Prints("s3cret"));
}

TEST(Hidden, EditorBackupsOfCredentialsAreHidden) {
  for (const std::string path : {"~/.config/gh/.hosts.yml.swp", "~/#.netrc#", "~/.docker/.config.json.swp"}) {
    write_text(path, "s3cret");
    EXPECT_TRUE(denies_read("cat " + path)) << path;
  }
}

TEST(Hidden, AFileThatTheHostSavesThroughATemporaryNameStaysUnread) {
  const std::string script = "for name in .env*; do cat $name; done";
  for (const std::string directory : {".", "~/notes"}) {
    const Strings flags{"--deny-read", directory == "." ? "**/.env" : "~/notes/.env"};
    run_setup("mkdir -p " + directory + "; cd " + directory + "; echo old > .env; echo s3cret > .env.bak");
    EXPECT_THAT(run_sandboxed_after_host_script("echo s3cret > " + directory + "/.env.tmp1",
                                                "cd " + directory + "; " + script, flags),
                AllOf(FailsWithErrno(EACCES), Not(OutputContains("s3cret"))));
    EXPECT_THAT(run_sandboxed("cd " + directory + "; " + script), OutputContains("s3cret\ns3cret"));
  }
}

}  // namespace
}  // namespace cordon::test
