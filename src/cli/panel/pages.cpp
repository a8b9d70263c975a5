#include "cli/panel/pages.h"

#include "base/format.h"
#include "base/paths.h"
#include "doctor/diagnostics.h"
#include "settings/listing.h"

namespace cordon::panel {

constexpr Choice kModeChoice{
    Key::auto_allow_bash,
    "How are sandboxed commands approved?",
    {{{"Auto-allow", "They run without a prompt. Deny and ask rules still apply."},
      {"Regular permissions", "They need approval, unless an allow rule matches or they are read-only."}}}};

constexpr Choice kOverridesChoice{
    Key::allow_unsandboxed_commands,
    "May a command that fails in the sandbox be retried outside it?",
    {{{"Allow a retry outside", "The agent may ask for one, and you approve each retry."},
      {"Strict sandbox", "Only commands in excludedCommands ever run outside."}}}};

namespace {

std::string format_origin(const Entry& entry, const Settings& settings) {
  return abbreviate_home(entry.origin.describe(), settings.directories.home);
}

// Returns a warning for each other setting that overrides `choice`.
Strings list_caveats(const Choice& choice, const Settings& settings) {
  Strings warnings;
  if (const Entry* enabled = settings.find(Key::enabled); enabled != nullptr && enabled->value == "false") {
    warnings.push_back(format_text("The sandbox is turned off ({}), so this has no effect.",
                                   format_origin(*enabled, settings)));
  }
  const std::string_view mode = settings.get_value(Key::default_mode);
  if (choice.key == Key::auto_allow_bash && mode == "plan") {
    warnings.emplace_back("defaultMode is plan, which turns auto-allow off.");
  }
  if (mode == "dontAsk")
    warnings.emplace_back("defaultMode is dontAsk, which denies whatever would need a prompt.");
  return warnings;
}

}  // namespace

void Page::add_text(std::string_view text, int columns, int hanging_indent, TextStyle style) {
  for (std::string& line : wrap_text(text, columns, hanging_indent))
    rows.push_back({{std::move(line), style}});
}

std::string get_lock_reason(const Settings& settings, Key key) {
  const Entry* entry = settings.find(key);
  if (entry == nullptr || is_from_project(entry->origin.source)) return "";
  const std::string origin = format_origin(*entry, settings);
  if (entry->origin.source == Source::managed) return format_text("Locked by managed settings ({}).", origin);
  if (entry->origin.source == Source::command_line)
    return format_text("Locked by the command line ({}).", origin);
  const bool is_final = key == Key::allow_unsandboxed_commands && entry->value == "false";
  return is_final ? format_text("Locked by your user settings ({}); change it there.", origin) : "";
}

Page build_choice_page(const Choice& choice, const Settings& settings, int cursor, int columns) {
  constexpr int kIndent = 6;
  const std::string lock_reason = get_lock_reason(settings, choice.key);
  Page page;
  page.add_text(choice.title, columns, 0, TextStyle::bold);
  for (int i = 0; i < 2; ++i) {
    const auto& [name, description] = choice.options[i];
    const bool is_active = settings.get_flag(choice.key) == (i == 0);
    page.add_text("", columns);
    if (i == cursor) page.cursor_row = static_cast<int>(page.rows.size());
    page.add_text(format_text("{} ({}) {}{}", i == cursor ? '>' : ' ', is_active ? '*' : ' ', name,
                              is_active && !lock_reason.empty() ? "  [locked]" : ""),
                  columns, kIndent, i == cursor ? TextStyle::bold : TextStyle::plain);
    page.add_text(std::string(kIndent, ' ') + description, columns, kIndent);
  }
  page.add_text("", columns);
  const Entry* entry = settings.find(choice.key);
  if (lock_reason.empty()) {
    page.add_text(entry == nullptr ? "This is the default." : "Set in " + format_origin(*entry, settings),
                  columns);
  } else {
    page.add_text(lock_reason, columns, 0, TextStyle::warning);
  }
  for (const std::string& warning : list_caveats(choice, settings))
    page.add_text(warning, columns, 0, TextStyle::warning);
  return page;
}

Page build_config_page(const Settings& settings, int columns) {
  Page page;
  for (const std::string& warning : settings.warnings) page.add_text(warning, columns, 4, TextStyle::warning);
  for (const std::string& line : format_settings_lines(settings)) {
    const bool is_heading = !line.starts_with(' ') && !line.contains(" = ");
    page.add_text(line, columns, 4, is_heading ? TextStyle::bold : TextStyle::plain);
  }
  return page;
}

Page build_dependencies_page(const std::vector<Finding>& findings, int columns) {
  constexpr std::array kLevelStyles{TextStyle::success, TextStyle::warning, TextStyle::error};
  Page page;
  for (const Finding& finding : findings) {
    const size_t first_row = page.rows.size();
    for (const std::string& line : format_finding(finding)) page.add_text(line, columns, kFindingIndent);
    Row& row = page.rows[first_row];
    const size_t length = std::min(finding.level_name().size(), row[0].text.size());
    row = {{row[0].text.substr(0, length), kLevelStyles[static_cast<size_t>(finding.level)]},
           {row[0].text.substr(length)}};
  }
  return page;
}

}  // namespace cordon::panel
