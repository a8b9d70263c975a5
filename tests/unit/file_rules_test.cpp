// Tests of the write policy.
#include "policy/fs/file_rules.h"

#include <algorithm>

#include "unit/example_policy.h"

namespace cordon::example {
namespace {

constexpr FileChange kWrite = FileChange::write, kMakeDirectory = FileChange::make_directory,
                     kMakeSymlink = FileChange::make_symlink, kRemove = FileChange::remove;
constexpr std::array kChanges = {kWrite, kMakeDirectory, FileChange::set_directory_attributes, kMakeSymlink,
                                 kRemove};

class WriteRules : public testing::Test, public FilesystemView {
 protected:
  bool is_git_directory(std::string_view directory) override {
    return std::ranges::contains(repositories_, directory);
  }
  bool is_created_by_command(std::string_view directory) override {
    return is_within(directory, created_directory_);
  }

  FileRules make_rules() const { return {settings_, make_host_paths()}; }
  void add_entry(Key key, std::string_view path) { settings_.entries.push_back(make_entry(key, path)); }

  // Succeeds if the decision for `change` equals `expected` for all `paths`. Otherwise lists the mismatches.
  testing::AssertionResult check_decisions(bool expected, const Strings& paths, FileChange change) {
    Strings mismatched_paths;
    for (const std::string& path : paths) {
      if (make_rules().check_write(expand_path(path), change, *this).allowed != expected)
        mismatched_paths.push_back(path);
    }
    return testing::AssertionResult(mismatched_paths.empty())
           << "unexpected decision for " << join(mismatched_paths, ", ");
  }
  auto allows_all(const Strings& paths, FileChange change = kWrite) {
    return check_decisions(true, paths, change);
  }
  auto denies_all(const Strings& paths, FileChange change = kWrite) {
    return check_decisions(false, paths, change);
  }

