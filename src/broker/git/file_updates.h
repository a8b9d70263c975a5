// Selects whether a validation also secures the files that it has validated.
#pragma once

namespace cordon::broker {

enum class FileUpdates {
  apply,  // Replace each file with a copy of its validated bytes, to which the command has no fd or hard
          // link.
  skip,   // Only predict the decision. The result must not be used to allow a change.
};

}  // namespace cordon::broker
