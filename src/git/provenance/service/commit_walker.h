// Commit graph traversals that determine the provenance of commits and file versions.
#pragma once

#include "git/provenance/service/object_database.h"
#include "git/provenance/service/provenance_log.h"

namespace cordon::provenance {

// Returns the commits that are reachable from `tips` but not from a known commit, possibly with a few older
// ones. Returns nullopt if there are more than `kMaxNewCommits`. Throws if a new commit cannot be read.
std::optional<Strings> find_new_commits(const ObjectDatabase& objects, const Strings& tips,
                                        const Provenance& provenance);

// Returns whether a commit made outside the sandbox set `path` to one of `versions`.
bool is_committed_outside(const ObjectDatabase& objects, const Provenance& provenance,
                          const std::string& path, const Strings& versions);

}  // namespace cordon::provenance
