// Leaves the AppArmor profile that cordon's package installs. See packaging/apparmor/cordon.
#pragma once

#include <string>

namespace cordon {

// Makes the calling thread's next exec run unconfined, as if the user's shell had started it. Does nothing
// under any other profile, or none. On failure the new program has fewer rights, never more.
void leave_apparmor_profile_on_exec(
    const std::string& attribute_directory = "/proc/thread-self/attr/apparmor");

}  // namespace cordon
