#include "proxy/tls/dump_protection.h"

#include <sys/resource.h>

#include "base/error.h"

namespace cordon::tls {

void disable_memory_dumps() {
  const rlimit none{0, 0};
  check_syscall(setrlimit(RLIMIT_CORE, &none), "set RLIMIT_CORE to 0");
}

}  // namespace cordon::tls
