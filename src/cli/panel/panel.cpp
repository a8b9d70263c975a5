#include "cli/panel/panel.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/format.h"
#include "doctor/diagnostics.h"
#include "settings/base_directories.h"
#include "settings/edit.h"

namespace cordon::panel {
namespace {

enum Tab { kMode, kOverrides, kConfig, kDependencies, kTabCount };
constexpr std::array<const char*, kTabCount> kTabNames{"Mode", "Overrides", "Config", "Dependencies"};

constexpr int kMaxScrollDistance = 1 << 28;

}  // namespace

Panel::Panel(CommandLineSettings command_line)
    : command_line_(std::move(command_line)),
      settings_(load_settings(find_base_directories(), command_line_)),
      findings_(run_diagnostics(settings_.directories, command_line_)) {
  open_tab(has_problem(findings_) ? kDependencies : kMode);
}

const Choice* Panel::get_choice() const {
  return tab_ == kMode ? &kModeChoice : tab_ == kOverrides ? &kOverridesChoice : nullptr;
}

Page Panel::build_page(int columns) const {
  if (get_choice() != nullptr) return build_choice_page(*get_choice(), settings_, cursor_, columns);
  return tab_ == kConfig ? build_config_page(settings_, columns)
                         : build_dependencies_page(findings_, columns);
}

Row Panel::build_tab_bar() const {
  Row bar{{"Sandbox ", TextStyle::bold}};
  for (int tab = 0; tab < kTabCount; ++tab) {
    const std::string name =
        std::string(kTabNames[tab]) + (tab == kDependencies && has_problem(findings_) ? "!" : "");
    bar.push_back(tab == tab_ ? Span{"[" + name + "]", TextStyle::selected} : Span{" " + name + " "});
  }
  return bar;
}

std::vector<Row> Panel::render(Size size) {
  const Row separator{{std::string(size.columns, '-')}};
  Page footer;
  if (!message_.text.empty()) footer.add_text(message_.text, size.columns, 0, message_.style);
  footer.rows.push_back(separator);
  std::vector<Row> rows{build_tab_bar(), separator};
  page_height_ = std::max(1, size.rows - static_cast<int>(rows.size() + footer.rows.size()) - 1);

  const Page content = build_page(size.columns);
  const int length = static_cast<int>(content.rows.size());
  if (get_choice() != nullptr) scroll_ = content.cursor_row - page_height_ + 1;
  scroll_ = std::clamp(scroll_, 0, std::max(0, length - page_height_));
  const int end = std::min(length, scroll_ + page_height_);
  rows.insert(rows.end(), content.rows.begin() + scroll_, content.rows.begin() + end);
  rows.resize(rows.size() + page_height_ - (end - scroll_));

  rows.insert(rows.end(), footer.rows.begin(), footer.rows.end());
  const char* key_hints =
      get_choice() != nullptr ? "Up/Down: move  Enter: save" : "Up/Down: scroll  r: reload";
  rows.push_back({{format_text("q: quit  Left/Right: tab  {}", key_hints)}});
  if (length > page_height_) rows.back().push_back({format_text("  {}-{} of {}", scroll_ + 1, end, length)});
  return rows;
}

void Panel::handle_key(KeyPress key_press) {
  if (key_press != KeyPress::other) message_ = {};
  try {
    if (key_press == KeyPress::left || key_press == KeyPress::right) {
      open_tab((tab_ + (key_press == KeyPress::right ? 1 : kTabCount - 1)) % kTabCount);
    } else if (key_press == KeyPress::up || key_press == KeyPress::down) {
      move_cursor(key_press == KeyPress::up ? -1 : 1);
    } else if (key_press == KeyPress::page_up || key_press == KeyPress::page_down) {
      move_cursor(key_press == KeyPress::page_up ? -page_height_ : page_height_);
    } else if (key_press == KeyPress::home || key_press == KeyPress::end) {
      move_cursor(key_press == KeyPress::home ? -kMaxScrollDistance : kMaxScrollDistance);
    } else if (key_press == KeyPress::confirm && get_choice() != nullptr) {
      save_choice();
    } else if (key_press == KeyPress::reload) {
      findings_ = run_diagnostics(settings_.directories, command_line_);
      settings_ = load_settings(settings_.directories, command_line_);
      message_ = {"Reloaded."};
    }
  } catch (const Error& error) {
    message_ = {error.what(), TextStyle::error};
  }
}

void Panel::open_tab(int tab) {
  tab_ = tab;
  scroll_ = 0;
  if (get_choice() != nullptr) cursor_ = settings_.get_flag(get_choice()->key) ? 0 : 1;
}

void Panel::move_cursor(int row_delta) {
  if (get_choice() != nullptr) {
    cursor_ = row_delta < 0 ? 0 : 1;
  } else {
    scroll_ += row_delta;  // render() clamps the value.
  }
}

void Panel::save_choice() {
  const Key key = get_choice()->key;
  const bool value = cursor_ == 0;
  settings_ = load_settings(settings_.directories, command_line_);
  if (!get_lock_reason(settings_, key).empty()) fail("Not saved: this setting is locked.");
  save_local_setting(settings_.directories, key, Json::boolean(value));
  settings_ = load_settings(settings_.directories, command_line_);
  message_ = {"Saved to .claude/settings.local.json.", TextStyle::success};
  for (const auto& [entry, reason] : settings_.ignored_entries) {
    if (entry.key != key || entry.origin.source != Source::local || settings_.get_flag(key) == value)
      continue;
    message_ = {format_text("Saved, but not in effect: {}.", describe_ignore_reason(reason)),
                TextStyle::warning};
  }
}

}  // namespace cordon::panel
