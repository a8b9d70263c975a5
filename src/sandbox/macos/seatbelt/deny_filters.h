// One deny filter for each of three kinds of filesystem change.
#pragma once

#include "sandbox/macos/seatbelt/filter.h"

namespace cordon::seatbelt {

struct DenyFilters {
  Filter modification;  // Of a file's content, or of any path's attributes.
  Filter creation;      // Includes being the destination of a rename.
  Filter removal;       // Includes being the source of a rename.
};

}  // namespace cordon::seatbelt
