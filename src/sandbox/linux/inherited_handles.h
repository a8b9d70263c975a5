// The channels and fds that the sandbox's processes inherit from the supervisor.
#pragma once

#include "base/linux/landlock.h"
#include "protocol/namespace_helper.h"
#include "protocol/shared_flags.h"
#include "protocol/zygote.h"
#include "sandbox/linux/generic_mounts.h"

namespace cordon {

// What init gets from the namespace helper.
struct HelperMounts {
  GenericMounts generic;
  namespace_helper::ChannelToHelper home_tree_channel;  // Closed unless a `HomeTree` will arrive.
};

struct InheritedHandles {
  ChannelToSupervisor supervisor;
  Fd proxy;  // The broker's end of its channel to the proxy.
  StartChannel::Peer start;
  // Each process adds rules for the paths that only it can open; the command enforces the ruleset.
  landlock::Ruleset rules;
  Fd host_root;  // The root of the host's own mounts, for `ScopedHostRoot`. Invalid without namespaces.
  Fd broker_lock;
  SharedFlags& flags;
  HelperMounts mounts;  // Only for init. Empty without namespaces.
};

}  // namespace cordon
