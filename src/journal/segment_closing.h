// Turns an open segment into its entry's change list. Each step can be repeated after a crash.
#pragma once

#include "journal/project_journal.h"

namespace cordon::journal {

struct ClosedSegment {
  Changes changes;
  uint64_t stored_bytes = 0;
  uint64_t unsaved_count = 0;
  std::string unsaved_path;  // The first of them.
  std::string save_error;
};

// Gives the segment `name` to the entry `id`, to which a recovery then attributes it.
void assign_segment(const ProjectJournal& journal, const std::string& name, EntryId id);

// `log` is the segment's locked operation log, to which nothing is written any more. `is_late` means that
// its writers may have stopped long ago, as background processes do.
ClosedSegment close_segment(const ProjectJournal& journal, EntryId id, const Fd& log, bool is_late = false);

// Returns when the broker last wrote to `log`.
int64_t read_last_activity(const Fd& log);

// Closes the segments of commands whose supervisor was killed. Returns the number of bytes that they hold.
uint64_t recover_segments(const ProjectJournal& journal);

}  // namespace cordon::journal
