#include "sandbox/preflight_checks.h"

#include "base/error.h"
#include "base/files.h"

namespace cordon {

void check_inherited_fd(int fd, std::string_view name) {
  struct stat status{};
  check_syscall(fstat(fd, &status), "fstat", name);
  // From a directory fd in the host's mount namespace, ".." bypasses every mask mount.
  if (S_ISDIR(status.st_mode)) fail("{} is a directory, which would allow access outside the sandbox", name);
}

void run_preflight_checks(const Policy& policy) {
  const std::string& working_directory = policy.settings.directories.working;
  if (policy.files.find_writable_root(working_directory) == nullptr &&
      !policy.config().files.allows_only_listed_writes()) {
    fail(
        "{} contains all of your files, so it is not made writable; start in a project directory, or add "
        "--allow-write {}",
        working_directory, quote_shell_word(working_directory));
  }
  if (policy.files.read_rules().is_hidden(working_directory)) {
    const AccessDecision decision = policy.files.check_read(working_directory);
    fail("the working directory is hidden: {} ({}); {}", decision.rule, decision.origin, decision.remedy);
  }
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
    check_inherited_fd(fd, "a standard stream");
}

}  // namespace cordon
