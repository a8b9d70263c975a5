// Records that a sandbox uses its project's cache, which cache_expiry.h then keeps, and schedules the expiry.
#pragma once

#include <string>

#include "base/fd.h"
#include "policy/policy.h"

namespace cordon {

// A file beside each project's cache. Its mtime is the last launch, and it holds the mount point of the
// project's filesystem. Caches of cordon 0.1.0 have none.
inline constexpr const char* kLastUseFile = "last-use";

// The internal subcommand that calls `expire_caches`. Its operands are the cache and state directories.
inline constexpr const char* kExpirySubcommand = "expire-caches";

// Returns a shared lock that keeps the project's cache from expiring, and at most once a day starts the
// expiry in a detached process. Errors are ignored, since a command must not fail for them.
Fd record_cache_usage(const Policy& policy);

// Returns the outermost ancestor of the real path `directory` on the same filesystem.
std::string find_mount_point(std::string directory);

}  // namespace cordon
