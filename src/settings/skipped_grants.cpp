#include "settings/skipped_grants.h"

#include <algorithm>

#include "base/format.h"

namespace cordon {

void SkippedGrants::add(std::string error) {
  constexpr size_t kMaxListed = 10;
  // A file can be read twice, for example when it is also passed with --settings.
  if (std::ranges::contains(errors_, error)) return;
  ++count_;
  if (errors_.size() < kMaxListed) errors_.push_back(std::move(error));
}

std::optional<std::string> SkippedGrants::format_warning() const {
  if (count_ == 0) return std::nullopt;
  const size_t unlisted_count = count_ - errors_.size();
  return format_text("ignoring {} invalid grant{}: {}{}", count_, count_ == 1 ? "" : "s",
                     join(errors_, " | "),
                     unlisted_count == 0 ? "" : format_text(" | and {} more", unlisted_count));
}

}  // namespace cordon
