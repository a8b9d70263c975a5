#include "policy/fs/backup_names.h"

#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <string>

namespace cordon {
namespace {

// clang-format off
constexpr auto kSuffixGlobs = std::to_array<std::string_view>({
    "~", ".*~",                                    // Vim and Emacs backup and undo files, including numbered ones.
    ".sw[a-px]", ".swpx", ".kate-swp", "#",        // Swap files.
    ".tmp", ".tmp[-._0-9]*", ".temp", ".*.tmp",    // Temporary files that are renamed over the original.
    ".[0-9]", ".[0-9]*[0-9]", ".new", ".vsctmp", ".crswap", "___jb_*",
    ".bak", ".bak[-._0-9]*", ".backup", ".old", ".orig", ".rej", ".save", ".save.[0-9]*",
    // The six random characters of mkstemp(3). Requiring a digit or an uppercase letter excludes words such
    // as "sample".
    ".[A-Z][!.][!.][!.][!.][!.]", ".[!.][A-Z0-9][!.][!.][!.][!.]", ".[!.][!.][A-Z0-9][!.][!.][!.]",
    ".[!.][!.][!.][A-Z0-9][!.][!.]", ".[!.][!.][!.][!.][A-Z0-9][!.]", ".[!.][!.][!.][!.][!.][A-Z0-9]",
    ".[0-9][!.][!.][!.][!.][!.]",
});
// clang-format on

// `suffix` must be null-terminated. Runs for every open, so cheaper checks precede fnmatch.
bool is_backup_suffix(std::string_view suffix) {
  constexpr size_t kRandomSuffixSize = 7;
  return std::ranges::any_of(kSuffixGlobs, [&](std::string_view glob) {
    if (glob[0] != suffix[0] || (glob.contains('!') && suffix.size() != kRandomSuffixSize)) return false;
    const bool is_second_literal = glob.size() > 1 && !std::string_view("*?[").contains(glob[1]);
    if (is_second_literal && !suffix.starts_with(glob.substr(0, 2))) return false;
    // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): both are null-terminated.
    return fnmatch(glob.data(), suffix.data(), 0) == 0;
  });
}

}  // namespace

std::vector<std::string_view> find_original_names(std::string_view name) {
  constexpr std::string_view kSuffixStartCharacters = ".~#_";
  const std::string terminated_name(name);
  std::vector<std::string_view> originals;
  for (size_t index = name.find_first_of(kSuffixStartCharacters, 1); index != std::string_view::npos;
       index = name.find_first_of(kSuffixStartCharacters, index + 1)) {
    if (!is_backup_suffix(std::string_view(terminated_name).substr(index))) continue;
    originals.push_back(name.substr(0, index));
    // Vim and rsync prepend ".", and Emacs prepends "#".
    if (index > 1 && (name[0] == '.' || name[0] == '#')) originals.push_back(name.substr(1, index - 1));
  }
  return originals;
}

std::span<const std::string_view> get_backup_suffix_globs() {
  return kSuffixGlobs;
}

}  // namespace cordon
