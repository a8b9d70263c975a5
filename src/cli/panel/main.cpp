// cordon-panel, which `cordon panel` executes. A separate executable keeps ncurses off the launch path.
#include <exception>

#include "base/error.h"
#include "cli/command_line.h"
#include "cli/panel/panel.h"

int main(int argc, char** argv) {
  using namespace cordon::panel;
  try {
    const auto command_line = cordon::parse_command_line({argv + (argc > 0 ? 1 : 0), argv + argc});
    if (!command_line) return 0;
    Panel panel(command_line->settings);
    const Screen screen;
    for (KeyPress key_press = KeyPress::other; key_press != KeyPress::quit; key_press = screen.read_key()) {
      panel.handle_key(key_press);
      screen.draw(panel.render(screen.size()));
    }
    return 0;
  } catch (const std::exception& error) {
    cordon::print_error(error.what());
    return cordon::kSandboxErrorStatus;
  }
}
