#include "base/linux/landlock.h"

#include <linux/landlock.h>
#include <sys/syscall.h>

#include "base/error.h"
#include "base/files.h"

namespace cordon::landlock {
namespace {

uint64_t get_supported_rights() {
  uint64_t rights = get_abi_version() == 0 ? 0 : ~uint64_t{0};
  if (get_abi_version() < kReferVersion) rights &= ~LANDLOCK_ACCESS_FS_REFER;
  if (get_abi_version() < kTruncateVersion) rights &= ~kTruncate;
  if (get_abi_version() < kConnectUnixVersion) rights &= ~kConnectUnix;
  return rights;
}

}  // namespace

int get_abi_version() {
  static const int kVersion = [] {
    const long result = syscall(SYS_landlock_create_ruleset, nullptr, 0, LANDLOCK_CREATE_RULESET_VERSION);
    // EPERM comes from a container's seccomp filter. Any other error must not be mistaken for a kernel
    // without Landlock.
    const bool is_absent = result < 0 && (errno == ENOSYS || errno == EOPNOTSUPP || errno == EPERM);
    return is_absent ? 0 : static_cast<int>(check_syscall(result, "query the Landlock ABI version"));
  }();
  return kVersion;
}

Ruleset::Ruleset(uint64_t denied_rights, Tcp tcp) : denied_rights_(denied_rights & get_supported_rights()) {
  if (get_abi_version() == 0) return;
  constexpr uint64_t kAbstractSocketsAndSignals = 3;
  constexpr uint64_t kBindAndConnect = 3;
  // An older kernel accepts the larger struct as long as the unknown fields are zero.
  const struct {
    uint64_t files, network, scopes;
  } handled{denied_rights_, tcp == Tcp::denied && get_abi_version() >= kNetworkVersion ? kBindAndConnect : 0,
            get_abi_version() >= kScopeVersion ? kAbstractSocketsAndSignals : 0};
  fd_ = Fd(check_syscall(syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0),
                         "create Landlock rules"));
}

void Ruleset::allow(int fd, uint64_t rights) const {
  const landlock_path_beneath_attr rule{rights & denied_rights_, fd};
  if (rule.allowed_access == 0) return;
  // EBADFD: a pipe, socket or other file outside the mount tree, which Landlock does not restrict.
  if (syscall(SYS_landlock_add_rule, fd_.get(), LANDLOCK_RULE_PATH_BENEATH, &rule, 0) < 0 &&
      errno != EBADFD) {
    fail_errno("add a Landlock rule");
  }
}

bool Ruleset::allow(const std::string& path, uint64_t rights, int dir_fd) const {
  const Fd file(openat(dir_fd, path.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
  if (!file && (is_missing_path_errno() || errno == EACCES || errno == ENOTCONN || errno == ESTALE))
    return false;
  allow(check_syscall(file.get(), "open", path), rights);
  return true;
}

void Ruleset::enforce() const {
  if (fd_) check_syscall(syscall(SYS_landlock_restrict_self, fd_.get(), 0), "enforce the Landlock rules");
}

}  // namespace cordon::landlock
