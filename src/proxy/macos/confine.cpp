#include "proxy/confine.h"

#include <cstdint>

#include "base/error.h"
#include "proxy/macos/profile.h"

// Declared here because <sandbox.h> marks it deprecated. With `flags` 0, `profile` is the profile's source
// text.
extern "C" int sandbox_init(const char* profile, uint64_t flags, char** error);

namespace cordon::proxy {

void confine_process(bool /*may_read_etc*/) {
  char* error = nullptr;
  if (sandbox_init(kProfile, 0, &error) != 0)
    fail("cannot confine the proxy: {}", error != nullptr ? error : "");
}

}  // namespace cordon::proxy
