#include "sandbox/linux/privileges.h"

#include <linux/securebits.h>
#include <sys/prctl.h>

#include "base/error.h"

namespace cordon {

void make_non_dumpable() {
  check_syscall(prctl(PR_SET_DUMPABLE, 0), "clear PR_SET_DUMPABLE");
}

void drop_privileges(uint32_t effective_mask, uint32_t permitted_mask) {
  check_syscall(prctl(PR_SET_SECUREBITS, SECBIT_NOROOT | SECBIT_NOROOT_LOCKED), "set SECBIT_NOROOT");
  drop_capabilities(effective_mask, permitted_mask);
  set_no_new_privileges();
}

void drop_host_privileges() {
  drop_capabilities();
  set_no_new_privileges();
}

}  // namespace cordon
