// `cordon undo`: shows the plan, obtains consent, and performs it.
#include <algorithm>
#include <ranges>

#include "base/error.h"
#include "base/files.h"
#include "base/paths.h"
#include "base/quantity.h"
#include "cli/journal/actions.h"
#include "cli/journal/change_groups.h"
#include "cli/journal/undo_driver.h"
#include "cli/subcommands.h"
#include "journal/changes.h"
#include "journal/eviction.h"
#include "journal/layout.h"
#include "journal/lost_content.h"
#include "policy/build_policy.h"
#include "prompt/confirmation.h"

namespace cordon::journal {
namespace {

constexpr size_t kMaxPlanLines = 60;
constexpr size_t kMaxListedFileCount = 10;
constexpr size_t kMaxTitleLength = 200;

// A plan with all that it points into.
class PreparedUndo {
 public:
  PreparedUndo(const ProjectJournal& journal, const Policy& policy, const UndoTarget& target, bool is_forced,
               std::string display_directory)
      : policy_(policy),
        target_(target),
        display_directory_(std::move(display_directory)),
        entries_(read_entries(journal)),
        history_(combine_entries(journal, entries_, target)),
        plan_(plan_undo(journal, policy, history_, target.paths, is_forced)) {}
  PreparedUndo(const PreparedUndo&) = delete;

  const UndoPlan& plan() const { return plan_; }

  // Returns the plan, or the conflicts that prevent it, as escaped lines.
  std::string format_plan() const {
    const CommandStarted& start = find_entry(entries_, target_.id).start;
    const std::string command = start.is_background ? "(background processes)" : start.command;
    const size_t length = std::min({command.size(), command.find('\n'), kMaxTitleLength});
    const std::string title =
        format_text("command {}{}: {}{}", target_.id, target_.includes_later ? " and all later ones" : "",
                    command.substr(0, length), length < command.size() ? " ..." : "");
    Strings lines{(!plan_.can_run        ? "Cannot undo "
                   : plan_.steps.empty() ? "Nothing is left to undo of "
                                         : "Undo ") +
                  title};
    if (plan_.can_run) append_reversals(lines);
    append_limited(lines, format_conflicts());
    for (const EntryId id : history_.running_ids)
      lines.push_back(format_text("Command {} is still running, so its changes stay.", id));
    if (plan_.can_run && plan_.omits_regenerable)
      lines.emplace_back(
          "Regenerable files have left the journal, and stay as they are; install or build them again.");
    if (!plan_.can_run) {
      const bool can_force = !std::ranges::contains(plan_.conflicts, Conflict::Kind::fatal, &Conflict::kind);
      lines.push_back(format_text("Nothing was changed. Name the paths to revert after `--`{}.",
                                  can_force ? ", or add --force, which saves what it replaces" : ""));
    }
    std::string text;
    for (const std::string& line : lines) text += escape_unprintable(line) + "\n";
    return text;
  }

 private:
  static void append_limited(Strings& lines, const Strings& items) {
    lines.append_range(items | std::views::take(kMaxPlanLines));
    if (items.size() > kMaxPlanLines)
      lines.push_back(format_text("  and {} more", items.size() - kMaxPlanLines));
  }

  std::string format_version(const Version& version) const {
    return get_display_path(version.path, display_directory_) + (S_ISDIR(version.state.mode) ? "/" : "");
  }

  std::string format_reversal(const ChangeGroup& group) const {
    const Change& change = *group.changes.front();
    if (!group.directory.empty()) {
      const auto lacks = [&](std::optional<Version> Change::* version) {
        return std::ranges::none_of(group.changes,
                                    [&](const Change* member) { return (member->*version).has_value(); });
      };
      return format_text("  {:8} {}/ ({})",
                         lacks(&Change::before)  ? "remove"
                         : lacks(&Change::after) ? "restore"
                                                 : "revert",
                         get_display_path(group.directory, display_directory_), group.describe_size());
    }
    if (!change.before) return format_text("  {:8} {}", "remove", format_version(change.after.value()));
    if (change.after && change.is_moved && change.before->path != change.after->path)
      return format_text("  {:8} {} -> {}", "move", format_version(*change.after),
                         format_version(*change.before));
    return format_text("  {:8} {}", change.after ? "revert" : "restore", format_version(*change.before));
  }

  // The limit on lines hides no protected file.
  void append_reversals(Strings& all_lines) const {
    PathClassifier classifier(policy_.settings.directories.project, policy_.host_paths.get_git_directories());

    Strings lines;
    for (const ChangeGroup& group :
         group_changes(plan_.reverted_changes, classifier, kMaxListedFileCount, {})) {
      const bool is_protected = std::ranges::any_of(group.changes, [&](const Change* change) {
        return std::ranges::binary_search(plan_.exemptions, get_path(*change)) ||
               (change->before && std::ranges::binary_search(plan_.exemptions, change->before->path));
      });
      (is_protected ? all_lines : lines)
          .push_back(format_reversal(group) + (!is_protected             ? ""
                                               : group.directory.empty() ? " (protected)"
                                                                         : " (some protected)"));
    }
    append_limited(all_lines, lines);
  }

