#include "broker/core/change_journal.h"

#include <algorithm>

#include "base/dac_read_search.h"
#include "base/files.h"
#include "base/paths.h"
#include "journal/file_states.h"
#include "journal/layout.h"

namespace cordon::broker {
namespace {

// An fd outlives the path that it was opened by.
bool is_at_its_path(const ResolvedPath& resolved) {
  if (!resolved.component.empty() && !resolved.is_dot_or_dot_dot()) return true;
  struct stat status{};
  return lstat(resolved.path.c_str(), &status) == 0 ? is_same_file(status, *resolved.get_status())
                                                    : errno == EACCES && resolved.get_status()->st_nlink > 0;
}

Fd open_to_save(const ResolvedPath& resolved) {
  const auto try_open = [&] {
    constexpr int kFlags = O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC;
    return resolved.component.empty() ? Fd(open(get_proc_fd_path(resolved.dir_fd).c_str(), kFlags))
                                      : open_no_symlinks(resolved.dir_fd.get(), resolved.component, kFlags);
  };
  if (Fd file = try_open()) return file;
  const ScopedDacReadSearch read_capability;
  return get_or_throw(to_errno_or(try_open()), "read it");
}

}  // namespace

ChangeJournal::ChangeJournal(const LaunchDescription& launch, AccessChecker& checker,
                             const CurrentCaller& current_caller, DenialQueue& messages, const Fd& host_root,
                             std::function<void()> on_segment_opened)
    : policy_(launch.policy),
      checker_(checker),
      current_caller_(current_caller),
      messages_(messages),
      host_root_(host_root),
      on_segment_opened_(std::move(on_segment_opened)),
      is_enabled_(journal::is_enabled(policy_)),
      is_undo_(launch.undo_exemptions != nullptr),
      classifier_(policy_.settings.directories.project, policy_.host_paths.get_git_directories()) {}

bool ChangeJournal::is_recorded(const std::string& path) const {
  // The temp directory and the caches may be in the project.
  return is_enabled_ && classifier_.is_in_project(path) && can_link_to_project(path);
}

bool ChangeJournal::can_link_to_project(const std::string& path) const {
  const WritableRoot* root = is_enabled_ ? policy_.files.find_host_writable_root(path) : nullptr;
  return root != nullptr &&
         (root->kind == WritableRoot::Kind::workspace || root->kind == WritableRoot::Kind::git);
}

bool ChangeJournal::tracks_hard_links(const std::string& path) {
  return is_recorded(path) && classifier_.classify_path(path) == journal::Category::file;
}

ChangeJournal::Segment& ChangeJournal::get_segment() {
  const CommandId command = current_caller_.get_command();
  const auto [position, is_new] = segments_.try_emplace(command);
  Segment& segment = position->second;
  if (!is_new) return segment;
  try {
    on_segment_opened_();
    umask(077);  // Every handler sets its caller's umask after recording.
    const journal::SegmentWriter& writer = segment.writer.emplace(policy_, host_root_, !is_undo_);
    messages_.add_message(message::SegmentOpened{command, writer.name(), attach_fd(writer.locked_log())});
  } catch (const Error& error) {
    segment.error = error.what();
  }
  return segment;
}

void ChangeJournal::close_segments(const CommandIds& running_commands) {
  messages_.send_queued();  // A message may borrow a writer's fd.
  std::erase_if(segments_, [&](const auto& item) {
    if (std::ranges::contains(running_commands, item.first)) return false;
    if (item.second.writer) messages_.add_message(message::SegmentClosed{item.second.writer->name()});
    return true;
  });
  messages_.send_queued();
}

void ChangeJournal::flush_operations(Segment& segment, bool loses_data) try {
  if (!segment.writer) throw Error(segment.error);
  segment.writer->flush_operations();
} catch (const Error& error) {
  if ((is_undo_ || loses_data || segment.writer) && !std::exchange(segment.has_reported_error, true))
    messages_.add_notice(format_text("not all of this command's changes can be undone: {}", error.what()));
  if (is_undo_) throw;
}

// `status` is null if nothing is at the path.
ChangeJournal::Node& ChangeJournal::touch_path(Segment& segment, const ResolvedPath& resolved,
                                               const struct stat* status) {
  Node& node = segment.paths.get_node(resolved.path);
  if (node.index) return node;
  node.index = 0;
  // Undo may have the host put a file under a temporary name.
  node.is_new = status == nullptr || (is_undo_ && resolved.component.starts_with(kTempFilePrefix));
  // Moving a file does not change how much it matters.
  const std::string origin = node.is_new ? resolved.path : segment.paths.find_origin(resolved.path);
  journal::PathTouched touch{.path = resolved.path,
                             .time_ns = journal::get_time_ns(),
                             .category = classifier_.classify_path(origin)};
  if (status != nullptr && !node.is_new) {
    touch.state = journal::make_file_state(*status, resolved.dir_fd.get(), resolved.component);
    touch.was_protected =
        origin == resolved.path && checker_.is_protected(origin, get_creation_change(status->st_mode));
  }
  if (touch.state && !S_ISDIR(touch.state->mode)) {
    // All hard links to a file share its first state and its blob, unless one is protected.
    const std::pair file_id(status->st_dev, status->st_ino);
    const auto linked =
        touch.was_protected ? segment.hard_linked_files.end() : segment.hard_linked_files.find(file_id);
    if (linked == segment.hard_linked_files.end()) {
      segment.files.push_back({*touch.state, touch.category, !S_ISREG(touch.state->mode)});
      touch.blob = segment.files.size();
      if (status->st_nlink > 1) segment.hard_linked_files.emplace(file_id, touch.blob);
    } else {
      touch.blob = linked->second;
      touch.state = segment.files[touch.blob - 1].state;
      touch.category = segment.files[touch.blob - 1].category;
    }
    node.index = touch.blob;
  }
  const bool was_protected = touch.was_protected;
  if (segment.writer) segment.writer->queue_operation(std::move(touch));
  // Later the file may be where another command can write to it.
  if (was_protected) save_copy(segment, node, resolved);
  return node;
}

// Records the mtime that the directory has before its entries change.
void ChangeJournal::touch_parent(Segment& segment, const ResolvedPath& resolved) {
  const std::string_view directory = get_parent_directory(resolved.path);
  if (segment.paths.get_node(directory).index || !classifier_.is_in_project(directory)) return;
  const ResolvedPath parent{.path = std::string(directory)};
  struct stat status{};
  const bool has_parent_fd = resolved.dir_fd && !resolved.component.empty() && !resolved.is_dot_or_dot_dot();
  if ((has_parent_fd ? fstat(resolved.dir_fd.get(), &status) : lstat(parent.path.c_str(), &status)) == 0 &&
      status.st_nlink > 0)
    touch_path(segment, parent, &status);
}

ChangeJournal::SavedFile* ChangeJournal::find_unsaved_file(Segment& segment, const Node& node) {
  const size_t blob = node.index.value_or(0);
  return blob == 0 || segment.files[blob - 1].has_blob ? nullptr : &segment.files[blob - 1];
}

void ChangeJournal::record_save_error(Segment& segment, const Node& node, const Error& error) {
  if (is_undo_) {
    messages_.add_notice(format_text("cannot save a file that undo would replace: {}", error.what()));
    throw error;
  }
  segment.writer->queue_operation(
      journal::ContentReplaced{static_cast<journal::BlobId>(*node.index), error.what()});
}

void ChangeJournal::save_copy(Segment& segment, const Node& node, const ResolvedPath& resolved) {
  SavedFile* file = find_unsaved_file(segment, node);
  if (file == nullptr || !segment.writer) return;
  const auto blob = static_cast<journal::BlobId>(*node.index);
  try {
    umask(077);
    segment.writer->save_copy(open_to_save(resolved), blob, file->category);
    segment.writer->queue_operation(journal::ContentReplaced{blob});
  } catch (const Error& error) {
    record_save_error(segment, node, error);
  }
  file->has_blob = true;
}

void ChangeJournal::record_creation(const ResolvedPath& resolved) {
  if (resolved.cached_status) return record_write(resolved);
  if (!is_recorded(resolved.path)) return;
  Segment& segment = get_segment();
  touch_parent(segment, resolved);
  const Node& node = touch_path(segment, resolved, nullptr);
  // Another program has removed the file, so its inode can no longer be saved.
  if (SavedFile* file = find_unsaved_file(segment, node)) file->has_blob = true;
  flush_operations(segment, false);
}

void ChangeJournal::record_attribute_change(const ResolvedPath& resolved) {
  if (!is_recorded(resolved.path) || !resolved.get_status() || !is_at_its_path(resolved)) return;
  Segment& segment = get_segment();
  touch_path(segment, resolved, &*resolved.get_status());
  flush_operations(segment, false);
}

void ChangeJournal::record_write(const ResolvedPath& resolved) {
  if (!is_recorded(resolved.path)) return;
  if (has_errno(resolved.get_status(), ENOENT)) return record_creation(resolved);
  if (!resolved.get_status() || !is_at_its_path(resolved)) return;
  Segment& segment = get_segment();
  touch_parent(segment, resolved);
  const Node& node = touch_path(segment, resolved, &*resolved.get_status());
  save_copy(segment, node, resolved);
  flush_operations(segment, !node.is_new);
}

// Calls `change`, which unlinks `resolved` if it succeeds, and saves the file.
ErrnoOr<void> ChangeJournal::unlink_saved(Segment& segment, const ResolvedPath& resolved,
                                          const Change& change) {
  const struct stat status = *resolved.get_status();
  touch_parent(segment, resolved);
  const Node& node = touch_path(segment, resolved, &status);
  const auto blob = static_cast<journal::BlobId>(*node.index);
  SavedFile* file = segment.writer ? find_unsaved_file(segment, node) : nullptr;
  bool is_linked = false;
  // Package managers and compilers link most of their files, and replace them instead of writing to them.
  if (file != nullptr && (status.st_nlink == 1 || file->category == journal::Category::regenerable)) {
    flush_operations(segment, true);
    try {
      is_linked = segment.writer->try_link(resolved.path, status, blob, file->category);
    } catch (const Error& error) {
      record_save_error(segment, node, error);
      file->has_blob = true;
    }
  }
  if (!is_linked) {
    save_copy(segment, node, resolved);
    flush_operations(segment, !node.is_new);
  }
  const ErrnoOr<void> result = change();
  if (result && status.st_nlink == 1) segment.hard_linked_files.erase({status.st_dev, status.st_ino});
  if (file == nullptr || !is_linked) return result;
  if (!result) {
    segment.writer->cancel_link(blob, file->category);
    return result;
  }
  file->has_blob = true;
  try {
    umask(077);
    // Another program may be appending to the file.
    if (segment.writer->complete_link(status, blob, file->category) ||
        std::cmp_not_equal(status.st_size, file->state.size))
      segment.writer->queue_operation(journal::ContentReplaced{blob});
  } catch (const Error& error) {
    record_save_error(segment, node, error);
  }
  flush_operations(segment, true);
  return result;
}

ErrnoOr<void> ChangeJournal::remove_entry(const ResolvedPath& resolved, const Change& change) {
  if (!is_recorded(resolved.path) || resolved.is_dot_or_dot_dot() || !resolved.get_status()) return change();
  return unlink_saved(get_segment(), resolved, change);
}

// For a rename into or out of the project. Records a write to `path`, and to each path below it that exists
// below `source_path`.
void ChangeJournal::record_tree(const std::string& path, const std::string& source_path) {
  Strings relative_paths{""};
  while (!relative_paths.empty()) {
    const std::string relative_path = std::move(relative_paths.back());
    relative_paths.pop_back();
    const ResolvedPath resolved = resolve_canonical_path(path + relative_path);
    resolved.get_status() ? record_write(resolved) : record_creation(resolved);
    const Fd directory = open_no_symlinks(AT_FDCWD, source_path + relative_path, O_RDONLY | O_DIRECTORY);
    if (!directory) continue;
    for (const DirectoryEntry& entry : list_directory(".", directory.get()))
      relative_paths.push_back(format_text("{}/{}", relative_path, entry.name));
  }
}

ErrnoOr<void> ChangeJournal::rename_entry(const ResolvedPath& from, const ResolvedPath& to, bool is_exchange,
                                          const Change& change) {
  const bool has_source = is_recorded(from.path);
  const bool has_target = is_recorded(to.path);
  const bool replaces_file = (has_source || has_target) && to.get_status();
  // rename(2) does nothing if both paths are links to one file.
  if ((!has_source && !has_target) || (replaces_file && is_same_file(*from.get_status(), *to.get_status())))
    return change();
  if (has_source != has_target) {
    const std::string& inner_path = has_source ? from.path : to.path;
    record_tree(inner_path, inner_path);
    if (has_target || is_exchange) record_tree(inner_path, has_source ? to.path : from.path);
    return change();
  }

  Segment& segment = get_segment();
  touch_parent(segment, from);
  touch_parent(segment, to);
  const Node& source = touch_path(segment, from, &*from.get_status());
  if (is_exchange) touch_path(segment, to, &*to.get_status());
  // Programs save a file by renaming a new one over it, which is a write to the target.
  const bool is_write =
      !is_exchange && source.is_new && source.children.empty() && !S_ISDIR(from.get_status()->st_mode);
  if (is_write && !replaces_file) touch_path(segment, to, nullptr);
  const Change logged_change = [&] {
    if (segment.writer && !is_write) {
      segment.writer->queue_operation(
          journal::PathRenamed{from.path, to.path, from.get_status()->st_ino, is_exchange});
    }
    flush_operations(segment, !source.is_new);
    const ErrnoOr<void> result = change();
    if (is_write) return result;
    if (result) {
      segment.paths.rename(from.path, to.path, is_exchange);
    } else if (segment.writer) {
      segment.writer->queue_operation(journal::RenameFailed{});
      flush_operations(segment, false);
    }
    return result;
  };
  return replaces_file && !is_exchange ? unlink_saved(segment, to, logged_change) : logged_change();
}

}  // namespace cordon::broker
