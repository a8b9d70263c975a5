// `cordon diff`.
#include <expected>
#include <ranges>

#include "base/error.h"
#include "base/files.h"
#include "base/paths.h"
#include "base/quantity.h"
#include "cli/journal/actions.h"
#include "cli/journal/change_groups.h"
#include "cli/journal/patch.h"
#include "journal/changes.h"
#include "journal/file_states.h"
#include "journal/lost_content.h"
#include "journal/undo/plan.h"
#include "policy/build_policy.h"

namespace cordon::journal {
namespace {

constexpr size_t kMaxExpandedFileCount = 50;
constexpr uint64_t kMaxTextSize = 8 << 20;
constexpr size_t kBinaryProbeSize = 8000;  // As in git.

using Content = std::expected<std::string, const char*>;  // Or why it is not shown.

Content read_text(const Fd& file, uint64_t size, uint64_t offset, const char* reason_if_missing) {
  if (size > kMaxTextSize) return std::unexpected("large file");
  std::string text(size, '\0');
  if (!std::cmp_equal(pread(file.get(), text.data(), size, static_cast<off_t>(offset)), size))
    return std::unexpected(reason_if_missing);
  return std::string_view(text).substr(0, kBinaryProbeSize).contains('\0')
             ? Content(std::unexpected("binary file"))
             : text;
}

class DiffPrinter {
 public:
  DiffPrinter(const ProjectJournal& journal, const Policy& policy, const std::vector<Entry>& entries,
              EntryId id)
      : journal_(journal),
        policy_(policy),
        entries_(entries),
        id_(id),
        contents_(journal.open_contents(id)) {}

  void print_changes(const Changes& changes, const Strings& paths) {
    PathClassifier classifier(policy_.settings.directories.project, policy_.host_paths.get_git_directories());
    std::vector<const Change*> listed;
    for (const Change& change : changes) {
      if (is_listed(change) && (paths.empty() || is_selected(change, paths))) listed.push_back(&change);
    }
    for (const ChangeGroup& group : group_changes(listed, classifier, kMaxExpandedFileCount, paths)) {
      if (output_.is_closed()) return;
      const Change& change = *group.changes.front();
      if (!group.directory.empty()) {
        print_summary(group);
      } else if (change.category != Category::git_state ||
                 find_ref_name(classifier, get_path(change)).empty() || !print_ref(change)) {
        print_change(change);
      }
    }
  }

 private:
  std::string get_name(const std::string& path) const {
    return get_display_path(path, policy_.settings.directories.project);
  }

  void print_summary(const ChangeGroup& group) {
    const auto lacks = [&](std::optional<Version> Change::* version) {
      return std::ranges::none_of(group.changes,
                                  [&](const Change* change) { return (change->*version).has_value(); });
    };
    output_.print_line(format_text("{}/: {} {}", get_name(group.directory),
                                   lacks(&Change::before)  ? "created"
                                   : lacks(&Change::after) ? "removed"
                                                           : "changed",
                                   group.describe_size()),
                       Color::bold);
  }

  bool print_ref(const Change& change) {
    const Content old_text = read_old_text(change);
    const Content new_text = read_new_text(change);
    if (!old_text || !new_text || *old_text == *new_text) return false;
    output_.print_line(format_text("{}: {} -> {}", get_name(get_path(change)),
                                   old_text->empty() ? "(none)" : trim(*old_text),
                                   new_text->empty() ? "(none)" : trim(*new_text)),
                       Color::bold);
    return true;
  }

  void print_change(const Change& change) {
    // A patch can describe neither a directory nor a change of type.
    const auto is_text_type = [](const Version& version) {
      return S_ISREG(version.state.mode) || S_ISLNK(version.state.mode);
    };
    if (change.before && change.after && change.has_new_content &&
        !is_same_type(change.before->state, change.after->state)) {
      Change part = change;
      part.after.reset();
      part.is_moved = false;
      print_change(part);
      print_change({.after = change.after, .content_offset = change.content_offset});
      return;
    }
    const Version& first = change.before ? *change.before : change.after.value();
    const Version& last = change.after ? *change.after : first;
    if (!is_text_type(last)) return print_other_type(change, first, last);

    const std::string old_name = get_name(first.path);
    const std::string new_name = get_name(last.path);
    if (change.before && change.after && !change.has_new_content && old_name == new_name &&
        first.state.mode == last.state.mode)
      return output_.print_line(format_text("{}: changed its mtime", new_name), Color::bold);
    print_header("diff --git {} {}", format_patch_path("a/", old_name), format_patch_path("b/", new_name));
    if (!change.before) print_header("new file mode {:o}", get_patch_mode(last));
    if (!change.after) print_header("deleted file mode {:o}", get_patch_mode(first));
    if (first.state.mode != last.state.mode) {
      print_header("old mode {:o}", first.state.mode);
      print_header("new mode {:o}", last.state.mode);
    }
    if (old_name != new_name) {
      print_header("rename from {}", format_patch_path("", old_name));
      print_header("rename to {}", format_patch_path("", new_name));
    }
    if (change.before && !change.has_new_content) return;
    const Content old_text = read_old_text(change);
    const Content new_text = read_new_text(change);
    if (!old_text || !new_text) {
      return output_.print_line(format_text("({}; {} -> {})", !old_text ? old_text.error() : new_text.error(),
                                            format_size(change.before ? first.state.size : 0),
                                            format_size(change.after ? last.state.size : 0)));
    }
    if (*old_text == *new_text) return;
    print_header("--- {}", change.before ? format_patch_path("a/", old_name) : "/dev/null");
    print_header("+++ {}", change.after ? format_patch_path("b/", new_name) : "/dev/null");
    print_hunks(output_, *old_text, *new_text);
  }

