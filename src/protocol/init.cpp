#include "protocol/init.h"

#include "ipc/codec.h"

namespace cordon {

template struct Codec<message::ToInit>;
template struct Codec<message::FromCommandSetup>;
template struct Codec<message::Ready>;
template struct Codec<message::FlushRequest>;
template struct Codec<message::FlushReply>;

}  // namespace cordon
