#include "journal/undo/steps.h"

#include <sys/stat.h>

#include <ranges>

#include "base/paths.h"
#include "journal/changes.h"
#include "policy/fs/private_paths.h"

namespace cordon::journal {
namespace {

using undo::Action;

bool is_unsearchable(const Reversal& reversal) {
  return reversal.current && S_ISDIR(reversal.current->mode) && (reversal.current->mode & S_IXUSR) == 0;
}

// Equal for paths that were hard links to each other. The number alone may have been reused.
using InodeId = std::tuple<uint64_t, int64_t, uint64_t, uint32_t>;
InodeId get_inode_id(const FileState& state) {
  return {state.inode, state.mtime_ns, state.size, state.mode};
}

class StepBuilder {
 public:
  explicit StepBuilder(const UndoState& state) : state_(state) {
    for (const Reversal& reversal : state.reversals) {
      if (reversal.is_dropped) continue;
      if (reversal.current) by_current_path_.emplace(get_path(*reversal.change), &reversal);
      if (reversal.change->before) by_original_path_.emplace(reversal.change->before->path, &reversal);
    }
    for (const std::string& directory : state.missing_directories)
      by_original_path_.emplace(directory, nullptr);
  }

  // A path sorts after its ancestors.
  std::vector<PlannedStep> build() {
    for (const auto& [path, reversal] : by_current_path_) {
      if (reversal->current && is_unsearchable(*reversal))
        add_step({Action::set_attributes, path, "", reversal->current->mode | S_IRWXU});
    }
    for (const auto& [path, reversal] : by_current_path_ | std::views::reverse) {
      if (reversal->vacates_path()) vacate_path(path, *reversal);
    }
    // The broker validates a new repository's contents, so protected files come after all others.
    for (const Phase phase : {Phase::directories_and_moves, Phase::files, Phase::protected_files}) {
      for (const auto& [path, reversal] : by_original_path_) {
        if (get_phase(reversal) == phase) fill_path(path, reversal);
      }
    }
    for (const auto& [path, reversal] : by_original_path_ | std::views::reverse) {
      if (reversal != nullptr) restore_attributes(*reversal, reversal->change->before.value());
    }
    return std::move(steps_);
  }

 private:
  enum class Phase { directories_and_moves, files, protected_files };

  static Phase get_phase(const Reversal* reversal) {
    // As git does, a worktree gets its `commondir` before its HEAD.
    if (reversal == nullptr || reversal->keeps_file || is_directory(reversal->change->before) ||
        get_path(*reversal->change).ends_with("/commondir"))
      return Phase::directories_and_moves;
    return reversal->is_exempt ? Phase::protected_files : Phase::files;
  }

  PlannedStep& add_step(undo::Step step) { return steps_.emplace_back(std::move(step)); }

  // Moves may form cycles, so each file first moves to a directory that stays in place.
  void vacate_path(const std::string& path, const Reversal& reversal) {
    const CombinedChange& change = *reversal.change;
    if (reversal.keeps_file) {
      std::string_view outermost = path;
      for (std::string_view ancestor = path; ancestor != "/"; ancestor = get_parent_directory(ancestor)) {
        if (state_.vacated_paths.contains(ancestor)) outermost = ancestor;
      }
      std::string& temporary_path = temporary_paths_[&reversal];
      temporary_path =
          format_text("{}/.{}-{}", get_parent_directory(outermost), temporary_name_, temporary_paths_.size());
      add_step({Action::rename, temporary_path, path});
    } else if (S_ISDIR(reversal.current.value().mode)) {
      add_step({Action::remove_directory, path});
    } else if (!change.before || change.is_moved || is_directory(change.before)) {
      add_step({Action::remove_file, path});
    }
  }

  void fill_path(const std::string& path, const Reversal* reversal) {
    if (reversal == nullptr) {
      add_step({Action::create_directory, path});
      return;
    }
    const CombinedChange& change = *reversal->change;
    const FileState& state = change.before.value().state;
    if (reversal->has_occupant && (reversal->keeps_file || S_ISDIR(state.mode)))
      add_step({Action::remove_file, path});
    if (reversal->keeps_file) {
      if (change.is_moved) add_step({Action::rename, path, temporary_paths_.at(reversal)});
      if (!S_ISDIR(state.mode) && reversal->is_as_left && !change.was_protected)
        link_sources_.emplace(get_inode_id(state), path);
    } else if (S_ISDIR(state.mode)) {
      add_step({Action::create_directory, path, "", S_IRWXU});
    } else if (!reversal->is_exempt && !link_sources_.emplace(get_inode_id(state), path).second) {
      add_step({Action::create_hard_link, path, link_sources_.at(get_inode_id(state))});
    } else if (!S_ISREG(state.mode)) {
      add_step({S_ISLNK(state.mode) ? Action::create_symlink : Action::create_node, path, state.detail,
                state.mode, state.mtime_ns})
          .is_exempt = reversal->is_exempt;
    } else {
      steps_.push_back(
          {{Action::write_file, path, "", state.mode, state.mtime_ns}, &change, reversal->is_exempt});
    }
  }

  void restore_attributes(const Reversal& reversal, const Version& before) {
    const CombinedChange& change = *reversal.change;
    const bool is_for_directory = S_ISDIR(before.state.mode);
    if (!reversal.keeps_file) {
      if (is_for_directory)
        add_step({Action::set_attributes, before.path, "", before.state.mode, before.state.mtime_ns});
      return;
    }
    const FileState& after = change.after.value().state;
    const FileState& current = reversal.current.value();
    undo::Step step{Action::set_attributes, before.path};
    if (before.state.mode != after.mode || is_unsearchable(reversal))
      step.mode = before.state.mode != after.mode ? before.state.mode : current.mode;
    // Programs take a directory's mtime as a version of its list of entries.
    if (current.mtime_ns == after.mtime_ns &&
        (is_for_directory
             ? state_.is_whole && change.can_restore_mtime && change.category != Category::git_object
             : before.state.mtime_ns != after.mtime_ns))
      step.mtime_ns = before.state.mtime_ns;
    if (step.mode || step.mtime_ns) add_step(std::move(step));
  }

  const UndoState& state_;
  std::map<std::string, const Reversal*> by_current_path_;
  std::map<std::string, const Reversal*> by_original_path_;  // Null for a missing directory.
  std::string temporary_name_ = generate_sandbox_temp_name();
  std::map<const Reversal*, std::string> temporary_paths_;
  std::map<InodeId, std::string> link_sources_;
  std::vector<PlannedStep> steps_;
};

}  // namespace

std::vector<PlannedStep> build_steps(const UndoState& state) {
  return StepBuilder(state).build();
}

}  // namespace cordon::journal
