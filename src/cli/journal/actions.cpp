#include "cli/journal/actions.h"

#include "base/error.h"
#include "base/files.h"
#include "base/paths.h"

namespace cordon::journal {

ProjectJournal open_existing_journal(const Settings& settings) {
  std::optional<ProjectJournal> journal = ProjectJournal::open(settings.directories);
  if (!journal) fail("the journal has no command that ran in {}", settings.directories.project);
  return std::move(*journal);
}

Strings resolve_selected_paths(const Settings& settings, const Strings& paths) {
  const BaseDirectories& directories = settings.directories;
  Strings resolved_paths;
  for (const std::string& text : paths) {
    // In the project, a command may have replaced a directory with a symlink, which must not be followed.
    const std::string path = normalize_path(join_path(directories.working, text));
    resolved_paths.push_back(
        is_within(path, directories.project)
            ? path
            : normalize_path(
                  join_path(resolve_path(get_parent_directory(path)).real_path, get_basename(path))));
  }
  return resolved_paths;
}

}  // namespace cordon::journal
