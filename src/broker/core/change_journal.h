// Records in the journal what each command changes in the project, before the change happens. Only the first
// change to a path is recorded, and nothing is saved of a file that the command has created.
//
// A failure to record is reported and does not stop the command. During an undo it throws `Error` instead.
#pragma once

#include <functional>
#include <map>

#include "broker/core/access_checker.h"
#include "broker/core/denial_queue.h"
#include "broker/core/launch_description.h"
#include "journal/categories.h"
#include "journal/path_tree.h"
#include "journal/segment_writer.h"

namespace cordon::broker {

class ChangeJournal {
 public:
  using Change = std::function<ErrnoOr<void>()>;

  // `on_segment_opened` must arrange for `close_segments` to be called when a session's command ends.
  ChangeJournal(const LaunchDescription& launch, AccessChecker& checker, const CurrentCaller& current_caller,
                DenialQueue& messages, const Fd& host_root, std::function<void()> on_segment_opened);

  // Call each of these after all checks, before the change.
  void record_creation(const ResolvedPath& resolved);
  void record_attribute_change(const ResolvedPath& resolved);
  // The file may be missing. Saves a copy of it, so it also serves for any removal or replacement.
  void record_write(const ResolvedPath& resolved);
  void record_write(const std::string& path) { record_write(resolve_canonical_path(path)); }

  // These call `change`, which performs the syscall.
  ErrnoOr<void> remove_entry(const ResolvedPath& resolved, const Change& change);
  ErrnoOr<void> rename_entry(const ResolvedPath& from, const ResolvedPath& to, bool is_exchange,
                             const Change& change);

  // Returns whether a file at `path` may have a hard link that the journal covers.
  bool can_link_to_project(const std::string& path) const;
  // Returns whether a change to the attributes of `path` is worth a search for its other hard links.
  bool tracks_hard_links(const std::string& path);

  // Ends the segments of all commands except `running_commands`.
  void close_segments(const CommandIds& running_commands);

 private:
  struct SavedFile {
    journal::FileState state;
    journal::Category category;
    bool has_blob = false;  // Also if the attempt has failed, or the file has no content.
  };
  struct Segment {
    std::optional<journal::SegmentWriter> writer;
    std::string error;  // Why there is no writer.
    bool has_reported_error = false;
    journal::PathTree paths;       // A node's index is its blob id. It is 0 for a directory and a new file.
    std::vector<SavedFile> files;  // In the order of their blob ids.
    std::map<std::pair<dev_t, ino_t>, journal::BlobId> hard_linked_files;
  };
  using Node = journal::PathTree::Node;

  bool is_recorded(const std::string& path) const;
  Segment& get_segment();
  Node& touch_path(Segment& segment, const ResolvedPath& resolved, const struct stat* status);
  void touch_parent(Segment& segment, const ResolvedPath& resolved);
  static SavedFile* find_unsaved_file(Segment& segment, const Node& node);
  void save_copy(Segment& segment, const Node& node, const ResolvedPath& resolved);
  void record_save_error(Segment& segment, const Node& node, const Error& error);
  ErrnoOr<void> unlink_saved(Segment& segment, const ResolvedPath& resolved, const Change& change);
  void record_tree(const std::string& path, const std::string& source_path);
  void flush_operations(Segment& segment, bool loses_data);

  const Policy& policy_;
  AccessChecker& checker_;
  const CurrentCaller& current_caller_;
  DenialQueue& messages_;
  const Fd& host_root_;
  std::function<void()> on_segment_opened_;
  bool is_enabled_;
  bool is_undo_;
  journal::PathClassifier classifier_;
  std::map<CommandId, Segment> segments_;
};

}  // namespace cordon::broker
