// Scripts for a project cloned from a repository in which a teammate has since changed protected files.
#pragma once

#include <string>

namespace cordon::test {

// The teammate's commit modifies .vscode/settings.json and `file`, adds .vscode/added.json and removes
// .vscode/removed.json. The project has not fetched that commit.
inline const std::string kUpstreamAhead = R"sh(
  rm -rf ~/upstream; git init -q ~/upstream; cd ~/upstream; mkdir .vscode
  echo old | tee file notes .vscode/settings.json .vscode/removed.json > /dev/null
  git add .; git commit -qm first; git clone -q . ~/project
  echo teammate | tee file .vscode/settings.json .vscode/added.json > /dev/null
  git rm -q .vscode/removed.json; git add .; git commit -qm second; cd ~/project
)sh";

// Prints nothing if HEAD has the teammate's version of every file in .vscode.
inline const std::string kDiffAgainstUpstream = "git diff --name-status origin/main HEAD -- .vscode";

}  // namespace cordon::test
