#include "proxy/tls/dump_protection.h"

#include <sys/prctl.h>
#include <sys/resource.h>

#include "base/error.h"

namespace cordon::tls {

void disable_memory_dumps() {
  const rlimit zero_limit{0, 0};
  check_syscall(setrlimit(RLIMIT_CORE, &zero_limit), "set RLIMIT_CORE to 0");
  check_syscall(prctl(PR_SET_DUMPABLE, 0, 0, 0, 0), "set PR_SET_DUMPABLE to 0");
}

}  // namespace cordon::tls
