// The request to cordon-journal, the helper behind `cordon log`, `diff` and `undo`. It is passed in a memory
// file, whose fd is the helper's argument. Sender and receiver run outside the sandbox, and trust each other.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/text.h"

namespace cordon {

inline constexpr const char* kJournalHelper = "cordon-journal";

enum class JournalAction { log, diff, undo, evict };
constexpr JournalAction get_last_enumerator(JournalAction) {
  return JournalAction::evict;
}

enum class UndoConsent {
  prompt,
  dry_run,
  plan_for_approval,  // A dry run whose status is 0 only if there is something to approve.
  given,
};
constexpr UndoConsent get_last_enumerator(UndoConsent) {
  return UndoConsent::given;
}

struct JournalOptions {
  std::optional<uint64_t> id;
  Strings paths;  // Absolute, or relative to the working directory.
  bool is_json = false;
  uint64_t max_entry_count = 20;  // For the log. 0 means all.
  bool includes_later = false;    // --since
  bool is_forced = false;
  UndoConsent consent = UndoConsent::prompt;
  // If not empty, undo changes nothing unless a dry run would still print exactly this.
  std::string approved_plan;
};

struct JournalRequest {
  std::string encoded_settings;
  JournalAction action = JournalAction::log;
  JournalOptions options;
  bool captures_output = false;  // The output and the exit status, in decimal, go to the two fds below.
};
inline constexpr int kJournalOutputFd = 4;
inline constexpr int kJournalStatusFd = 5;

// The exit status of an undo that has changed nothing, for a conflict or for lack of consent.
inline constexpr int kUndoRefusedStatus = 1;
inline constexpr int kNothingToApproveStatus = 2;

}  // namespace cordon
