// The channel to the namespace helper. Its other end is the supervisor's, and then init's. The helper's work
// ends before any sandboxed code runs, so each side trusts the other fully.
#pragma once

#include "ipc/typed_channel.h"
#include "protocol/sandbox.h"

namespace cordon::namespace_helper {

// The helper's first message, unless it fails.
struct NamespacesCreated {
  std::vector<AttachedFd> namespaces;     // The user namespace first.
  std::vector<AttachedFd> proxy_sockets;  // In the order of `set_up_network`.

  // The fields of `GenericMounts`.
  std::optional<AttachedFd> dev;
  std::vector<std::pair<std::string, AttachedFd>> temp_overlays;
  std::optional<message::Failure> mount_failure;
};

// From the supervisor: asks for a clone of `store` with the host's `entries` mounted read-only in it.
struct HomeTreeRequest {
  std::string home;
  std::string store;
  std::vector<std::pair<std::string, mode_t>> entries;  // Each path with its S_IFMT bits.
};

struct MountedEntry {
  std::string path;
  dev_t device;
  ino_t inode;
};

// For init, which mounts whatever is missing.
struct HomeTree {
  std::optional<AttachedFd> tree;
  std::vector<MountedEntry> entries;
};

using Request = std::variant<HomeTreeRequest>;
using Result = std::variant<NamespacesCreated, HomeTree, message::Failure>;
using ChannelToHelper = TypedChannel<Request, Result>;

}  // namespace cordon::namespace_helper
