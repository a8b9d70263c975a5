#include "protocol/journal_request.h"

#include "ipc/codec.h"

namespace cordon {

template struct Codec<JournalRequest>;

}  // namespace cordon
