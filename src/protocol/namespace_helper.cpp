#include "protocol/namespace_helper.h"

#include "ipc/codec.h"

namespace cordon {

template struct Codec<namespace_helper::Result>;
template struct Codec<namespace_helper::Request>;

}  // namespace cordon
