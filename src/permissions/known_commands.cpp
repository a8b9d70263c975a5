#include "permissions/known_commands.h"

#include <fnmatch.h>

#include <algorithm>
#include <set>
#include <span>

#include "base/files.h"
#include "base/paths.h"
#include "base/word_list.h"

namespace cordon {
namespace {

using Words = std::span<const Word>;

// No argument makes these programs write a file or start another program.
constexpr std::string_view kReadOnlyPrograms =
    ": [ basename cat cd cmp comm cut df diff dirname du echo egrep false fgrep grep head id ls nl printf "
    "pwd "
    "read readlink realpath rev seq sleep stat tac tail test tr true type uname wc which whoami";

// Returns whether one of `words` equals or abbreviates one of `long_options`, or contains one of the short
// options in `letters`.
bool has_option(Words words, std::string_view letters, std::string_view long_options) {
  return std::any_of(words.begin(), words.end(), [&](const Word& word) {
    const std::string_view text = word.text;
    if (!text.starts_with("--")) return text.starts_with('-') && text.find_first_of(letters) != text.npos;
    const std::string_view name = text.substr(0, text.find('='));
    const auto options = split(long_options, ' ');
    return name.size() > 2 &&
           std::any_of(options.begin(), options.end(), [&](auto option) { return option.starts_with(name); });
  });
}

bool are_all_listed(Words words, std::string_view list) {
  return std::all_of(words.begin(), words.end(), [&](const Word& word) { return has_word(list, word.text); });
}

bool is_read_only_git(Words words) {
  while (!words.empty() &&
         (words[0].equals_literal("--no-pager") || (words[0].equals_literal("-C") && words.size() > 1))) {
    words = words.subspan(words[0].equals_literal("-C") ? 2 : 1);
  }
  if (words.empty()) return false;
  const std::string& subcommand = words[0].text;
  words = words.subspan(1);
  if (has_word("branch tag remote", subcommand))
    return are_all_listed(words, "-a -r -v -vv -l --list --show-current");
  return has_word(
             "status log diff show blame shortlog describe rev-parse rev-list ls-files ls-tree --version",
             subcommand) &&
         !has_option(words, "", "--output --ext-diff --help");
}

bool is_directory_change(const SimpleCommand& command) {
  return has_word("cd pushd popd", command.program_name());
}

// Returns the absolute path for `word`, which may contain wildcards, if it can be determined statically.
// `directory` is empty after a cd to an unknown directory.
std::optional<std::string> resolve_static_path(const Word& word, std::string_view directory,
                                               const BaseDirectories& directories) {
  const std::string& text = word.text;
  if (text.empty()) return std::nullopt;
  const std::string_view start = std::string_view(text).substr(0, text.find('/'));
  const bool is_home = !word.is_literal() && has_word("~ $HOME ${HOME}", start);
  const bool is_working_directory = !word.is_literal() && has_word("~+ $PWD ${PWD} $(pwd) `pwd`", start);
  const std::string rest = is_home || is_working_directory ? "." + text.substr(start.size()) : text;
  if (!word.is_literal() && rest.find_first_of("$`~") != std::string::npos) return std::nullopt;
  std::string path = join_path(is_home ? directories.home : directory, rest);
  return path.starts_with('/') ? std::optional(std::move(path)) : std::nullopt;
}

std::optional<std::string> find_critical_directory(std::string path, const BaseDirectories& directories) {
  // Emptying a directory counts as removing it. Otherwise rm follows a final symlink only before a trailing
  // slash.
  while (path.ends_with("/*") || path.ends_with("/*/")) path.erase(path.rfind('*'));
  const std::string_view name = get_basename(path);
  path = normalize_path(join_path(resolve_path(get_parent_directory(path)).real_path, name));
  for (const std::string& critical_directory : {directories.project, directories.home}) {
    for (std::string directory = critical_directory;;
         directory = std::string(get_parent_directory(directory))) {
      if (directory == path || fnmatch(path.c_str(), directory.c_str(), FNM_PATHNAME) == 0) return directory;
      if (directory == "/") break;
    }
  }
  return std::nullopt;
}

std::set<std::string> resolve_cd_targets(const SimpleCommand& cd,
                                         const std::set<std::string>& working_directories,
                                         const BaseDirectories& directories) {
  if (cd.words.size() == 1) return {directories.home};
  std::set<std::string> targets;
  for (const std::string& directory : working_directories) {
    const auto path = resolve_static_path(cd.words.back(), directory, directories);
    targets.insert(path ? normalize_path(*path) : "");
  }
  return targets;
}

}  // namespace

bool is_read_only(const SimpleCommand& command) {
  if (command.words.empty() || !command.assignments.empty() || !command.words[0].is_literal()) return false;
  const std::string& program = command.words[0].text;
  if (has_word(kReadOnlyPrograms, program)) return true;
  const Words words = Words(command.words).subspan(1);
  const auto is_known = [](const Word& word) { return word.is_literal() || !word.may_be_option(); };
  const auto is_split = [](const Word& word) {
    return word.kind == Word::Kind::any && word.text.find_first_of("$`") != std::string::npos;
  };
  if (!std::all_of(words.begin(), words.end(), is_known) ||
      std::any_of(words.begin(), words.end(), is_split)) {
    return false;
  }
  if (program == "git") return is_read_only_git(words);
  if (program == "sort") return !has_option(words, "oT", "--output --compress-program --temporary-directory");
  if (program == "rg") return !has_option(words, "z", "--pre --hostname-bin --search-zip");
  if (program == "uniq") return are_all_listed(words, "-c -d -u -i");
  if (program == "command") return !words.empty() && words[0].equals_literal("-v");
  return program == "find" && std::none_of(words.begin(), words.end(), [](const Word& word) {
           return has_word("-exec -execdir -ok -okdir -delete -fls -fprint -fprint0 -fprintf", word.text);
         });
}

bool is_project_file(const Word& path, const BaseDirectories& directories, bool is_confined) {
  if (!path.is_literal()) return false;
  const std::string real =
      resolve_path(join_path(directories.working, path.text), directories.working).real_path;
  if (!is_below(real, directories.project)) return false;
  return is_confined || real.find("/.", directories.project.size()) == std::string::npos;
}

bool is_project_edit(const SimpleCommand& command, const BaseDirectories& directories, bool is_confined) {
  if (command.words.empty() || !command.assignments.empty()) return false;
  const std::string& program = command.words[0].text;
  if (!has_word("mkdir touch rm rmdir", program) && !(is_confined && has_word("cp mv", program)))
    return false;
  return std::all_of(command.words.begin() + 1, command.words.end(), [&](const Word& word) {
    if (word.may_be_option())
      return word.is_literal() && word.text.find_first_not_of("-afnprRv") == word.text.npos;
    return is_project_file(word, directories, is_confined) ||
           (word.equals_literal(".") && has_word("cp mv", program));
  });
}

bool can_change_sandbox(const SimpleCommand& command) {
  return command.program_name() == "cordon" && command.words.size() > 1 &&
         !(command.words[1].is_literal() &&
           has_word("why config check doctor help --help -h --version", command.words[1].text));
}

bool has_directory_change(const Script& script) {
  return std::any_of(script.commands.begin(), script.commands.end(), is_directory_change);
}

std::optional<std::string> find_critical_removal(const Script& script, const BaseDirectories& directories) {
  constexpr size_t kMaxDirectories = 16;
  // A cd may fail or be local to a subshell, so it is certain only within the same && chain.
  std::set<std::string> possible_directories{directories.working};
  std::set<std::string> after_cd;
  int chain_of_cd = -1;
  for (const SimpleCommand& command : script.commands) {
    const std::set<std::string>& working_directories =
        command.chain_id == chain_of_cd ? after_cd : possible_directories;
    if (is_directory_change(command)) {
      after_cd = resolve_cd_targets(command, working_directories, directories);
      chain_of_cd = command.chain_id;
      if (possible_directories.size() < kMaxDirectories)
        possible_directories.insert(after_cd.begin(), after_cd.end());
    }
    if (!has_word("rm rmdir", command.program_name())) continue;
    for (const Word& word : Words(command.words).subspan(1)) {
      for (const std::string& directory : working_directories) {
        const auto path =
            word.text.starts_with('-') ? std::nullopt : resolve_static_path(word, directory, directories);
        if (auto critical_directory = path ? find_critical_directory(*path, directories) : std::nullopt)
          return critical_directory;
      }
    }
  }
  return std::nullopt;
}

}  // namespace cordon
