#include "supervisor/command_log.h"

namespace cordon {

// Without a broker, nothing sees a change before it happens.
bool CommandLog::is_supported() {
  return false;
}

std::unique_ptr<CommandLog> CommandLog::create(const Policy& /*policy*/) {
  return std::make_unique<CommandLog>();
}

}  // namespace cordon
