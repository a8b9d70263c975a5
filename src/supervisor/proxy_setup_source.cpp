#include "supervisor/proxy_setup_source.h"

#include <cstdlib>

#include "ipc/message_file.h"
#include "protocol/proxy_setup.h"
#include "protocol/sandbox_addresses.h"
#include "settings/overrides.h"

namespace cordon {

void ProxySetupSource::watch(Poller& poller, std::function<void()> on_change) {
  if (updates_ == nullptr) return;
  poller.watch_readable(updates_->fd(), [this, notify = std::move(on_change)] {
    const std::optional<Settings> update = updates_->take_update();
    if (!update) return;
    replace_host_lists(updated_settings_.emplace(settings_), *update);
    notify();
  });
}

bool ProxySetupSource::add_assigned_name(std::string name) {
  constexpr size_t kMaxDnsNameLength = 255;
  if (name.size() > kMaxDnsNameLength || assigned_names_.size() == network::kAddressPoolSize) return false;
  assigned_names_.push_back(std::move(name));
  return true;
}

Fd ProxySetupSource::create_setup_file(bool can_prompt) const {
  ProxySetup setup = ProxySetup::from_settings(updated_settings_ ? *updated_settings_ : settings_, getenv);
  setup.can_prompt = can_prompt;
  setup.assigned_names = assigned_names_;
  return encode_to_file(setup);
}

}  // namespace cordon
