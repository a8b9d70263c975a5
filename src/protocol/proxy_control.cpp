#include "protocol/proxy_control.h"

#include "ipc/codec.h"

namespace cordon {

template struct Codec<proxy_control::ToProxy>;
template struct Codec<proxy_control::ToSupervisor>;

}  // namespace cordon
