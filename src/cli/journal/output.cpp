#include "cli/journal/output.h"

#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <ranges>

#include "base/apparmor.h"
#include "base/error.h"
#include "base/files.h"

namespace cordon::journal {
namespace {

std::string_view get_variable(const char* name, std::string_view default_value) {
  const char* value = getenv(name);
  return value != nullptr ? value : default_value;
}

}  // namespace

PagedOutput::PagedOutput()
    : is_terminal_(isatty(STDOUT_FILENO) != 0),
      has_color_(is_terminal_ && get_variable("NO_COLOR", "").empty() &&
                 get_variable("TERM", "dumb") != "dumb") {
  // A handler, because the pager would inherit an ignored signal.
  signal(SIGPIPE, [](int) {});
  if (!is_terminal_) return;
  const std::string pager(get_variable("PAGER", "if command -v less >/dev/null; then less; else cat; fi"));
  if (pager.empty()) return;
  setenv("LESS", "FRX", 0);
  leave_apparmor_profile_on_exec();
  // NOLINTNEXTLINE(cert-env33-c,bugprone-command-processor): PAGER is a shell command.
  pager_ = popen(pager.c_str(), "we");
  if (pager_ == nullptr) fail_errno("start the pager", pager);
  signal(SIGINT, [](int) {});  // The pager handles Ctrl-C, and keeps the terminal until it exits.
}

PagedOutput::~PagedOutput() {
  if (pager_ != nullptr) pclose(pager_);
}

void PagedOutput::write_line(std::string_view line, Color color) {
  constexpr auto kCodes = std::to_array<std::string_view>({"", "1", "31", "32", "33", "36"});
  if (is_closed_) return;
  const std::string text = has_color_ && color != Color::none
                               ? format_text("\x1b[{}m{}\x1b[m\n", kCodes.at(std::to_underlying(color)), line)
                               : format_text("{}\n", line);
  if (write_all(pager_ != nullptr ? fileno(pager_) : STDOUT_FILENO, text)) return;
  if (errno != EPIPE) fail_errno("write to standard output");
  is_closed_ = true;
}

void PagedOutput::print_line(std::string_view line, Color color) {
  write_line(escape_unprintable(line), color);
}

void PagedOutput::print_content(std::string_view line, Color color) {
  if (!is_terminal_) return write_line(line, color);
  Strings parts;
  for (const auto part : std::views::split(line, '\t'))
    parts.push_back(escape_unprintable(std::string_view(part)));
  write_line(join(parts, "\t"), color);
}

}  // namespace cordon::journal
