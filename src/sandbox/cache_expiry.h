// Removes the caches and trust records of projects that are gone. Runs unconfined, in a process of its own.
//
// Everything else in the state directory stays. Apart from known caches, a private home directory holds the
// user's data. Settings baselines, provenance logs and rejected updates only restrict, and a project that
// returns needs them.
#pragma once

#include <string>

namespace cordon {

// Follows no symlink in either directory, where a broad write grant may have let a command create any file.
// Keeps a cache whenever a check fails.
void expire_caches(const std::string& cache_directory, const std::string& state_directory);

}  // namespace cordon
