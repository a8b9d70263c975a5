#include "base/linux/broker_lock.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/files.h"
#include "base/format.h"

namespace cordon {

namespace {

Fd open_owned_lock_file(const std::string& path) {
  Fd file(open(path.c_str(), O_WRONLY | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, S_IWUSR));
  struct stat status{};
  // Falling back after a transient error would make this broker lock a different file from the other brokers.
  if (!file && (errno == ENOMEM || errno == ENFILE || errno == EMFILE)) fail_errno("open", path);
  if (!file) return {};
  check_syscall(fstat(file.get(), &status), "stat", path);
  if (status.st_uid != geteuid()) return {};
  if ((status.st_mode & S_IWUSR) == 0) fchmod(file.get(), S_IWUSR);  // The umask may have cleared S_IWUSR.
  return file;
}

}  // namespace

Fd BrokerLock::open_file(const std::string& state_directory) {
  // Prefer /dev/shm: the lock is taken for every syscall, and the home directory may be on a network
  // filesystem. Any user can create this name first, hence the fallback.
  if (Fd file = open_owned_lock_file(format_text("/dev/shm/cordon-{}.guards", geteuid()))) return file;
  create_directories(state_directory, 0700);
  Fd file = open_owned_lock_file(state_directory + "/guards");
  if (!file) fail_errno("create the broker lock file in", state_directory);
  return file;
}

BrokerLock::BrokerLock(const Fd& file, Mode mode) : file_(file.get()) {
  check_syscall(TEMP_FAILURE_RETRY(flock(file_, mode == Mode::exclusive ? LOCK_EX : LOCK_SH)),
                "acquire the broker lock");
}

BrokerLock::~BrokerLock() {
  flock(file_, LOCK_UN);
}

}  // namespace cordon
