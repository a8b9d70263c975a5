// The seccomp denials that replace namespaces. With the trapped syscalls, they cover every syscall that
// reaches outside the sandbox when it has none.
#pragma once

#include "seccomp/compiler/filter_builder.h"

namespace cordon {

void deny_without_namespaces(FilterBuilder& filter, unsigned variant);

}  // namespace cordon
