// Helpers for tests of the journal.
#pragma once

#include "base/json.h"
#include "support/testing.h"

namespace cordon::test {

inline const std::string kJournalStore = kHome + "/.local/state/cordon/journal";

// A repository with a commit, and with an edit, an untracked file and an ignored one that git does not have.
inline const std::string kDirtyRepository = R"sh(
  git init -q; mkdir src data; echo committed | tee src/a src/b > /dev/null; echo data > .gitignore
  git add .; git commit -qm first; echo edited >> src/a; echo untracked > notes; echo ignored > data/results
)sh";

// Returns the type, mode, mtime and symlink target of each entry of the project outside `.git`,
// and the link count and checksum of each file. Sees through modes that deny access.
inline std::string snapshot_project() {
  return run_setup(
      R"sh(find . -name .git -prune -o -printf '%p %y %m %T@ %l\n' ! -type d -printf '%p %n\n' -type f -exec cksum {} + | LC_ALL=C sort)sh",
      {.privileged = true});
}

inline Result run_undo(Strings arguments = {}) {
  arguments.insert(arguments.begin(), {"undo", "--yes"});
  return run_cordon(arguments);
}

// Returns the entries of `cordon log --json`, newest first.
inline std::vector<Json> read_log() {
  return parse_json(run_setup("cordon log --json -n 0"), "the log").items;
}

inline std::string get_last_id() {
  return read_log().at(0).find("id")->text;
}

// Matches an undo that changed nothing, because of the conflict that `text` describes.
inline testing::Matcher<const Result&> ConflictsWith(const std::string& text) {
  return AllOf(ExitsWith(1), OutputContains(text), OutputContains("Nothing was changed"));
}

}  // namespace cordon::test
