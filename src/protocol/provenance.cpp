#include "protocol/provenance.h"

#include "ipc/codec.h"

namespace cordon {

template struct Codec<provenance::BrokerRequest>;
template struct Codec<provenance::BrokerReply>;
template struct Codec<provenance::SupervisorRequest>;
template struct Codec<provenance::SupervisorReply>;

}  // namespace cordon
