// Mounts private package caches as overlays on the host's caches, so that the host's downloads stay usable.
// Mounting a writable overlay costs a tenth of a launch, so it is deferred until the broker detects that the
// tool is running. A cache that must be readable earlier gets a cheap read-only mount first.
#pragma once

#include <map>
#include <vector>

#include "base/fd.h"
#include "policy/events.h"
#include "sandbox/linux/init/covered_trees.h"
#include "sandbox/package_caches.h"

namespace cordon {

class CacheOverlays {
 public:
  CacheOverlays(const Policy& policy, const ReadRules& reads, const CoveredTrees& host)
      : policy_(policy), reads_(reads), host_(host) {}

  // If a mount fails, the private cache works without the host's cache, and `make_writable` returns a denial
  // for it.
  void premount_read_only(const CacheLayer& layer);
  std::vector<Denial> make_writable(const CacheLayer& layer);

  // Shows what the host has added to its caches. With `has_view_changed`, also the caches that it has
  // created.
  std::vector<Denial> follow_host(bool has_view_changed);

 private:
  struct Overlay;
  std::vector<Overlay> list_overlays(const CacheLayer& layer) const;
  void mount_read_only(const Overlay& overlay);
  void mount_stored_cache(const Overlay& overlay) const;
  void mount_writable(const Overlay& overlay);
  Fd open_host_cache(const Overlay& overlay) const;

  const Policy& policy_;
  const ReadRules& reads_;
  const CoveredTrees& host_;
  Strings premounted_paths_;
  std::vector<const CacheLayer*> writable_layers_;
  // By mount point, the lock on the slot that this sandbox writes to. Invalid if the overlay has failed.
  std::map<std::string, Fd> locks_;
};

}  // namespace cordon
