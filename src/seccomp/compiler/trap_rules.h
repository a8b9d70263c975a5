// The seccomp rules that send a syscall to the broker.
#pragma once

#include "seccomp/compiler/filter_builder.h"

namespace cordon {

void add_trap_rules(FilterBuilder& filter, unsigned variant);

// A Unix datagram socket can send to a host socket without calling connect. Call this last: libseccomp
// rejects the other socketpair rules with EEXIST if they follow these.
void restrict_unix_datagrams(FilterBuilder& filter, unsigned variant);

}  // namespace cordon
