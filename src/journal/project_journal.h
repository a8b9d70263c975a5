// One project's entries, for processes outside the sandbox. Methods throw `Error`.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "journal/categories.h"
#include "settings/settings.h"

namespace cordon::journal {

// The records of one entry file.
struct Entry {
  EntryId id = 0;
  CommandStarted start;
  Strings hosts;
  std::vector<AccessDenied> denials;
  std::optional<ChangesRecorded> changes;
  std::optional<CommandFinished> finish;  // Absent while the command runs, and if cordon was killed.
  bool is_running = false;

  bool has_listed_changes() const { return changes && changes->changed_count > 0; }
  // The latest time at which the command may have changed a file.
  int64_t get_end_time_ns() const;
};

class ProjectJournal {
 public:
  // `directories` must outlive the journal.
  static ProjectJournal create(const BaseDirectories& directories);
  // Returns nullopt if the project has no journal.
  static std::optional<ProjectJournal> open(const BaseDirectories& directories);

  const Fd& directory() const { return directory_; }
  PathClassifier make_classifier() const;

  struct NewEntry {
    EntryId id;
    Fd file;  // For `append_record`. The entry counts as running until this fd is closed.
  };
  NewEntry create_entry(const CommandStarted& start) const;
  Fd open_entry_for_appending(EntryId id) const;

  std::vector<EntryId> list_ids() const;  // In ascending order.
  std::optional<Entry> read_entry(EntryId id) const;

  // Returns nullopt if the entry has no change list, as after an eviction.
  std::optional<Changes> read_changes(EntryId id) const;
  // Returns what a running command has touched so far.
  std::vector<PathTouched> read_open_segment(EntryId id) const;
  // Returns the blob's path relative to `directory`.
  static std::string get_blob_path(EntryId id, const Change& change);
  // Returns whether the blob of `change` is in the store and intact.
  bool has_blob(EntryId id, const Change& change) const;
  // Both return an invalid fd if the file is gone.
  Fd open_blob(EntryId id, const Change& change) const;
  Fd open_contents(EntryId id) const;

 private:
  ProjectJournal(Fd directory, const BaseDirectories& directories)
      : directory_(std::move(directory)), directories_(&directories) {}

  Fd directory_;
  const BaseDirectories* directories_;
};

void append_record(const Fd& entry_file, const EntryRecord& record);

// Opens the blob at `path` for reading, although it may have kept a mode that denies that.
Fd open_blob_file(const Fd& directory, const std::string& path);

}  // namespace cordon::journal
