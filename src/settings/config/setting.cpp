#include "settings/config/setting.h"

#include "net/host_name.h"

namespace cordon {

// `validate_value` has checked the range.
uint16_t PortSetting::get_port() const {
  return parse_port(text()).value();
}

}  // namespace cordon
