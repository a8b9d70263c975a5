#include <sys/resource.h>
#include <unistd.h>

#include "base/error.h"
#include "cli/subcommands.h"
#include "sandbox/cache_expiry.h"

namespace cordon {

int execute_expire_caches(const CommandLine& command_line) {
  // Ends an expiry that blocks on a network filesystem. The next one continues its work.
  constexpr unsigned kTimeoutSeconds = 600;
  constexpr int kLowestPriority = 19;
  const Strings& words = command_line.words;
  if (words.size() != 3 || !words[1].starts_with('/') || !words[2].starts_with('/'))
    fail("caches expire by themselves; `cordon {}` is internal", words[0]);
  if (check_syscall(fork(), "start the cache expiry") != 0) return 0;
  alarm(kTimeoutSeconds);
  setpriority(PRIO_PROCESS, 0, kLowestPriority);
  expire_caches(words[1], words[2]);
  return 0;
}

}  // namespace cordon
