#include "settings/base_directories.h"

#include <sys/file.h>

#include <array>
#include <climits>
#include <cstdlib>

#include "base/error.h"
#include "base/files.h"
#include "base/paths.h"
#include "base/system.h"
#include "git/format/repository.h"

namespace cordon {
namespace {

std::string find_home_directory() {
  if (const char* home = getenv("HOME"); home != nullptr && home[0] == '/') return home;
  if (auto home = get_account_home()) return std::move(*home);
  fail("cannot find the home directory, whose credentials must be hidden; set HOME");
}

// Outside a repository, a .claude directory marks a project root. One owned by another user, as in /tmp, is
// ignored.
Strings find_ancestors_with_settings(const BaseDirectories& directories) {
  Strings ancestors;
  for (auto directory = get_parent_directory(directories.working); !is_within(directories.home, directory);
       directory = get_parent_directory(directory)) {
    struct stat status{};
    const std::string settings = join_path(directory, ".claude");
    if (stat(settings.c_str(), &status) != 0) {
      if (!is_inaccessible_errno()) fail_errno("stat", settings);
    } else if (status.st_uid == geteuid()) {
      ancestors.emplace_back(directory);
    }
  }
  return ancestors;
}

}  // namespace

std::string get_xdg_directory(const char* variable, const BaseDirectories& directories,
                              std::string_view home_relative_default) {
  const char* value = getenv(variable);
  return value != nullptr && value[0] == '/' ? value : join_path(directories.home, home_relative_default);
}

BaseDirectories find_base_directories() {
  std::array<char, PATH_MAX> working_directory;
  if (getcwd(working_directory.data(), working_directory.size()) == nullptr)
    fail_errno("find the working directory");
  return find_base_directories(working_directory.data());
}

BaseDirectories find_base_directories(std::string working_directory) {
  BaseDirectories directories;
  directories.working = std::move(working_directory);
  directories.home = resolve_path(find_home_directory()).real_path;

  for (std::string_view directory = directories.working; directory != "/";
       directory = get_parent_directory(directory)) {
    if (!can_access(join_path(directory, ".git"), F_OK)) continue;
    // A dotfiles repository does not make the whole home directory the project.
    if (directory == directories.home && directory != directories.working) break;
    (directories.project.empty() ? directories.project : directories.outer_projects.emplace_back()) =
        directory;
  }
  if (!directories.project.empty())
    directories.main_worktree = find_main_worktree(directories.project).value_or("");
  if (directories.project.empty()) {
    directories.project = directories.working;
    directories.outer_projects = find_ancestors_with_settings(directories);
  }

  const auto to_real_path = [&](const std::string& path) {
    return resolve_path(path, directories.home).real_path;
  };
  const char* config = getenv("CLAUDE_CONFIG_DIR");
  directories.user_settings = config != nullptr && config[0] != '\0' ? join_path(directories.working, config)
                                                                     : join_path(directories.home, ".claude");
  directories.managed_settings = get_managed_settings_directory();
  directories.state =
      to_real_path(get_xdg_directory("XDG_STATE_HOME", directories, ".local/state") + "/cordon");
  directories.cache = to_real_path(get_xdg_directory("XDG_CACHE_HOME", directories, ".cache") + "/cordon");
  return directories;
}

std::string get_per_project_directory(std::string_view base, std::string_view project) {
  std::string directory = join_path(base, "projects");
  for (const std::string_view component : split(project, '/')) {
    // Escape components so that none is "_", or a dot name that a tool or a rule would act on.
    directory += component.starts_with('_') || component.starts_with('.') ? "/_" : "/";
    directory += component;
  }
  return directory + "/_";
}

Fd acquire_settings_lock(const BaseDirectories& directories) {
  create_directories(directories.state, 0700);
  const std::string path = directories.state + "/lock";
  // Write-only, so that a sandboxed command cannot open the file and hold the lock.
  Fd lock(check_syscall(open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0200), "create", path));
  check_syscall(TEMP_FAILURE_RETRY(flock(lock.get(), LOCK_EX)), "lock", path);
  return lock;
}

}  // namespace cordon
