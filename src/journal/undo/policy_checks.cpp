// Predicts the broker's decision on each step of an undo, and chooses the protected paths that it may change.
#include "base/error.h"
#include "base/files.h"
#include "base/paths.h"
#include "base/word_list.h"
#include "git/format/config_keys.h"
#include "git/format/layout.h"
#include "journal/changes.h"
#include "journal/file_states.h"
#include "journal/restorable.h"
#include "journal/undo/reversal.h"
#include "policy/fs/cached_filesystem_view.h"
#include "protocol/undo.h"

namespace cordon::journal {
namespace {

// These name other paths, which were unprotected while the file was gone.
constexpr std::string_view kGitPointerNames = "config config.worktree .git commondir";

class PolicyChecks {
 public:
  explicit PolicyChecks(UndoState& state)
      : state_(state), rules_(state.policy.files), filesystem_(state.policy) {
    for (const auto& [path, reversal] : state.by_original_path) {
      if (!reversal->is_dropped && reversal->creates_file() && is_directory(reversal->change->before))
        filesystem_.on_directory_created(std::string(path));
    }
  }

  void check_removal(const Reversal& reversal) {
    const std::string& path = get_path(*reversal.change);
    const auto reason = find_deny_reason(path, FileChange::remove);
    if (!reason) return;
    if (reversal.keeps_file || !is_restorable(*reason, rules_, path, FileChange::remove, filesystem_))
      return deny(reversal, *reason);
    state_.exemptions.insert(path);
  }

  void check_restoration(Reversal& reversal, const Version& before) {
    const CombinedChange& change = *reversal.change;
    const FileChange kind = !S_ISDIR(before.state.mode) ? get_creation_change(before.state.mode)
                            : reversal.fills_path()     ? FileChange::make_directory
                                                        : FileChange::set_directory_attributes;
    const auto reason = find_deny_reason(before.path, kind);
    if (is_context(change)) {
      reversal.is_dropped |= reason.has_value();
      return;
    }
    // A file that was moved away was writable there. Some rules apply only once undo has restored other
    // files, so an exemption does not depend on `reason`.
    reversal.is_exempt = change.was_protected && !(reversal.keeps_file && change.is_moved) &&
                         is_safe_pointer(reversal, before);
    if (reason && !(reversal.is_exempt && is_restorable(*reason, rules_, before.path, kind, filesystem_)))
      return deny(reversal, *reason);
    if (reversal.is_exempt) state_.exemptions.insert(before.path);
    // No other sandbox can write to this name.
    if (reversal.creates_file() && !S_ISDIR(before.state.mode))
      state_.exemptions.insert(join_path(get_parent_directory(before.path), undo::kIncompleteName));
  }

 private:
  // A check that fails, as below a directory that denies access, is left to the broker.
  std::optional<DenyReason> find_deny_reason(const std::string& path, FileChange change) try {
    return rules_.find_deny_reason(path, change, filesystem_);
  } catch (const Error&) {
    return std::nullopt;
  }

  bool is_safe_pointer(const Reversal& reversal, const Version& before) const {
    const std::string_view name = get_basename(before.path);
    if (S_ISDIR(before.state.mode) || reversal.keeps_file || !has_word(kGitPointerNames, name) ||
        (state_.is_whole && state_.is_latest))
      return true;
    const Fd blob = state_.journal.open_blob(reversal.change->blob_entry, *reversal.change);
    if (!blob || before.state.size > kMaxFileSize) return false;
    if (name == "commondir") return read_all(blob.get(), before.path) == kCommondirContent;
    if (name == ".git") return is_wholly_restored(get_parent_directory(before.path));
    const Fd current = PathInspector().open_file(before.path);
    return !validate_git_config(current ? read_all(current.get(), before.path) : "",
                                read_all(blob.get(), before.path));
  }

  // Returns whether all that `directory` will contain comes from the journal.
  bool is_wholly_restored(std::string_view directory) const {
    const auto found = state_.by_original_path.find(directory);
    return found != state_.by_original_path.end() && !found->second->is_dropped &&
           found->second->creates_file() &&
           std::ranges::none_of(state_.by_original_path, [&](const auto& item) {
             return item.second->keeps_file && is_below(item.first, directory);
           });
  }

  void deny(const Reversal& reversal, const DenyReason& reason) {
    const bool is_pointer =
        reason.kind == DenyReason::Kind::git_config || reason.kind == DenyReason::Kind::gitfile;
    state_.add_conflict(
        reversal,
        is_pointer && reversal.change->was_protected
            ? "it names programs or paths that git uses, so it returns only if every later change is undone "
              "too: use --since, without paths, while no command is changing files"
            : format_text("it is protected: {} ({})", reason.decision.rule, reason.decision.origin),
        Conflict::Kind::skippable);
  }

  UndoState& state_;
  const FileRules& rules_;
  CachedFilesystemView filesystem_;
};

}  // namespace

void check_protected_paths(UndoState& state) {
  PolicyChecks checks(state);
  for (Reversal& reversal : state.reversals) {
    if (reversal.is_dropped) continue;
    const size_t conflict_count = state.conflicts.size();
    if (reversal.change->before) checks.check_restoration(reversal, *reversal.change->before);
    if (reversal.vacates_path() && state.conflicts.size() == conflict_count) checks.check_removal(reversal);
  }
}

}  // namespace cordon::journal
