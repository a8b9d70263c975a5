#include "base/dac_read_search.h"

#include <linux/capability.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cstdint>
#include <cstdlib>

namespace cordon {
namespace {

constexpr uint32_t kDacReadSearchBit = 1U << CAP_DAC_READ_SEARCH;

// Returns whether the effective capability set changed.
bool set_dac_read_search(bool is_enabled) {
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> sets{};
  if (syscall(SYS_capget, &header, sets.data()) != 0) return false;
  if ((sets[0].permitted & kDacReadSearchBit) == 0 ||
      ((sets[0].effective & kDacReadSearchBit) != 0) == is_enabled)
    return false;
  sets[0].effective ^= kDacReadSearchBit;
  return syscall(SYS_capset, &header, sets.data()) == 0;
}

}  // namespace

ScopedDacReadSearch::ScopedDacReadSearch() : is_raised_(set_dac_read_search(true)) {}

ScopedDacReadSearch::~ScopedDacReadSearch() {
  // With the capability left raised, the broker would open files for a caller despite their permission bits.
  if (is_raised_ && !set_dac_read_search(false)) abort();
}

}  // namespace cordon
