#include "protocol/zygote.h"

#include "ipc/codec.h"

namespace cordon {

template struct Codec<message::ToMonitor>;
template struct Codec<message::ToZygote>;
template struct Codec<message::SignalRequest>;
template struct Codec<message::FromSubreaper>;

std::string Program::encode() const {
  return Codec<Program>::encode(*this).bytes;
}

Program Program::decode(std::string_view bytes) {
  return Codec<Program>::decode(bytes);
}

}  // namespace cordon
