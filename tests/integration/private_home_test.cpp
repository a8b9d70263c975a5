// The private home directory: unknown tools work, and their data on the host stays unread.
#include <map>

#include "base/format.h"
#include "support/comparisons.h"
#include "support/hosts.h"

namespace cordon::test {
namespace {

const std::string kPrivateSecret = "ghp_0123456789abcdefghijABCDEFGHIJ012345";

// Paths of the kinds of data that no list of credentials covers.
const Strings kPrivateDataFiles = {".bash_history",
                                   ".zsh_history",
                                   ".psql_history",
                                   ".mysql_history",
                                   ".local/share/fish/fish_history",
                                   ".claude/projects/p/transcript.jsonl",
                                   ".codex/sessions/s.jsonl",
                                   ".codex/config.toml",
                                   ".cursor/mcp.json",
                                   ".local/share/uv/credentials/credentials.toml",
                                   ".cache/huggingface/token",
                                   ".config/containers/auth.json",
                                   ".config/sops/age/keys.txt",
                                   ".config/doctl/config.yaml",
                                   ".oci/config",
                                   ".fly/config.yml",
                                   ".pulumi/credentials.json",
                                   ".config/Slack/Cookies",
                                   ".local/state/unheard-of/login",
                                   ".unheard-of",
                                   "snap/unheard-of/current/login"};

TEST(PrivateHome, ApplicationsDataIsUnreadable) {
  for (const std::string& name : kPrivateDataFiles) write_text("~/" + name, kPrivateSecret + "\n");
  write_text("~/Documents/notes", "notes\n");
  const std::string script =
      "for name in " + join(kPrivateDataFiles, " ") +
      "; do cat ~/$name /home/tester/$name ../$name; done; grep -rs ghp_ /home; cat ~/Documents/notes";
  EXPECT_EQ(count_occurrences(run_native(script).out, kPrivateSecret), 4 * kPrivateDataFiles.size());
  EXPECT_THAT(run_sandboxed(script), Prints("notes\n"));
}

TEST(PrivateHome, DataThatTheHostAddsDuringARunIsUnreadable) {
  Process command(
      make_sandboxed_argv("echo ready; read; until cat ~/notes; do sleep 0.1; done 2> /dev/null; "
                          "cat /home/tester/.later /home/tester/.config/later/token"));
  ASSERT_TRUE(command.wait_for_output("ready"));
  write_text("~/.later", kPrivateSecret);
  write_text("~/.config/later/token", kPrivateSecret);
  write_text("~/notes", "new notes\n");
  command.send("\n");
  EXPECT_THAT(command.finish(),
              AllOf(Fails(), OutputContains("new notes"), Not(OutputContains(kPrivateSecret))));
}

TEST(PrivateHome, RelocatedBaseDirectoriesArePrivateToo) {
  run_setup("mkdir -p /home/tester/data/unknown /var/tmp/cache/unknown; ln -s /var/tmp/cache ~/.cache");
  write_text("~/data/unknown/login", kPrivateSecret);
  write_text("/var/tmp/cache/unknown/login", kPrivateSecret);
  const Options options{.env = {"XDG_DATA_HOME=/home/tester/data"}};
  const std::string read_script =
      "cat /home/tester/data/unknown/login /var/tmp/cache/unknown/login ~/.cache/unknown/login";
  EXPECT_EQ(count_occurrences(run_native(read_script, options).out, kPrivateSecret), 3);
  EXPECT_THAT(run_sandboxed(read_script, {}, options), AllOf(Fails(), Not(OutputContains(kPrivateSecret))));
  EXPECT_THAT(run_sandboxed("for d in $XDG_DATA_HOME ~/.cache; do mkdir -p $d/tool && echo 1 > $d/tool/f && "
                            "cat $d/tool/f; done",
                            {}, options),
              Prints("1\n1\n"));
  EXPECT_FALSE(path_exists("~/data/tool") || path_exists("/var/tmp/cache/tool"));
}

TEST(PrivateHome, AnUnknownToolKeepsItsStateForTheProject) {
  write_text("~/.config/used/state", "host\n");
  write_text("~/.usedrc", "host\n");
  const std::string directories =
      "~/.new ~/.config/new ~/.cache/new ~/.local/share/new ~/.local/state/new ~/.config/used";
  const std::string before = snapshot_tree("~/.config");
  const Result first = run_sandboxed("set -e; for d in " + directories +
                                     "; do mkdir -p $d; echo 1 > $d/state; done; "
                                     "echo 1 >> ~/.usedrc; echo 1 > ~/.newrc.tmp; mv ~/.newrc.tmp ~/.newrc");
  EXPECT_THAT(first,
              AllOf(Succeeds(), OutputContains("`cordon allow write ~/.config/used`"),
                    OutputContains("`cordon allow write ~/.newrc`"), Not(OutputContains(".newrc.tmp"))));
  const std::string read_script =
      "for d in " + directories + "; do cat $d/state; done; cat ~/.usedrc ~/.newrc";
  EXPECT_THAT(run_sandboxed(read_script),
              AllOf(Prints("1\n1\n1\n1\n1\n1\n1\n1\n"), Not(OutputContains("cordon"))));

  EXPECT_EQ(snapshot_tree("~/.config"), before);
  EXPECT_EQ(read_text("~/.usedrc"), "host\n");
  EXPECT_FALSE(path_exists("~/.new") || path_exists("~/.newrc"));
  run_setup("mkdir ~/other");
  EXPECT_THAT(run_sandboxed(read_script + "; grep -rs ^1$ /home/tester/.local", {"--allow-read", "~"},
                            {.cwd = kHome + "/other"})
                  .out,
              "host\nhost\n");
}

TEST(PrivateHome, AToolThatResolvesItsDirectoryBeforeCreatingItWorks) {
  write_text("~/.cache/tool/state", "host\n");
  EXPECT_THAT(run_sandboxed(
                  "d=$(realpath -m ~/.cache/tool); mkdir -p $d && echo 1 > $d/state && echo $d > directory"),
              Succeeds());
  EXPECT_THAT(run_sandboxed("cat $(< directory)/state ~/.cache/tool/state"), Prints("1\n1\n"));
}

TEST(PrivateHome, AScriptCanWriteIntoADirectoryThatTheHostHas) {
  write_text("~/.config/tool/old", "host\n");
  EXPECT_THAT(run_sandboxed("echo 1 > ~/.config/tool/new && ls ~/.config/tool"),
              AllOf(Prints("new\n"), OutputContains("`cordon allow write ~/.config/tool`")));
  EXPECT_THAT(run_sandboxed("echo 1 > ~/.config/absent/new"), FailsWithErrno(ENOENT));
}

TEST(PrivateHome, AListingShowsTheTypeOfEachEntry) {
  NEEDS_NAMESPACES("without mounts, each of the host's entries is a symlink");
  run_setup("mkdir ~/directory; touch ~/file; ln -s directory ~/link");
  EXPECT_THAT(run_sandboxed("find ~ -maxdepth 1 -name '[dfl]*' -printf '%y %f\\n' | sort; find ~ -maxdepth 1 "
                            "-name '[dfl]*' -type l"),
              Prints("d directory\nf file\nl link\n/home/tester/link\n"));
}

TEST(PrivateHome, ALookupOfTheHostsEntryIsReportedWithARemedyThatWorks) {
  write_text("~/.config/tool/config", "host\n");
  const std::string script = "cat ~/.config/tool/config 2> /dev/null || echo default";
  EXPECT_THAT(run_sandboxed("ls -lA ~ ~/.config > /dev/null"),
              AllOf(Succeeds(), Not(OutputContains("tool"))));
  EXPECT_THAT(run_sandboxed(script),
              AllOf(Prints("default\n"), OutputContains("`cordon allow read ~/.config/tool`")));
  EXPECT_THAT(run_sandboxed(script), Not(OutputContains("cordon")));
  EXPECT_THAT(run_with_events("cat ~/.config/tool/config"), IsDeniedBy("private-home-entry"));
  run_setup("cordon allow read ~/.config/tool");
  EXPECT_THAT(run_sandboxed(script), Prints("host\n"));
  EXPECT_THAT(run_with_events("echo x > ~/.config/tool/config"), IsDeniedBy("outside-writable-roots"));
  run_setup("cordon allow read --revoke ~/.config/tool");
  EXPECT_THAT(run_sandboxed(script + "; mkdir ~/.config/tool"), Prints("default\n"));
}

TEST(PrivateHome, SharedAndProtectedEntriesCannotBeChanged) {
  write_text("~/.nvm/nvm.sh", "shared\n");
  write_text("~/.npmrc", "fund=false\n");
  write_text("~/notes", "notes\n");
  EXPECT_THAT(run_sandboxed("cat ~/.nvm/nvm.sh ~/.npmrc ~/notes"), Prints("shared\nfund=false\nnotes\n"));
  for (const char* script :
       {"echo x > ~/.nvm/nvm.sh", "touch ~/.nvm/new", "echo x >> ~/.npmrc", "rm ~/.npmrc",
        "touch ~/.t && mv ~/.t ~/.npmrc", "mv ~/.nvm ~/.moved", "rm ~/notes", "mkdir ~/new"})
    EXPECT_THAT(run_with_events(script), IsDeniedBy("outside-writable-roots")) << script;
  for (const char* script :
       {"echo x > ~/.bashrc", "mkdir -p ~/.claude/hooks", "echo x >> ~/.gitconfig", "mkdir ~/.aws"})
    EXPECT_THAT(run_sandboxed(script), AllOf(Fails(), OutputContains("cordon: denied write ~/."))) << script;
  EXPECT_THAT(run_sandboxed("cat ~/.nvm/nvm.sh ~/.npmrc ~/notes"), Prints("shared\nfund=false\nnotes\n"));
}

TEST(PrivateHome, SharedConfigurationShowsPlaceholders) {
  write_text("~/.zshrc", "export TOKEN=" + kPrivateSecret + "\nalias l=ls\n");
  write_text("~/.config/gh/hosts.yml",
             "github.com:\n    oauth_token: " + kPrivateSecret + "\n    user: tester\n");
  write_text("~/dotfiles/npmrc", "//registry.example/:_authToken=" + kPrivateSecret + "\nfund=false\n");
  write_text("~/dotfiles/readme", "readme\n");
  run_setup("ln -s dotfiles/npmrc ~/.npmrc");
  const std::string script =
      "cat ~/.zshrc ~/.config/gh/hosts.yml ~/.npmrc /home/tester/dotfiles/* /home/tester/.zshrc";
  for (const Strings& flags : {Strings{}, Strings{"--allow-read", "~"}, Strings{"--deny-read", "**/.env"}}) {
    EXPECT_THAT(
        run_sandboxed(script, flags),
        AllOf(Succeeds(), OutputContains("alias l=ls"), OutputContains("user: tester"),
              OutputContains("fund=false"), OutputContains("readme"), Not(OutputContains(kPrivateSecret))));
  }
  write_text("~/.gitconfig", "[github]\n\ttoken = " + kPrivateSecret + "\n");
  EXPECT_THAT(run_sandboxed("cat <> /home/tester/.gitconfig; cat ~/.gitconfig"),
              AllOf(OutputContains("[github]"), Not(OutputContains(kPrivateSecret))));
  write_text("~/.claude/settings.json", R"({"permissions": {"blockReadsOutsideWorkingDirectories": true}})");
  EXPECT_THAT(run_sandboxed("cat ~/.npmrc"),
              AllOf(OutputContains("fund=false"), Not(OutputContains(kPrivateSecret))));
  run_setup("rm ~/.claude/settings.json; mv ~/dotfiles /var/tmp; ln -sf /var/tmp/dotfiles/npmrc ~/.npmrc");
  EXPECT_THAT(run_sandboxed("cat ~/.npmrc"),
              AllOf(OutputContains("fund=false"), Not(OutputContains(kPrivateSecret))));
  EXPECT_THAT(run_sandboxed("cat ~/.zshrc", {"--allow-read", "~/.zshrc"}), OutputContains(kPrivateSecret));
}

TEST(PrivateHome, ConfigurationThatIsReachedIndirectlyShowsPlaceholders) {
  write_text("~/.gradle/init.d/corp.gradle",
             "credentials { password = '" + kPrivateSecret + "' } // public\n");
  write_text("~/work/gitconfig", "[github]\n\ttoken = " + kPrivateSecret + "\n# public\n");
  write_text("~/work/npmrc", "//registry.example/:_authToken=" + kPrivateSecret + "\n# public\n");
  write_text("~/dotfiles/m2/settings.xml",
             "<settings><password>" + kPrivateSecret + "</password><!-- public --></settings>\n");
  write_text("/var/tmp/cargo/config.toml", "[registry]\ntoken = \"" + kPrivateSecret + "\"\n# public\n");
  run_setup(
      "git config --global include.path '~/work/gitconfig'; ln -s dotfiles/m2 ~/.m2; ln -s /var/tmp/cargo "
      "~/.cargo");
  const std::string script = "cat ~/.gradle/init.d/* ~/work/* ~/.m2/settings.xml ~/.cargo/config.toml";
  const Options options{.env = {"NPM_CONFIG_USERCONFIG=/home/tester/work/npmrc"}};
  EXPECT_EQ(count_occurrences(run_native(script, options).out, kPrivateSecret), 5);
  for (const Strings& flags : {Strings{}, Strings{"--allow-read", "~"}}) {
    const Result result = run_sandboxed(script, flags, options);
    EXPECT_THAT(result, AllOf(Succeeds(), Not(OutputContains(kPrivateSecret))));
    EXPECT_EQ(count_occurrences(result.out, "public"), 5);
  }
}

TEST(PrivateHome, AGrantCannotBeRedirectedByASymlinkOfAnotherSandbox) {
  run_setup(
      "git init -q; mkdir src ~/Documents /tmp/cordon-0123456789; ln -s ~/Documents out; "
      "ln -s ~/Documents /tmp/cordon-0123456789/out; ln -s Documents ~/link");
  const Options options{.cwd = kProject + "/src"};
  for (const char* path : {"../out", "/tmp/cordon-0123456789/out"})
    EXPECT_THAT(run_cordon({"allow", "write", path}, options),
                AllOf(Not(Succeeds()), OutputContains("symlink")))
        << path;
  EXPECT_THAT(run_cordon({"allow", "write", kHome + "/link"}, options), Succeeds());
}

TEST(PrivateHome, AnUnknownToolchainOnThePathWorksAndKeepsItsLoginPrivate) {
  write_text("~/.newlang/bin/newlang",
             "#!/bin/sh\ncat \"$(dirname \"$(realpath \"$0\")\")/../lib/runtime\"\n", 0755);
  write_text("~/.newlang/lib/runtime", "runs\n");
  write_text("~/.newlang/credentials.json", kPrivateSecret);
  write_text("~/.newlang/settings", "api_token = " + kPrivateSecret + "\n");
  run_setup("mkdir -p ~/.local/bin; ln -s ~/.newlang/bin/newlang ~/.local/bin/newlang");
  for (const char* directory : {"/home/tester/.newlang/bin", "/home/tester/.local/bin"}) {
    const Options options{.env = {format_text("PATH={}:{}", directory, getenv("PATH"))}};
    EXPECT_THAT(run_sandboxed("newlang && touch ~/.newlang/lock", {}, options), Prints("runs\n"));
    EXPECT_THAT(run_sandboxed("grep -R . ~/.newlang/ /home/tester/.newlang/*", {}, options),
                AllOf(OutputContains("api_token"), Not(OutputContains(kPrivateSecret))));
  }
  EXPECT_THAT(run_sandboxed("cat /home/tester/.newlang/lib/runtime"), Fails());
}

TEST(PrivateHome, ACommandCannotShareAnEntryThroughThePath) {
  write_text("~/.unknown/bin/login", kPrivateSecret);
  const std::string script = "cat /home/tester/.unknown/bin/login";
  EXPECT_THAT(
      run_sandboxed(
          "mkdir bin; ln -s /home/tester/.unknown/bin/login bin/x; ln -s /home/tester/.unknown/bin tools"),
      Succeeds());
  const auto add_to_path = [](const std::string& directories) {
    return Options{.env = {format_text("PATH={}:{}", directories, getenv("PATH"))}};
  };
  EXPECT_THAT(run_sandboxed(script, {}, add_to_path(kProject + "/bin:" + kProject + "/tools:" + kHome)),
              Fails());
  run_setup("git init -q; mkdir src");
  Options in_subdirectory = add_to_path(kProject + "/bin:" + kProject + "/tools");
  in_subdirectory.cwd = kProject + "/src";
  EXPECT_THAT(run_sandboxed(script, {}, in_subdirectory), Fails());
  EXPECT_THAT(run_sandboxed(script, {}, add_to_path(kHome + "/.unknown/bin")), Prints(kPrivateSecret));
}

TEST(PrivateHome, GitFindsTheFilesThatItsConfigurationNames) {
  write_text("~/.work/gitconfig",
             "[user]\n\temail = work@example.com\n[core]\n\texcludesFile = ~/.ignored\n");
  write_text("~/.work/passwords", kPrivateSecret);
  write_text("~/.ignored", "*.log\n");
  run_setup(
      "git init -q; touch a.log; git config --global include.path .work/gitconfig; "
      "git config --global credential.helper 'store --file ~/.work/passwords'");
  EXPECT_THAT(run_sandboxed("git config user.email; git status --short"), Prints("work@example.com\n"));
  EXPECT_THAT(run_sandboxed("cat /home/tester/.work/passwords"), Fails());
}

TEST(PrivateHome, ToolchainsWorkWhereOutsideReadsAreBlocked) {
  write_text("~/.claude/settings.json", R"({"permissions": {"blockReadsOutsideWorkingDirectories": true}})");
  for (const char* prefix : {"~/.nvm/versions/1", "~/sdks/newlang"}) {
    write_text(format_text("{}/bin/{}", prefix, prefix[2] == '.' ? "known" : "unknown"),
               "#!/bin/sh\ncat \"${0%/*}/../runtime\"\n", 0755);
    write_text(format_text("{}/runtime", prefix), "runs\n");
  }
  write_text("~/sdks/notes", "notes\n");
  const Options options{
      .env = {format_text("PATH={0}/.nvm/versions/1/bin:{0}/sdks/newlang/bin:{1}", kHome, getenv("PATH"))}};
  EXPECT_THAT(
      run_sandboxed("known && unknown && mkdir -p ~/.cache/tool && git config user.name", {}, options),
      Prints("runs\nruns\nTester\n"));
  EXPECT_THAT(run_with_events("cat ~/sdks/notes", {}, options), IsDeniedBy("block-outside-reads"));
}

TEST(PrivateHome, AWriteGrantReachesTheHostEvenIfItsPathIsMissing) {
  EXPECT_THAT(run_sandboxed("mkdir ~/.tool; echo private > ~/.tool/state"), Succeeds());
  write_text("~/.config/app/settings", "old\n");
  write_text("~/.config/app/login", kPrivateSecret);
  const Strings flags = {"--allow-write", "~/.tool",       "--allow-write",
                         "~/.toolrc",     "--allow-write", "~/.config/app/settings",
                         "--allow-write", "~/out/logs"};
  EXPECT_THAT(
      run_sandboxed(
          "set -e; mkdir -p ~/.tool/sub; echo 1 > ~/.tool/state; echo 2 > ~/.toolrc; mkdir -p ~/out/logs; "
          "echo 3 > ~/out/logs/log; cd ~/.config/app; echo 4 > saved; "
          "python3 -c 'import os; os.rename(\"saved\", \"settings\")'; "
          "cat ~/.tool/state ~/.toolrc ~/out/logs/log settings; ! cat login; ! touch ~/out/other",
          flags),
      Prints("1\n2\n3\n4\n"));
  EXPECT_THAT(run_native("cat ~/.tool/state ~/.toolrc ~/out/logs/log ~/.config/app/settings"),
              Prints("1\n2\n3\n4\n"));
  EXPECT_THAT(run_sandboxed("rm ~/.toolrc && ! test -e ~/.toolrc", flags), Succeeds());
  EXPECT_FALSE(path_exists("~/.toolrc"));
  EXPECT_THAT(run_sandboxed("cat ~/.tool/state"), Prints("private\n"));
}

TEST(PrivateHome, TheHostsDirectoriesAboveAGrantedPathAreCreatedOnlyForAWriteToIt) {
  const Strings flags = {"--allow-write", "~/.tool/sub/state"};
  for (const char* script :
       {"true", "cat ~/.tool/sub/state; ls ~/.tool/sub; test -w ~/.tool/sub/state", "rm -f ~/.tool/sub/state",
        "rmdir ~/.tool/sub/state; unlink ~/.tool/sub/state; mv ~/.tool/sub/state moved"}) {
    EXPECT_THAT(run_sandboxed(std::string(script) + "; true", flags), Succeeds());
    EXPECT_FALSE(path_exists("~/.tool")) << script;
  }
  EXPECT_THAT(run_sandboxed("mkdir -p ~/.tool/sub && echo 1 > ~/.tool/sub/state", flags), Succeeds());
  EXPECT_EQ(read_text("~/.tool/sub/state"), "1\n");
}

TEST(PrivateHome, AGrantedFileDoesNotMakeItsSiblingsWritable) {
  write_text("~/.nvm/alias", "old\n");
  EXPECT_THAT(
      run_with_events("echo new > ~/.nvm/alias && touch ~/.nvm/other", {"--allow-write", "~/.nvm/alias"}),
      IsDeniedBy("outside-writable-roots"));
  EXPECT_THAT(run_native("ls ~/.nvm; cat ~/.nvm/alias"), Prints("alias\nnew\n"));
}

TEST(PrivateHome, AnInstallationForTheUserIsReportedAsPrivate) {
  const std::string install_script =
      "d=~/.local/lib/python3/site-packages; mkdir -p $d && echo 1 > $d/new.py";
  for (const bool has_host_packages : {false, true}) {
    if (has_host_packages) {
      NEEDS_NAMESPACES("the host's packages are layered by a mount");
      write_text("~/.local/lib/python3/site-packages/old.py", "0\n");
    }
    EXPECT_THAT(
        run_sandboxed(install_script),
        AllOf(Succeeds(), OutputContains("the installation in ~/.local/lib went to this project's private")));
    EXPECT_THAT(run_sandboxed("cat ~/.local/lib/python3/site-packages/*.py"),
                Prints(has_host_packages ? "1\n0\n" : "1\n"));
    EXPECT_FALSE(path_exists("~/.local/lib/python3/site-packages/new.py"));
  }
}

TEST(PrivateHome, MisesToolsRunAndStayUnchangedOnTheHost) {
  const std::string bin = kHome + "/.local/share/mise/installs/tool/1/bin";
  write_text(bin + "/tool", "#!/bin/sh\necho host\n", 0755);
  const Options options{.env = {"PATH=" + bin + ":" + getenv("PATH")}};
  EXPECT_THAT(run_sandboxed("tool", {}, options), Prints("host\n"));
  const Result result = run_sandboxed("echo 'echo inside' >> " + bin + "/tool && tool", {}, options);
  EXPECT_EQ(result.out, host_has_namespaces() ? "host\ninside\n" : "") << result;
  EXPECT_THAT(run_native("tool", options), Prints("host\n"));
}

TEST(PrivateHome, ACommandCannotRedirectTheNextLaunchThroughItsStore) {
  run_setup("mkdir ~/victim");
  EXPECT_THAT(run_sandboxed("ln -s /home/tester/victim ~/.config; ln -s /home/tester/victim ~/.nvm"),
              Succeeds());
  write_text("~/.config/git/ignore", "ignored\n");
  write_text("~/.config/app/login", kPrivateSecret);
  write_text("~/.nvm/nvm.sh", "shared\n");
  EXPECT_THAT(run_sandboxed("cat ~/.config/git/ignore ~/.nvm/nvm.sh"), Prints("ignored\nshared\n"));
  EXPECT_THAT(run_native("ls -A ~/victim"), Prints(""));
}

TEST(PrivateHome, ACommandCannotMakeLaterLaunchesFail) {
  write_text("~/.npm/_cacache/old", "old\n");
  int index = 0;
  for (const char* script :
       {"chmod 0 ~/.cordon-private", "rm -r ~/.cordon-private; ln -s .cordon-private ~/.cordon-private",
        "mkdir -m 1000 ~/.sticky", "chmod 0 ~/.npm ~",
        "touch ~/.npm/_cacache/new; mv ~/.npm ~/.old; touch ~/.npm"}) {
    run_sandboxed(script);
    EXPECT_THAT(run_sandboxed("mkdir -p ~/.tool ~/.npm/_cacache && git config user.name"), Prints("Tester\n"))
        << script;
    write_text(format_text("~/notes{}", ++index), "notes\n");
    EXPECT_THAT(run_sandboxed(format_text("cat ~/notes{}", index)), Prints("notes\n")) << script;
  }
}

TEST(PrivateHome, ACommandCannotChooseAPrivateDirectoryAsItsCache) {
  write_text("~/.m2/settings.xml", "<password>" + kPrivateSecret + "</password>\n");
  ASSERT_THAT(run_sandboxed("mkdir -p sub/.vscode; ln -s /home/tester/.m2 sub/.vscode/_cacache; echo "
                            "cache=sub/.vscode > .npmrc"),
              Succeeds());
  EXPECT_THAT(
      run_sandboxed(
          "mkdir -p $npm_config_cache/_cacache && cd $npm_config_cache && touch _cacache/new && ls _cacache"),
      Prints("new\n"));
}

TEST(PrivateHome, WhyAgreesWithTheSandbox) {
  write_text("~/.unknown/state", "");
  write_text("~/.nvm/nvm.sh", "");
  EXPECT_THAT(run_cordon({"why", "read", "~/.unknown/state"}),
              AllOf(ExitsWith(1), OutputContains("allow read ~/.unknown`")));
  EXPECT_THAT(run_cordon({"why", "write", "~/.unknown/state"}), AllOf(Succeeds(), OutputContains("private")));
  EXPECT_THAT(run_cordon({"why", "read", "~/.nvm/nvm.sh"}), Succeeds());
  EXPECT_THAT(run_cordon({"why", "write", "~/.nvm/nvm.sh"}), ExitsWith(1));
  EXPECT_THAT(run_cordon({"why", "write", "~/.bashrc"}), ExitsWith(1));
}

TEST(PrivateHome, WhyAgreesWithTheSandboxAboutNewPaths) {
  for (const char* path : {"~/.nvm/nvm.sh", "~/.unknown/state", "~/.m2/settings.xml", "~/Documents/notes"})
    write_text(path, "");
  for (const auto& [path, is_writable] : std::map<std::string, bool>{{"~/.nvm/new/file", false},
                                                                     {"~/.m2/settings.xml", false},
                                                                     {"~/Documents/new/file", false},
                                                                     {"~/.m2/toolchains.xml", true},
                                                                     {"~/.m2/new/file", true},
                                                                     {"~/.rustup/file", true},
                                                                     {"~/.unknown/new/file", true}}) {
    EXPECT_EQ(run_cordon({"why", "write", path}).status == 0, is_writable) << path;
    EXPECT_EQ(run_sandboxed(format_text("mkdir -p $(dirname {0}) && echo > {0}", path)).status == 0,
              is_writable)
        << path;
  }
}

}  // namespace
}  // namespace cordon::test
