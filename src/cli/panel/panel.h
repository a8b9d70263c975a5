// The panel's state and key handling.
#pragma once

#include <string>
#include <vector>

#include "cli/panel/pages.h"
#include "settings/load.h"

namespace cordon::panel {

class Panel {
 public:
  // Throws if the settings cannot be read.
  explicit Panel(CommandLineSettings command_line);

  // Returns exactly `size.rows` rows, unless the screen is too small for any content.
  std::vector<Row> render(Size size);
  void handle_key(KeyPress key_press);

 private:
  const Choice* get_choice() const;
  Page build_page(int columns) const;
  Row build_tab_bar() const;
  void open_tab(int tab);
  void move_cursor(int row_delta);
  void save_choice();

  CommandLineSettings command_line_;
  Settings settings_;
  std::vector<Finding> findings_;
  int tab_ = 0;
  int cursor_ = 0;
  int scroll_ = 0;
  int page_height_ = 1;
  Span message_;  // The result of the last key press.
};

}  // namespace cordon::panel
