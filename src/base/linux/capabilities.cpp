#include "base/linux/capabilities.h"

#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>

#include "base/error.h"

namespace cordon {

void drop_capabilities(uint32_t effective_mask, uint32_t permitted_mask) {
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> sets{
      {{effective_mask, effective_mask | permitted_mask, 0}}};
  check_syscall(syscall(SYS_capset, &header, sets.data()), "drop capabilities");
}

void set_no_new_privileges() {
  check_syscall(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), "set PR_SET_NO_NEW_PRIVS");
}

}  // namespace cordon
