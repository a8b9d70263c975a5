// `cordon log`.
#include <array>
#include <ctime>
#include <ranges>

#include "base/json.h"
#include "base/quantity.h"
#include "cli/journal/actions.h"
#include "cli/journal/output.h"
#include "cli/subcommands.h"
#include "journal/changes.h"
#include "journal/lost_content.h"
#include "journal/undo/history.h"

namespace cordon::journal {
namespace {

constexpr size_t kMaxListedItems = 5;
constexpr size_t kMaxCommandLines = 10;

std::string format_time(int64_t time_ns, const char* pattern, tm* (*convert)(const time_t*, tm*)) {
  const time_t seconds = time_ns / 1'000'000'000;
  tm fields{};
  std::array<char, 64> text{};
  return {text.data(), strftime(text.data(), text.size(), pattern, convert(&seconds, &fields))};
}

std::string_view get_state_name(const Entry& entry) {
  return entry.is_running ? "running" : entry.finish ? "finished" : "interrupted";
}

std::string format_list(const Strings& items, size_t total_count) {
  const size_t count = std::min(items.size(), kMaxListedItems);
  return join(items | std::views::take(count) | std::ranges::to<Strings>(), ", ") +
         (total_count > count ? format_text(" and {} more", total_count - count) : "");
}

void print_entry(PagedOutput& output, const Entry& entry, const BaseDirectories& directories) {
  const CommandStarted& start = entry.start;
  const std::string state = start.is_background ? "background processes"
                            : entry.finish      ? format_text("exit {}", entry.finish->status)
                                                : std::string(get_state_name(entry));
  const bool is_elsewhere =
      start.working_directory != directories.working && !start.working_directory.empty();
  output.print_line(
      format_text(
          "{}  {}  {}{}", entry.id, format_time(start.time_ns, "%F %T", localtime_r), state,
          is_elsewhere ? "  in " + get_display_path(start.working_directory, directories.working) : ""),
      Color::yellow);
  const auto lines = split(start.command, '\n');
  for (size_t index = 0; index < std::min(lines.size(), kMaxCommandLines); ++index)
    output.print_line(format_text("    {} {}", index == 0 ? "$" : ">", lines[index]), Color::bold);
  if (lines.size() > kMaxCommandLines)
    output.print_line(
        format_text("    > and {}", format_count(lines.size() - kMaxCommandLines, "more line")));
  if (entry.changes && entry.has_listed_changes()) {
    Strings paths;
    for (const std::string& path : entry.changes->first_paths)
      paths.push_back(get_display_path(path, directories.working));
    output.print_line("    changed " + format_list(paths, entry.changes->changed_count));
    if (entry.changes->unsaved_count > 0)
      output.print_line("    could not save " + format_count(entry.changes->unsaved_count, "file"),
                        Color::red);
  }
  if (!entry.hosts.empty()) output.print_line("    reached " + format_list(entry.hosts, entry.hosts.size()));
  Strings denials;
  for (const AccessDenied& denial : entry.denials)
    denials.push_back(denial.access + " " + get_display_path(denial.target, directories.working));
  if (!denials.empty()) output.print_line("    denied " + format_list(denials, denials.size()), Color::red);
}

Json describe_changed_files(const ProjectJournal& journal, const Entry& entry) {
  const std::optional<Changes> changes = entry.changes ? journal.read_changes(entry.id) : Changes();
  if (!changes) return {};
  Json files = Json::array();
  for (const Change& change : *changes | std::views::filter(is_listed)) {
    const char* kind = !change.before    ? "created"
                       : !change.after   ? "removed"
                       : change.is_moved ? "moved"
                                         : "modified";
    files.items.push_back(
        Json::object({{"path", Json::string(get_path(change))}, {"change", Json::string(kind)}}));
    if (change.before && change.is_moved)
      files.items.back().add_member("from", Json::string(change.before->path));
  }
  return files;
}

Json describe_entry(const ProjectJournal& journal, const Entry& entry) {
  const auto to_number = [](auto value) { return Json::number(static_cast<long>(value)); };
  const CommandStarted& start = entry.start;
  Json denials = Json::array();
  for (const AccessDenied& denial : entry.denials) {
    denials.items.push_back(Json::object({{"access", Json::string(denial.access)},
                                          {"target", Json::string(denial.target)},
                                          {"rule_id", Json::string(denial.rule_id)}}));
  }
  return Json::object(
      {{"id", to_number(entry.id)},
       {"time", Json::string(format_time(start.time_ns, "%FT%TZ", gmtime_r))},
       {"command", Json::string(start.command)},
       {"directory", Json::string(start.working_directory)},
       {"state", Json::string(get_state_name(entry))},
       {"status", entry.finish && !start.is_background ? to_number(entry.finish->status) : Json()},
       {"duration_ms",
        entry.finish ? to_number((entry.finish->time_ns - start.time_ns) / 1'000'000) : Json()},
       {"undo_of", start.undo ? to_number(start.undo->id) : Json()},
       {"is_background", Json::boolean(start.is_background)},
       {"changed_count", to_number(entry.changes ? entry.changes->changed_count : 0)},
       {"unsaved_count", to_number(entry.changes ? entry.changes->unsaved_count : 0)},
       {"files", describe_changed_files(journal, entry)},
       {"hosts", Json::strings(entry.hosts)},
       {"denials", std::move(denials)}});
}

}  // namespace

int print_log(const Settings& settings, const JournalOptions& options) {
  const std::optional<ProjectJournal> journal = ProjectJournal::open(settings.directories);
  const std::vector<Entry> entries = journal ? read_entries(*journal) : std::vector<Entry>();
  const auto recent_entries =
      entries | std::views::reverse |
      std::views::take(options.max_entry_count != 0 ? options.max_entry_count : entries.size());
  if (options.is_json) {
    Json list = Json::array();
    for (const Entry& entry : recent_entries) list.items.push_back(describe_entry(journal.value(), entry));
    print_text(to_json(list, 2) + "\n");
    return 0;
  }
  PagedOutput output;
  if (entries.empty())
    output.print_line(
        format_text("The journal has no command that ran in {}.", settings.directories.project));
  for (const Entry& entry : recent_entries) print_entry(output, entry, settings.directories);
  return 0;
}

}  // namespace cordon::journal
