// Standard output as git treats it: on a terminal it is coloured and paged.
#pragma once

#include <cstdio>
#include <string_view>

namespace cordon::journal {

enum class Color { none, bold, red, green, yellow, cyan };

class PagedOutput {
 public:
  // Starts $PAGER, by default less, if standard output is a terminal.
  PagedOutput();
  ~PagedOutput();  // Waits for the pager.
  PagedOutput(const PagedOutput&) = delete;

  // Escapes all that could control a terminal or break the line.
  void print_line(std::string_view line, Color color = Color::none);
  // For a line of a file, without its newline. It is escaped only for a terminal, so that a saved patch
  // applies.
  void print_content(std::string_view line, Color color);

  // Returns true once the reader has gone, as when the user quits the pager.
  bool is_closed() const { return is_closed_; }

 private:
  void write_line(std::string_view line, Color color);

  bool is_terminal_;
  bool has_color_;
  bool is_closed_ = false;
  FILE* pager_ = nullptr;
};

}  // namespace cordon::journal
