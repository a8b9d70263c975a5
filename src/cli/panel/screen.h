// Terminal access through ncurses: draws rows of text and reads keys.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/text.h"

namespace cordon::panel {

// Emphasis only: no information is conveyed by colour alone.
enum class TextStyle { plain, bold, selected, success, warning, error };

struct Span {
  std::string text;
  TextStyle style = TextStyle::plain;
};
using Row = std::vector<Span>;

struct Size {
  int rows;
  int columns;
};

enum class KeyPress { other, quit, up, down, left, right, page_up, page_down, home, end, confirm, reload };

// Escapes `text` and wraps it into lines of at most `columns` cells, at spaces where possible. Lines after
// the first start with `hanging_indent` spaces.
Strings wrap_text(std::string_view text, int columns, int hanging_indent);

// Keeps the terminal in curses mode for the lifetime of the object.
class Screen {
 public:
  Screen();
  Screen(const Screen&) = delete;
  Screen& operator=(const Screen&) = delete;
  ~Screen();

  Size size() const;
  void draw(const std::vector<Row>& rows) const;

  // Blocks until a key is pressed. Returns `other` on a resize, and `quit` on a terminal hangup.
  KeyPress read_key() const;

 private:
  bool has_colour_ = false;
};

}  // namespace cordon::panel
