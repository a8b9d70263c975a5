#include "protocol/provenance_worker.h"

#include "ipc/codec.h"

namespace cordon {

template struct Codec<provenance::WorkerRequest>;
template struct Codec<provenance::WorkerReply>;

}  // namespace cordon