  void print_other_type(const Change& change, const Version& first, const Version& last) {
    const char* suffix = S_ISDIR(last.state.mode) ? "/" : "";
    Strings parts;
    if (!change.before || !change.after) parts.emplace_back(change.after ? "created" : "removed");
    if (change.is_moved) parts.push_back(format_text("moved from {}{}", get_name(first.path), suffix));
    if (first.state.mode != last.state.mode && last.state.mode != 0)
      parts.push_back(format_text("mode {:o} -> {:o}", first.state.mode & 07777, last.state.mode & 07777));
    output_.print_line(
        format_text("{}{}: {}", get_name(last.path), suffix, parts.empty() ? "changed" : join(parts, ", ")),
        Color::bold);
  }

  static uint32_t get_patch_mode(const Version& version) {
    return S_ISLNK(version.state.mode) ? S_IFLNK : version.state.mode;
  }

  template <typename... Args>
  void print_header(std::format_string<const Args&...> pattern, const Args&... arguments) {
    output_.print_line(format_text(pattern, arguments...), Color::bold);
  }

  // An agent may ask for the diff, and a rule may be newer than the entry.
  bool is_hidden(const Change& change) const {
    const ReadRules& rules = policy_.files.read_rules();
    return rules.is_hidden(get_path(change)) || (change.before && rules.is_hidden(change.before->path));
  }

  Content read_old_text(const Change& change) const {
    if (is_hidden(change)) return std::unexpected("hidden file");
    if (!change.before || !is_regular_file(change.before))
      return change.before ? change.before->state.detail : "";
    return read_text(journal_.open_blob(id_, change), change.before->state.size, 0,
                     "the old content is not in the journal");
  }

  Content read_new_text(const Change& change) {
    constexpr const char* kMissing = "the new content has changed since, and is not in the journal";
    if (!change.after || !is_regular_file(change.after))
      return change.after ? change.after->state.detail : "";
    const Version& after = *change.after;
    if (change.content_offset)
      return read_text(contents_, after.state.size, *change.content_offset, kMissing);
    const std::optional<FileState> current = inspector_.read_state(after.path);
    return read_text(current && is_same_state(*current, after.state) ? inspector_.open_file(after.path)
                                                                     : open_later_blob(after),
                     after.state.size, 0, kMissing);
  }

  // A later command has saved the version that it replaced.
  Fd open_later_blob(const Version& version) {
    if (!later_changes_) {
      later_changes_.emplace();
      for (const Entry& entry : entries_) {
        for (Change& change : entry.id > id_ && entry.changes
                                  ? journal_.read_changes(entry.id).value_or(Changes())
                                  : Changes()) {
          if (change.before && needs_blob(change))
            later_changes_->try_emplace(std::string(change.before->path), entry.id, std::move(change));
        }
      }
    }
    const auto found = later_changes_->find(version.path);
    if (found == later_changes_->end()) return {};
    const auto& [id, change] = found->second;
    return change.before && is_same_state(change.before->state, version.state)
               ? journal_.open_blob(id, change)
               : Fd();
  }

  const ProjectJournal& journal_;
  const Policy& policy_;
  const std::vector<Entry>& entries_;
  EntryId id_;
  Fd contents_;
  PathInspector inspector_;
  std::optional<std::map<std::string, std::pair<EntryId, Change>>> later_changes_;
  PagedOutput output_;
};

}  // namespace

int print_diff(const Settings& settings, const JournalOptions& options) {
  const ProjectJournal journal = open_existing_journal(settings);
  const std::vector<Entry> entries = read_entries(journal);
  const Entry& entry = find_entry(entries, options.id);
  const Changes changes = read_entry_changes(journal, entry);
  const Policy policy = build_policy(settings);
  DiffPrinter(journal, policy, entries, entry.id)
      .print_changes(changes, resolve_selected_paths(settings, options.paths));
  return 0;
}

}  // namespace cordon::journal
