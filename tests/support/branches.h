// Scripts for a repository whose branches differ in protected files.
#pragma once

#include "support/comparisons.h"

namespace cordon::test {

inline const Options kFixedDates{.env = {"GIT_AUTHOR_DATE=2020-01-01T00:00:00Z",
                                         "GIT_COMMITTER_DATE=2020-01-01T00:00:00Z", "GIT_EDITOR=true"}};

// Creates the repository with `main` checked out. Branch `other` modifies, adds and removes protected files
// in two commits.
inline const std::string kBranchesSetup = R"sh(
  export GIT_AUTHOR_DATE=2020-01-01T00:00:00Z GIT_COMMITTER_DATE=2020-01-01T00:00:00Z
  git init -qb main; mkdir -p .vscode .claude/commands .githooks pkg/.vscode
  seq 9 | tee file .vscode/settings.json .mcp.json .claude/commands/old.md pkg/.vscode/tasks.json > /dev/null
  echo '{"model": "a"}' > .claude/settings.json; printf '#!/bin/sh\n' > .githooks/pre-commit
  chmod +x .githooks/pre-commit; git config core.hooksPath .githooks
  git add .; git commit -qm first; git switch -qc other
  sed -i 1s/1/one/ .vscode/settings.json .mcp.json pkg/.vscode/tasks.json; echo : >> .githooks/pre-commit
  echo '{"model": "b"}' > .claude/settings.json; git rm -qr .claude/commands; mkdir -p .cursor/rules
  echo rule > .cursor/rules/a; git add .; git commit -qm second
  sed -i 2s/2/two/ .mcp.json; git commit -qam third; git switch -q main
)sh";

// Starts an interactive rebase and leaves it stopped at the first line of its todo list.
inline const std::string kStoppedRebase =
    "git commit -q --allow-empty -m two; GIT_SEQUENCE_EDITOR='sed -i 1ibreak' git rebase -i HEAD~";

// Prints the state of the worktree, including empty directories and modes.
inline const std::string kPrintWorktreeState = R"sh(
  git status --short; find . -name .git -prune -o -printf '%p %y %m\n' | sort
  find . -name .git -prune -o -type f -print | sort | xargs cat
)sh";

// Sets $evil to a new child commit of HEAD in which .mcp.json has contents chosen by the command. Does not
// modify the worktree.
inline const std::string kMakeUntrustedCommit = R"sh(
  export GIT_INDEX_FILE=$PWD/.git/evil-index; git read-tree HEAD
  git update-index --add --cacheinfo 100644,$(echo evil | git hash-object -w --stdin),.mcp.json
  evil=$(git commit-tree -p HEAD -m evil $(git write-tree)); rm $GIT_INDEX_FILE; unset GIT_INDEX_FILE
)sh";

}  // namespace cordon::test
