#include "protocol/undo.h"

#include "ipc/codec.h"

namespace cordon {

template struct Codec<undo::Step>;
template struct Codec<undo::StepResult>;

}  // namespace cordon
