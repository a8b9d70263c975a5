// Produces the proxy's `ProxySetup` from the policy's settings, the latest update of the host lists, and the
// state that a restarted proxy needs.
#pragma once

#include <functional>
#include <optional>

#include "base/fd.h"
#include "base/poller.h"
#include "supervisor/host_list_updates.h"

namespace cordon {

class ProxySetupSource {
 public:
  explicit ProxySetupSource(const Settings& settings) : settings_(settings) {}

  void set_update_source(HostListUpdates* updates) { updates_ = updates; }  // `updates` may be null.

  // Registers the source of updates. `on_change` is called after an update has been applied.
  void watch(Poller& poller, std::function<void()> on_change);

  // Returns false if `name` is too long, or if the pool of synthetic addresses is full.
  bool add_assigned_name(std::string name);

  Fd create_setup_file(bool can_prompt) const;

 private:
  const Settings& settings_;
  HostListUpdates* updates_ = nullptr;
  std::optional<Settings> updated_settings_;  // `settings_` with the latest host lists.
  Strings assigned_names_;
};

}  // namespace cordon
