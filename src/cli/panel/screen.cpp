#include "cli/panel/screen.h"

#include <unistd.h>

#include <algorithm>
#include <clocale>
#include <cstdlib>
#include <cwchar>

#include "base/error.h"

#define NCURSES_NOMACROS
#include <curses.h>

namespace cordon::panel {
namespace {

struct Glyph {
  size_t bytes;
  int cells;  // Negative if the character is not printable in the locale.
};

Glyph decode_first_glyph(std::string_view text) {
  std::mbstate_t state{};
  wchar_t character = 0;
  const size_t bytes = std::mbrtowc(&character, text.data(), text.size(), &state);
  if (bytes == 0 || bytes > text.size()) return {1, -1};
  return {bytes, wcwidth(character)};
}

// Returns the byte length of the longest prefix of `text` that fits in `remaining_cells`, and subtracts the
// prefix's width from `remaining_cells`.
size_t fit_prefix(std::string_view text, int& remaining_cells) {
  size_t length = 0;
  while (length < text.size()) {
    const Glyph glyph = decode_first_glyph(text.substr(length));
    if (glyph.cells > remaining_cells) break;
    remaining_cells -= glyph.cells;
    length += glyph.bytes;
  }
  return length;
}

std::string to_displayable(std::string_view raw) {
  const std::string escaped = escape_unprintable(raw);
  std::string display_text;
  for (std::string_view text = escaped; !text.empty();) {
    const Glyph glyph = decode_first_glyph(text);
    display_text += glyph.cells < 0 ? "?" : text.substr(0, glyph.bytes);
    text.remove_prefix(glyph.bytes);
  }
  return display_text;
}

attr_t get_attributes(TextStyle style, bool has_colour) {
  if (style == TextStyle::plain) return A_NORMAL;
  if (style == TextStyle::selected) return A_REVERSE;
  return A_BOLD | (has_colour && style != TextStyle::bold ? COLOR_PAIR(static_cast<int>(style)) : 0);
}

}  // namespace

Strings wrap_text(std::string_view text, int columns, int hanging_indent) {
  constexpr int kMinColumns = 4;
  columns = std::max(columns, kMinColumns);
  hanging_indent = std::min(hanging_indent, columns / 2);
  const std::string display_text = to_displayable(text);
  std::string_view rest = display_text;
  Strings lines;
  do {
    const int indent = lines.empty() ? 0 : hanging_indent;
    int remaining_cells = columns - indent;
    size_t length = fit_prefix(rest, remaining_cells);
    const size_t space = rest.rfind(' ', length);
    if (length < rest.size() && space != rest.npos && space > static_cast<size_t>(hanging_indent - indent))
      length = space;
    lines.push_back(std::string(indent, ' ').append(rest.substr(0, length)));
    rest.remove_prefix(std::min(rest.find_first_not_of(' ', length), rest.size()));
  } while (!rest.empty());
  return lines;
}

Screen::Screen() {
  if (isatty(STDIN_FILENO) == 0 || isatty(STDOUT_FILENO) == 0) {
    fail("the panel needs a terminal; `cordon config` and `cordon doctor` print the same information");
  }
  std::setlocale(LC_CTYPE, "");
  // A terminal without a terminfo entry on this machine is nearly always xterm-compatible.
  if (newterm(nullptr, stdout, stdin) == nullptr && newterm("xterm", stdout, stdin) == nullptr) {
    fail("cannot initialize this terminal; set TERM, or install its terminfo entry");
  }
  if (tigetstr("cup") == nullptr) {
    endwin();
    fail("this terminal cannot move its cursor; use `cordon config` and `cordon doctor`");
  }
  cbreak();
  noecho();
  keypad(stdscr, true);
  curs_set(0);
  set_escdelay(50);
  const char* no_colour = getenv("NO_COLOR");
  has_colour_ = (no_colour == nullptr || no_colour[0] == '\0') && has_colors();
  if (!has_colour_) return;
  start_color();
  use_default_colors();
  init_pair(static_cast<short>(TextStyle::success), COLOR_GREEN, -1);
  init_pair(static_cast<short>(TextStyle::warning), COLOR_YELLOW, -1);
  init_pair(static_cast<short>(TextStyle::error), COLOR_RED, -1);
}

Screen::~Screen() {
  endwin();
}

Size Screen::size() const {
  return {LINES, COLS};
}

void Screen::draw(const std::vector<Row>& rows) const {
  werase(stdscr);
  for (int y = 0; y < std::min(LINES, static_cast<int>(rows.size())); ++y) {
    wmove(stdscr, y, 0);
    int remaining_cells = COLS;
    for (const Span& span : rows[y]) {
      const std::string text = to_displayable(span.text);
      wattrset(stdscr, static_cast<int>(get_attributes(span.style, has_colour_)));
      waddnstr(stdscr, text.c_str(), static_cast<int>(fit_prefix(text, remaining_cells)));
    }
  }
  wrefresh(stdscr);
}

KeyPress Screen::read_key() const {
  constexpr int kEscape = 27;
  errno = 0;
  switch (wgetch(stdscr)) {
    case ERR:
      return errno == EINTR ? KeyPress::other : KeyPress::quit;
    case 'q':
    case kEscape:
      return KeyPress::quit;
    case KEY_UP:
    case 'k':
      return KeyPress::up;
    case KEY_DOWN:
    case 'j':
      return KeyPress::down;
    case KEY_LEFT:
    case KEY_BTAB:
    case 'h':
      return KeyPress::left;
    case KEY_RIGHT:
    case '\t':
    case 'l':
      return KeyPress::right;
    case KEY_PPAGE:
      return KeyPress::page_up;
    case KEY_NPAGE:
      return KeyPress::page_down;
    case KEY_HOME:
      return KeyPress::home;
    case KEY_END:
      return KeyPress::end;
    case KEY_ENTER:
    case '\n':
    case ' ':
      return KeyPress::confirm;
    case 'r':
      return KeyPress::reload;
    default:
      return KeyPress::other;
  }
}

}  // namespace cordon::panel
