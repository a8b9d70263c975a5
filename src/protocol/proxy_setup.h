// The subset of the settings that the proxy receives from the supervisor, which it trusts.
#pragma once

#include <functional>

#include "ipc/message.h"
#include "settings/settings.h"

namespace cordon {

struct ProxySetup {
  Settings settings;  // Only the network entries.
  bool can_prompt = false;
  bool may_read_etc = false;  // False if any path in /etc is hidden from the command.
  // The names to which earlier proxies of this sandbox assigned synthetic addresses, in that order. Clients
  // may have cached the addresses.
  Strings assigned_names;

  // See `select_proxy_settings` for `get_variable`.
  static ProxySetup from_settings(const Settings& all_settings,
                                  const std::function<const char*(const char*)>& get_variable);
};

}  // namespace cordon
