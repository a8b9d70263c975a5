#include "base/dac_read_search.h"

namespace cordon {

// macOS has no capabilities.
ScopedDacReadSearch::ScopedDacReadSearch() : is_raised_(false) {}

ScopedDacReadSearch::~ScopedDacReadSearch() {  // NOLINT(modernize-use-equals-default)
  static_cast<void>(is_raised_);
}

}  // namespace cordon
