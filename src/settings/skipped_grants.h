// Collects invalid entries that could only relax the sandbox. Skipping such an entry is safe, whereas an
// invalid restriction is fatal.
#pragma once

#include <optional>
#include <string>

#include "base/error.h"
#include "base/text.h"

namespace cordon {

class SkippedGrants {
 public:
  // `error` names the file, the line and the cause.
  void add(std::string error);

  // Returns one line for all skipped entries, or nullopt if there are none.
  std::optional<std::string> format_warning() const;

 private:
  Strings errors_;  // Only the first few errors.
  size_t count_ = 0;
};

// Calls `read` and returns true. If `read` throws an `Error`, records it in `skipped` and returns false; if
// `skipped` is null, the `Error` propagates.
template <typename Read>
bool read_or_skip(SkippedGrants* skipped, Read read) {
  try {
    read();
    return true;
  } catch (const Error& error) {
    if (skipped == nullptr) throw;
    skipped->add(error.what());
    return false;
  }
}

}  // namespace cordon
