#include "cli/named_fds.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <climits>

namespace cordon {
namespace {

// Accepts the prefixes of `--file=PATH`, `-fPATH`, `if=PATH` and `@PATH`. A script for `sh -c` must not
// qualify: its author is not the caller, and could otherwise claim any fd that the caller has leaked.
bool is_option_prefix(std::string_view prefix) {
  const auto is_option_character = [](unsigned char character) {
    return std::isalnum(character) != 0 || std::string_view("-_.=@:").contains(static_cast<char>(character));
  };
  return prefix.empty() || (std::ranges::all_of(prefix, is_option_character) &&
                            (prefix.starts_with('-') || std::string_view("=@:").contains(prefix.back())));
}

std::optional<unsigned long> parse_named_fd(std::string_view argument) {
  const size_t path_offset = argument.find('/');
  if (path_offset == std::string_view::npos || !is_option_prefix(argument.substr(0, path_offset)))
    return std::nullopt;
  const std::string_view path = argument.substr(path_offset);
  for (const std::string_view directory : {"/dev/fd/", "/proc/self/fd/"}) {
    if (path.starts_with(directory)) return parse_number(path.substr(directory.size()));
  }
  return std::nullopt;
}

}  // namespace

std::vector<int> find_named_fds(const Strings& arguments) {
  std::vector<int> fds;
  for (const std::string& argument : arguments) {
    const std::optional<unsigned long> number = parse_named_fd(argument);
    if (!number || *number <= STDERR_FILENO || *number > INT_MAX) continue;
    const auto fd = static_cast<int>(*number);
    if (fcntl(fd, F_GETFD) == 0 && !std::ranges::contains(fds, fd)) fds.push_back(fd);
  }
  return fds;
}

}  // namespace cordon
