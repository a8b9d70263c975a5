// Selects the entries that an undo reverts, and combines their changes into one list.
#pragma once

#include <vector>

#include "journal/project_journal.h"

namespace cordon::journal {

// What became of one file over several entries.
struct CombinedChange : Change {
  EntryId blob_entry = 0;
  EntryId contents_entry = 0;

  bool can_restore_mtime = true;  // False for a directory whose entries others have changed too.
  std::string conflict;           // Not empty if something else changed the file before the last entry ended.
};

struct History {
  std::vector<CombinedChange> changes;
  // No other command can have changed the project since the first of the entries.
  bool is_latest = true;
  std::vector<EntryId>
      running_ids;  // With --since, later commands whose changes stay because they still run.
};

// Returns every entry of `journal`, in ascending order, after recovering those of killed commands.
std::vector<Entry> read_entries(const ProjectJournal& journal);

// Returns the entry `id`, or else the last command that changed anything. Throws if there is none.
const Entry& find_entry(const std::vector<Entry>& entries, std::optional<EntryId> id);

// Returns whether `entry` is an undo that did not reach its end.
bool is_incomplete_undo(const Entry& entry);

// Returns the changes of `entry`. Throws if it is still running, or if they have expired.
Changes read_entry_changes(const ProjectJournal& journal, const Entry& entry);

// Includes the incomplete attempts at the same undo, so that another attempt starts from where they stopped.
History combine_entries(const ProjectJournal& journal, const std::vector<Entry>& entries,
                        const UndoTarget& target);

}  // namespace cordon::journal
