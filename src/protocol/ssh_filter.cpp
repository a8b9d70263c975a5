#include "protocol/ssh_filter.h"

#include "ipc/codec.h"

namespace cordon {

template struct Codec<ssh::ToFilter>;
template struct Codec<ssh::ToSupervisor>;

}  // namespace cordon