  Settings settings_ = make_settings();
  Strings repositories_;
  std::string created_directory_;
};

TEST_F(WriteRules, OnlyTheProjectAndSandboxDirectoriesAreWritable) {
  EXPECT_TRUE(allows_all({"a", "a/b", ".git/index", "/tmp/own/a", "/dev/shm/a", "~/.cache/cordon/own/a"}));
  for (const FileChange change : kChanges) {
    EXPECT_TRUE(
        denies_all({"~/a", "~/project-2/a", "/tmp/a", "/tmp/own-2", "~/.cache/cordon/other"}, change));
  }
}

TEST_F(WriteRules, HomeAndItsAncestorsAreNotWritableAsWorkingDirectory) {
  for (const std::string directory : {"~", "/home", "/"}) {
    settings_.directories.working = expand_path(directory);
    EXPECT_TRUE(denies_all({"~/a"}));
  }
  add_entry(Key::allow_write, "~");
  EXPECT_TRUE(allows_all({"~/a"}));
}

TEST_F(WriteRules, AGrantAllowsItsMatchesAndCreatingParentDirectories) {
  add_entry(Key::allow_write, "~/a/b/c");
  add_entry(Key::allow_write, "~/logs/*.log");
  EXPECT_TRUE(allows_all({"~/a/b/c", "~/a/b/c/d", "~/logs/x.log"}));
  EXPECT_TRUE(denies_all({"~/a/b", "~/a/b/d", "~/logs/x.txt"}));
  EXPECT_TRUE(allows_all({"~/a", "~/a/b"}, kMakeDirectory));
  EXPECT_TRUE(denies_all({"~/a", "~/a/b/c"}, kMakeSymlink));
}

TEST_F(WriteRules, ToolConfigNamesAreProtectedAtAnyDepthInAnyCase) {
  for (const std::string directory : {"", "a/b/", ".claude/worktrees/a/"}) {
    for (const std::string name : {".claude/hooks",
                                   ".claude/commands/a",
                                   ".claude/agents/a",
                                   ".claude/skills/a/b",
                                   ".claude/settings.json",
                                   ".mcp.json",
                                   ".codex",
                                   ".cursor/a",
                                   ".gemini",
                                   ".vscode/a",
                                   ".idea",
                                   ".envrc",
                                   ".gitconfig",
                                   ".ripgreprc",
                                   ".bashrc",
                                   ".profile",
                                   ".zshenv",
                                   ".config/fish/config.fish",
                                   ".VSCode/a",
                                   ".Claude/Hooks/a",
                                   ".vscode/node_modules/a"}) {
      for (const FileChange change : {kWrite, kMakeDirectory, kMakeSymlink})
        EXPECT_TRUE(denies_all({directory + name}, change));
      EXPECT_TRUE(check_decisions(!directory.empty(), {directory + name}, kRemove));
    }
    EXPECT_TRUE(
        allows_all({directory + ".claude/notes.md", directory + "hooks/a", directory + ".envrc.example"}));
    EXPECT_TRUE(allows_all({directory + ".claude"}, kMakeDirectory));
    EXPECT_TRUE(denies_all({directory + ".claude"}, kMakeSymlink));
  }
}

TEST_F(WriteRules, NodeModulesAndNewDirectoriesExemptToolConfigsButNotGitFiles) {
  created_directory_ = expand_path("new");
  for (const std::string directory :
       {"node_modules/a/", "a/node_modules/b/", "new/", "new/deep/", "~/.cache/cordon/own/"}) {
    EXPECT_TRUE(
        allows_all({directory + ".vscode/a", directory + ".claude/hooks/a", directory + ".git/HEAD"}));
    EXPECT_TRUE(denies_all({directory + ".git/hooks/pre-commit", directory + ".git/config"}));
  }
  created_directory_ = expand_path("old/.claude");
  EXPECT_TRUE(denies_all({"old/.claude/hooks/a"}));
}

TEST_F(WriteRules, OnlyAnExactGrantAllowsAProtectedName) {
  for (const char* path : {"~", ".", ".claude", ".vscode", ".claude/skills"})
    add_entry(Key::allow_write, path);
  EXPECT_TRUE(allows_all({".vscode/a", ".claude/skills/a"}));
  EXPECT_TRUE(denies_all({".mcp.json", ".claude/hooks/a", "a/.vscode/a", ".vscode/.envrc", "~/.bashrc"}));
}

TEST_F(WriteRules, NoGrantAllowsSettingsCordonFilesOrGitFiles) {
  const Strings paths = {".claude/settings.json", ".claude/settings.local.json", "~/.claude/settings.json",
                         "/etc/claude-code/a",    "~/.local/state/cordon/a",     "~/.cache/cordon",
                         "~/bin/cordon",          ".git/hooks/pre-commit",       ".git/config"};
  for (const std::string& path : paths) add_entry(Key::allow_write, path);
  add_entry(Key::allow_write, "/");
  for (const FileChange change : {kWrite, kMakeSymlink, kRemove}) EXPECT_TRUE(denies_all(paths, change));
  EXPECT_TRUE(allows_all({"/etc/other", "~/bin/other"}));
}

TEST_F(WriteRules, HooksAndConfigAreProtectedInEveryKindOfGitDirectory) {
  repositories_ = {expand_path(".git/modules/a/b"), expand_path("bare")};
  for (const std::string directory :
       {".git/", ".GIT/", "a/.git/", ".git/modules/a/b/", ".git/worktrees/absent/", "bare/"}) {
    for (const std::string name : {"hooks/pre-commit", "hooks/a.sample/b", "config", "config.worktree",
                                   "commondir", "remotes/origin", "branches/origin"}) {
      EXPECT_TRUE(denies_all({directory + name}) && denies_all({directory + name}, kMakeSymlink))
          << directory << name;
    }
    for (const std::string name :
         {"hooks", "modules", "modules/a", "worktrees/a", "rebase-merge", "remotes"}) {
      EXPECT_TRUE(denies_all({directory + name}, kMakeSymlink));
      EXPECT_TRUE(allows_all({directory + name}, kMakeDirectory));
    }
    for (const std::string name :
         {"HEAD", "index", "config.lock", "hooks/pre-commit.sample", "refs/heads/config",
          "refs/heads/hooks/a", "refs/remotes/origin/HEAD", "refs/heads/worktrees/a/config"}) {
      EXPECT_TRUE(allows_all({directory + name}));
    }
  }
  EXPECT_TRUE(allows_all({"config", "src/hooks/a", "worktrees/a/config", "modules/a/config", "remotes/a"}));
}

TEST_F(WriteRules, ADotGitMayOnlyBeADirectory) {
  EXPECT_TRUE(allows_all({"a/.git"}, kMakeDirectory));
  EXPECT_TRUE(denies_all({".git", "a/.git"}));
  EXPECT_TRUE(denies_all({".git", "a/.git"}, kMakeSymlink));
}

TEST_F(WriteRules, ANestedRepositoryMayBeRemovedButNotTheProjects) {
  EXPECT_TRUE(
      allows_all({"a/.git", "a/.git/config", "a/.git/hooks/a", ".git/worktrees/a/commondir"}, kRemove));
  EXPECT_TRUE(denies_all({".git", ".git/config", ".git/hooks", ".git/hooks/a"}, kRemove));
}

TEST_F(WriteRules, OnlyAWriteToAConfigFileIsEligibleForValidation) {
  const auto get_deny_kind = [&](const char* path, FileChange change) {
    return make_rules().find_deny_reason(expand_path(path), change, *this).value_or(DenyReason{}).kind;
  };
  EXPECT_EQ(get_deny_kind(".git/config", kWrite), DenyReason::Kind::git_config);
  EXPECT_EQ(get_deny_kind(".git/config", kMakeSymlink), DenyReason::Kind::rule);
  EXPECT_EQ(get_deny_kind(".git/remotes/origin", kWrite), DenyReason::Kind::rule);
  add_entry(Key::deny_write, ".git/config");
  EXPECT_EQ(get_deny_kind(".git/config", kWrite), DenyReason::Kind::rule);
}

TEST_F(WriteRules, OnlyRulesThatNameTheTempDirectoryApplyInIt) {
  for (const char* path : {"/tmp", "/**/*.pem", "/tmp/own/named"}) add_entry(Key::deny_write, path);
  EXPECT_TRUE(allows_all({"/tmp/own/a.pem", "/tmp/own/.mcp.json", "/tmp/own/.git/hooks/a"}));
  EXPECT_TRUE(denies_all({"/tmp/own/named", "a.pem"}));
}

TEST_F(WriteRules, AHiddenPathIsNotWritable) {
  add_entry(Key::allow_write, "~");
  add_entry(Key::deny_read, "vault");
  for (const FileChange change : kChanges) EXPECT_TRUE(denies_all({"vault", "vault/a", "~/.netrc"}, change));
}

TEST_F(WriteRules, SymlinksInARulePathCannotBeChanged) {
  add_entry(Key::deny_write, "real/locked");
  settings_.entries.back().path.symlinks = {expand_path("link")};
  derived_rules_.push_back({PathPattern(expand_path("tools/hooks")), RuleId::git_hooks, "found on the disk"});
  EXPECT_TRUE(denies_all({"link", "tools/hooks/a"}, kRemove));
  EXPECT_TRUE(denies_all({"real", "tools"}, kMakeSymlink));
  EXPECT_TRUE(allows_all({"other", "real/other"}, kMakeSymlink));
}

TEST_F(WriteRules, AWritableRootCannotBeMovedButAGrantedSubdirectoryCan) {
  add_entry(Key::allow_write, "~");
  add_entry(Key::allow_write, "build");
  for (const char* path : {".", ".git", "~/.cache"})
    EXPECT_TRUE(make_rules().contains_writable_root(expand_path(path))) << path;
  for (const char* path : {"build", "src"})
    EXPECT_FALSE(make_rules().contains_writable_root(expand_path(path))) << path;
}

const Strings kNames = {"a",     "a",       "b",    "k.pem",  ".claude",
                        "hooks", ".vscode", ".git", "config", "node_modules"};

TEST_F(WriteRules, ADenyWinsOverEveryGrant) {
  RandomPaths random;
  for (int iteration = 0; iteration < 1000; ++iteration) {
    const std::string denied = random.generate_path(kNames, 2),
                      path = denied + "/" + random.generate_path(kNames, 2);
    settings_ = make_settings({make_entry(Key::allow_write, path), make_entry(Key::deny_write, denied)});
    created_directory_ = iteration % 2 == 0 ? expand_path("a") : "";
    for (const FileChange change : kChanges) ASSERT_TRUE(denies_all({denied, path}, change));
  }
}

TEST_F(WriteRules, TheSuggestedGrantResolvesTheDenial) {
  RandomPaths random;
  int suggestion_count = 0;
  for (int iteration = 0; iteration < 1000; ++iteration) {
    const std::string path = expand_path((iteration % 2 == 0 ? "~/" : "") + random.generate_path(kNames, 4));
    const AccessDecision before = FileRules(make_settings(), make_host_paths()).check_write(path);
    if (!before.remedy.starts_with("run `cordon allow write ")) continue;
    ++suggestion_count;
    const AccessDecision after =
        FileRules(make_settings({make_entry(Key::allow_write, split(split(before.remedy, '`')[1], ' ')[3])}),
                  make_host_paths())
            .check_write(path);
    ASSERT_NE(after.remedy, before.remedy) << path;
  }
  EXPECT_GT(suggestion_count, 300);
}

// Within one writable root, the broker renames such a directory without scanning its contents.
TEST_F(WriteRules, MovingADirectoryWithNoRulesBelowItChangesNoDecision) {
  add_entry(Key::deny_write, "a/*/*.pem");
  add_entry(Key::deny_read, "b/a/config");
  add_entry(Key::allow_write, "b/b/.vscode");
  const FileRules file_rules = make_rules();
  const auto is_writable = [&](const std::string& path) {
    return !file_rules.find_deny_reason(path, kWrite, *this);
  };
  const auto is_unrestricted = [&](const std::string& directory) {
    return is_writable(directory) && !file_rules.has_rules_below(directory, *this) &&
           !directory.contains("node_modules");
  };
  RandomPaths random;
  int move_count = 0;
  for (int iteration = 0; iteration < 20'000; ++iteration) {
    const std::string from = expand_path(random.generate_path(kNames, 3)),
                      to = expand_path(random.generate_path(kNames, 3));
    if (!is_unrestricted(from) || !is_unrestricted(to) ||
        file_rules.find_writable_root(from) != file_rules.find_writable_root(to))
      continue;
    ++move_count;
    const std::string suffix = "/" + random.generate_path(kNames, 3);
    ASSERT_EQ(is_writable(from + suffix), is_writable(to + suffix)) << from << " " << to << " " << suffix;
  }
  EXPECT_GT(move_count, 300);
}

}  // namespace
}  // namespace cordon::example
