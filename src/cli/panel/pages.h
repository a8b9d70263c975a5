// Builds the contents of each panel tab, as rows of a given width.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "cli/panel/screen.h"
#include "doctor/finding.h"
#include "settings/settings.h"

namespace cordon::panel {

// A boolean setting that the user sets by selecting one of two options. The first option means true.
struct Choice {
  struct Option {
    const char* name;
    const char* description;
  };
  Key key;
  const char* title;
  std::array<Option, 2> options;
};

extern const Choice kModeChoice;
extern const Choice kOverridesChoice;

struct Page {
  std::vector<Row> rows;
  int cursor_row = 0;

  // Appends `text`, wrapped at `columns`. `hanging_indent` applies to every line after the first.
  void add_text(std::string_view text, int columns, int hanging_indent = 0,
                TextStyle style = TextStyle::plain);
};

// Returns why the local settings file cannot change `key`, or "".
std::string get_lock_reason(const Settings& settings, Key key);

Page build_choice_page(const Choice& choice, const Settings& settings, int cursor, int columns);
Page build_config_page(const Settings& settings, int columns);
Page build_dependencies_page(const std::vector<Finding>& findings, int columns);

}  // namespace cordon::panel
