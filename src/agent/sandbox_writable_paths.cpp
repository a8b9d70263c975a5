#include "agent/sandbox_writable_paths.h"

#include <algorithm>
#include <cstdlib>

#include "base/files.h"
#include "base/format.h"
#include "base/paths.h"
#include "base/search_path.h"
#include "base/word_list.h"
#include "policy/build_policy.h"

namespace cordon {
namespace {

constexpr std::string_view kCodeLoadingVariables =
    "PATH BASH_ENV ENV LD_PRELOAD LD_AUDIT LD_LIBRARY_PATH GCONV_PATH GIT_EXEC_PATH PYTHONPATH PYTHONHOME "
    "NODE_PATH PERL5LIB PERLLIB RUBYLIB GEM_HOME GEM_PATH CLASSPATH";

constexpr std::string_view kInterpreters =
    ". source sh bash dash zsh python python3 node deno bun perl ruby php";

bool is_executable_regular_file(const std::string& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) && access(path.c_str(), X_OK) == 0;
}

}  // namespace

SandboxWritablePaths::SandboxWritablePaths(const Settings& settings, const std::string& directory)
    : policy_(build_policy(settings)),
      directory_(directory.empty() ? settings.directories.working : directory) {}

bool SandboxWritablePaths::is_real_path_writable(const std::string& real_path) const {
  const BaseDirectories& directories = policy_.settings.directories;
  // An earlier command may have run in another directory of the project, or in an enclosing repository.
  const std::string& outermost =
      directories.outer_projects.empty() ? directories.project : directories.outer_projects.back();
  const bool is_in_project = is_within(real_path, outermost) && !is_within(directories.home, outermost);
  if (is_in_project || is_within(real_path, directories.cache)) return true;
  // With filesystem rules disabled every path is writable, so no safer choice exists.
  return !policy_.files.is_disabled() && policy_.files.check_write(real_path).allowed;
}

bool SandboxWritablePaths::is_sandbox_writable(std::string_view path) const {
  const CanonicalPath resolved = resolve_path(join_path(directory_, path));
  return is_real_path_writable(resolved.real_path) ||
         std::any_of(resolved.symlinks.begin(), resolved.symlinks.end(),
                     [&](const std::string& symlink_path) { return is_real_path_writable(symlink_path); });
}

bool SandboxWritablePaths::is_writable_search_entry(std::string_view directory) const {
  // A relative entry depends on the working directory, and bash and the dynamic loader expand a dollar sign
  // or a backquote.
  return !directory.starts_with('/') || directory.find_first_of("$`") != std::string_view::npos ||
         is_sandbox_writable(directory) ||
         (get_file_status(join_path(directory, ".")) && is_sandbox_writable(join_path(directory, "program")));
}

std::optional<std::string> SandboxWritablePaths::find_on_path(std::string_view name,
                                                              bool skip_writable_directories) const {
  for (const std::string& directory : split_search_path(get_search_path())) {
    std::string path = join_path(directory, name);
    if (is_executable_regular_file(path) &&
        !(skip_writable_directories && is_writable_search_entry(directory)))
      return path;
  }
  return std::nullopt;
}

std::optional<std::string> SandboxWritablePaths::find_safe_program(std::string_view name) const {
  auto path = find_on_path(name, true);
  for (const std::string& directory : split_search_path(kStandardPath)) {
    if (path && !is_sandbox_writable(*path)) return path;
    path = join_path(directory, name);
    if (!is_executable_regular_file(*path)) path.reset();
  }
  return path && !is_sandbox_writable(*path) ? path : std::nullopt;
}

bool SandboxWritablePaths::is_sandbox_writable(const Word& path) const {
  if (path.is_literal()) return is_sandbox_writable(path.text);
  const bool is_in_home =
      path.source.starts_with("~/") && path.text.find_first_of("$`*?[{") == std::string::npos;
  return !is_in_home || is_sandbox_writable(policy_.settings.directories.home + path.text.substr(1));
}

std::optional<std::string> SandboxWritablePaths::find_writable_executable(const Word& program) const {
  if (!program.is_literal() || has_character(program.text, '/')) {
    return is_sandbox_writable(program) ? std::optional(program.text) : std::nullopt;
  }
  const auto safe_path = find_on_path(program.text, true);
  if (!safe_path) return find_on_path(program.text, false);
  return is_sandbox_writable(*safe_path) ? std::optional(resolve_path(*safe_path).real_path) : std::nullopt;
}

// Checks the script that an interpreter runs, which is its first operand.
std::optional<std::string> SandboxWritablePaths::find_writable_script(const SimpleCommand& command) const {
  if (!has_word(kInterpreters, command.program_name())) return std::nullopt;
  const auto script = std::find_if(command.words.begin() + 1, command.words.end(),
                                   [](const Word& word) { return !word.text.starts_with('-'); });
  // The operand of -c is code, not a file name.
  if (script == command.words.end() ||
      (script->is_literal() && access(join_path(directory_, script->text).c_str(), F_OK) != 0)) {
    return std::nullopt;
  }
  return is_sandbox_writable(*script) ? std::optional(script->text) : std::nullopt;
}

std::optional<std::string> SandboxWritablePaths::find_writable_program(const Script& script) const {
  for (const SimpleCommand& command : script.commands) {
    if (command.words.empty()) continue;
    if (auto found = find_writable_executable(command.words[0])) return found;
    if (auto found = find_writable_script(command)) return found;
  }
  return std::nullopt;
}

Strings SandboxWritablePaths::sanitize_environment(Strings& dropped) const {
  Strings environment;
  bool has_path = false;
  for (char** variable = environ; *variable != nullptr; ++variable) {
    const std::string_view text = *variable;
    const std::string_view name = text.substr(0, text.find('='));
    if (!has_word(kCodeLoadingVariables, name) || name.size() == text.size()) {
      environment.emplace_back(text);
      continue;
    }
    std::string list(text.substr(name.size() + 1));
    if (name == "LD_PRELOAD") std::replace(list.begin(), list.end(), ' ', ':');
    if (name == "LD_LIBRARY_PATH") std::replace(list.begin(), list.end(), ';', ':');
    Strings kept;
    for (std::string& entry : list.empty() ? Strings() : split_search_path(list)) {
      // The dynamic loader searches the library path for a name without a slash, and ENV is also commonly a
      // deployment name.
      const bool is_bare_name = has_word("LD_PRELOAD LD_AUDIT ENV", name) && !has_character(entry, '/');
      if (is_bare_name ? entry == "." : is_writable_search_entry(entry)) {
        dropped.push_back(format_text("{}: {}", name, entry));
      } else {
        kept.push_back(std::move(entry));
      }
    }
    if (kept.empty()) continue;
    environment.push_back(format_text("{}={}", name, join(kept, ":")));
    has_path |= name == "PATH";
  }
  // If PATH is unset, bash also searches the working directory.
  if (!has_path) environment.push_back(format_text("PATH={}", kStandardPath));
  return environment;
}

}  // namespace cordon
