#include "ipc/channel.h"

#include <poll.h>

namespace cordon {

bool Channel::is_ready() const {
  pollfd watched{fd(), POLLIN, 0};
  return poll(&watched, 1, 0) > 0;
}

}  // namespace cordon
