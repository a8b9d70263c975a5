#include "sandbox/linux/init/skill_placeholders.h"

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "protocol/init.h"

namespace cordon {
namespace {

constexpr int kMaxPlaceholderDepth = 100;

void remove_if_empty(const Fd& parent, const std::string& name, int depth) try {
  const auto status = get_file_status(name, parent.get());
  if (status && S_ISREG(status->st_mode) && status->st_size == 0 && status->st_mtime == kPlaceholderMtime)
    unlinkat(parent.get(), name.c_str(), 0);
  const Fd directory = open_no_symlinks(parent.get(), name, O_PATH | O_DIRECTORY);
  if (!directory || depth == kMaxPlaceholderDepth) return;
  for (const DirectoryEntry& entry : list_directory(".", directory.get()))
    remove_if_empty(directory, entry.name, depth + 1);
  unlinkat(parent.get(), name.c_str(), AT_REMOVEDIR);
} catch (const Error&) {
  return;  // An empty file executes nothing, so a remaining placeholder is safe.
}

}  // namespace

void SkillPlaceholders::add_tree(Fd parent, std::string name, CommandId command) {
  trees_.push_back({std::move(parent), std::move(name), command});
}

void SkillPlaceholders::remove_finished(const CommandIds& running) {
  std::erase_if(trees_, [&](const Tree& tree) {
    if (std::ranges::contains(running, tree.command)) return false;
    remove_if_empty(tree.parent, tree.name, 0);
    return true;
  });
}

}  // namespace cordon