  Strings format_conflicts() const {
    Strings lines;
    for (const Conflict& conflict : plan_.conflicts) {
      const char* label = !plan_.can_run                                 ? "conflict"
                          : conflict.kind == Conflict::Kind::overridable ? "force"
                                                                         : "leave";
      lines.push_back(format_text("  {:8} {}: {}", label, get_display_path(conflict.path, display_directory_),
                                  conflict.reason));
    }
    std::ranges::sort(lines);
    return lines;
  }

  const Policy& policy_;
  const UndoTarget& target_;
  std::string display_directory_;
  std::vector<Entry> entries_;
  History history_;
  UndoPlan plan_;
};

// Without an id, an undo that was interrupted is completed, not reverted.
UndoTarget choose_target(const ProjectJournal& journal, const Settings& settings,
                         const JournalOptions& options) {
  const std::vector<Entry> entries = read_entries(journal);
  const Entry& entry = find_entry(entries, options.id);
  UndoTarget target{entry.id, options.includes_later, resolve_selected_paths(settings, options.paths)};
  if (options.id || !entry.start.undo || !is_incomplete_undo(entry)) return target;
  const UndoTarget& earlier = *entry.start.undo;
  return {earlier.id, earlier.includes_later || target.includes_later,
          target.paths.empty() ? earlier.paths : target.paths};
}

void require_changes_at_paths(const ProjectJournal& journal, const UndoTarget& target,
                              const std::string& directory) {
  if (target.paths.empty()) return;
  const History history = combine_entries(journal, read_entries(journal), target);
  for (const std::string& path : target.paths) {
    if (std::ranges::none_of(history.changes,
                             [&](const Change& change) { return is_selected(change, {path}); }))
      fail("command {} did not change {}; `cordon diff {}` shows what it did", target.id,
           get_display_path(path, directory), target.id);
  }
}

std::string format_undo_command(const UndoTarget& target, bool is_forced, const std::string& directory) {
  std::string line = format_text("cordon undo {}{}{}{}", target.id, target.includes_later ? " --since" : "",
                                 is_forced ? " --force" : "", target.paths.empty() ? "" : " --");
  for (const std::string& path : target.paths)
    line += " " + quote_shell_word(get_display_path(path, directory));
  return line;
}

// Returns the exit status, unless the undo may proceed.
std::optional<int> obtain_undo_consent(const PreparedUndo& undo, const JournalOptions& options) {
  const std::string plan = undo.format_plan();
  if (!options.approved_plan.empty() && plan != options.approved_plan) {
    print_error("the project has changed since the plan was approved, so nothing was undone");
    return kUndoRefusedStatus;
  }
  print_text(plan);
  if (!undo.plan().can_run) return kUndoRefusedStatus;
  const bool is_empty = undo.plan().steps.empty();
  if (options.consent == UndoConsent::plan_for_approval) return is_empty ? kNothingToApproveStatus : 0;
  if (options.consent == UndoConsent::dry_run || is_empty) return 0;
  if (options.consent == UndoConsent::given) return std::nullopt;
  // The plan must be on the screen, also if standard output is redirected.
  const std::optional<bool> answer = confirm_on_terminal(
      isatty(STDOUT_FILENO) != 0 ? Strings{"Proceed?"}
                                 : split(plan + "Proceed?", '\n') | std::ranges::to<Strings>());
  if (answer == true) return std::nullopt;
  print_error(answer ? "nothing was undone"
                     : "nothing was undone, since there is no terminal to ask on; add --yes");
  return kUndoRefusedStatus;
}

}  // namespace

int run_undo(Settings settings, const JournalOptions& options) {
  const ProjectJournal journal = open_existing_journal(settings);
  const std::string display_directory = settings.directories.working;
  const UndoTarget target = choose_target(journal, settings, options);
  require_changes_at_paths(journal, target, display_directory);
  // The command may have started in any of the project's directories.
  settings.directories.working = settings.directories.project;
  const Policy policy = build_policy(settings);
  if (!is_enabled(policy))
    fail("the journal is off under these settings, so undo could not save what it replaces");

  std::optional<PreparedUndo> undo;
  undo.emplace(journal, policy, target, options.is_forced, display_directory);
  if (const std::optional<int> status = obtain_undo_consent(*undo, options)) return *status;
  const Fd eviction_lock = suspend_eviction(
      open_no_symlinks(AT_FDCWD, get_store_directory(settings.directories), O_PATH | O_DIRECTORY));
  if (options.consent == UndoConsent::prompt) {
    const std::string shown_plan = undo->format_plan();
    if (undo.emplace(journal, policy, target, options.is_forced, display_directory).format_plan() !=
        shown_plan) {
      print_error("the project changed while the prompt was open, so nothing was undone");
      return kUndoRefusedStatus;
    }
  }

  const std::string command_line =
      format_undo_command(target, options.is_forced, settings.directories.project);
  if (!perform_plan(journal, settings, undo->plan(), {target, command_line, undo->plan().exemptions})) {
    fail("the undo is incomplete; to complete it, run `{}` again",
         format_undo_command(target, options.is_forced, display_directory));
  }
  for (const Entry& entry : read_entries(journal) | std::views::reverse) {
    if (!entry.start.undo || entry.start.undo->id != target.id) continue;
    print_line(format_text("Done. To revert this, run `cordon undo {}`.", entry.id));
    break;
  }
  return 0;
}

}  // namespace cordon::journal
