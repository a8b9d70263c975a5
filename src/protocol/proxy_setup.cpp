#include "protocol/proxy_setup.h"

#include <algorithm>

#include "base/paths.h"
#include "ipc/codec.h"
#include "settings/config/config.h"
#include "settings/overrides.h"

namespace cordon {
namespace {

bool overlaps_etc(const PathSetting& deny) {
  return is_within(deny.path().real_path, "/etc") || is_within("/etc", deny.path().real_path);
}

}  // namespace

ProxySetup ProxySetup::from_settings(const Settings& all_settings,
                                     const std::function<const char*(const char*)>& get_variable) {
  return {.settings = select_proxy_settings(all_settings, get_variable),
          .may_read_etc = std::ranges::none_of(Config(all_settings).files.list_read_denies(), overlaps_etc)};
}

template struct Codec<ProxySetup>;

}  // namespace cordon
