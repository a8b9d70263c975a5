// Landlock rulesets. The access rights are defined here because Debian 12's headers have only the oldest
// ones.
#pragma once

#include <fcntl.h>

#include <cstdint>
#include <string>

#include "base/fd.h"

namespace cordon::landlock {

inline constexpr uint64_t kExecute = 1 << 0;
inline constexpr uint64_t kWriteFile = 1 << 1;
inline constexpr uint64_t kReadFile = 1 << 2;
inline constexpr uint64_t kReadDirectory = 1 << 3;
// Creating and removing every file type, and moving between directories.
inline constexpr uint64_t kMakeAndRemove = 0x3ff0;
inline constexpr uint64_t kTruncate = 1 << 14;
// Connecting to a pathname socket created outside the domain.
inline constexpr uint64_t kConnectUnix = 1 << 16;
inline constexpr uint64_t kAllWriteRights = kWriteFile | kMakeAndRemove | kTruncate;

// The ABI version that introduced each feature.
inline constexpr int kReferVersion = 2;
inline constexpr int kTruncateVersion = 3;
inline constexpr int kNetworkVersion = 4;
inline constexpr int kScopeVersion = 6;
inline constexpr int kConnectUnixVersion = 9;

// Returns the kernel's Landlock ABI version, or 0 without Landlock.
int get_abi_version();

class Ruleset {
 public:
  // The constructor denies those of `denied_rights` that the kernel supports, unless a rule allows them. From
  // `kScopeVersion` the ruleset also scopes signals and abstract sockets to the domain. Without Landlock it
  // denies nothing, so each caller needs another enforcement layer there.
  enum class Tcp { allowed, denied };  // Covers bind and connect, from `kNetworkVersion`.
  explicit Ruleset(uint64_t denied_rights, Tcp tcp = Tcp::allowed);

  // Allows `rights` on the file `fd`, or on everything under it if it is a directory. `kReadDirectory` and
  // `kMakeAndRemove` require a directory.
  void allow(int fd, uint64_t rights) const;

  // Allows `rights` on `path`, without following a symlink in the final component. Returns false if `path` is
  // inaccessible.
  bool allow(const std::string& path, uint64_t rights, int dir_fd = AT_FDCWD) const;

  // Confines the calling thread, which must have set no_new_privs.
  void enforce() const;

  int fd() const { return fd_.get(); }

 private:
  uint64_t denied_rights_;
  Fd fd_;
};

}  // namespace cordon::landlock
