// A source of updated host lists for a running command.
#pragma once

#include <optional>

#include "settings/settings.h"

namespace cordon {

class HostListUpdates {
 public:
  virtual ~HostListUpdates() = default;

  // Readable when `take_update` would not block, or -1 if no more updates will arrive.
  virtual int fd() const = 0;

  // Only the allowed and denied domains of the result are used. A thrown `Error` terminates the command.
  virtual std::optional<Settings> take_update() = 0;
};

}  // namespace cordon
