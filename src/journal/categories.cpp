#include "journal/categories.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <ranges>

#include "base/paths.h"
#include "base/word_list.h"

namespace cordon::journal {
namespace {

// Only tools write in a directory with one of these names.
constexpr std::string_view kGeneratedDirectories =
    "node_modules __pycache__ .venv venv .tox .nox .mypy_cache .pytest_cache .ruff_cache .gradle .next .nuxt "
    ".svelte-kit .turbo .parcel-cache .angular .dart_tool .zig-cache .stack-work dist-newstyle CMakeFiles";
constexpr std::string_view kGeneratedExtensions = "o pyc class rlib rmeta gch pch tsbuildinfo";

// A directory with one of these names is a build's output only if one of the markers exists.
struct OutputDirectory {
  std::string_view name_prefix;
  std::string_view markers;
};
constexpr auto kOutputDirectories = std::to_array<OutputDirectory>({
    {"target", "CACHEDIR.TAG maven-status"},
    {"build", "CMakeCache.txt meson-private ../build.gradle ../build.gradle.kts"},
    {"cmake-build-", "CMakeCache.txt"},
    {"_build", "../mix.exs ../dune-project"},
    {"dist", "../package.json"},
    {"obj", "project.assets.json"},
});

// The entries of a git directory that end the name of a submodule, which may contain slashes.
constexpr std::string_view kGitSubdirectories = "objects refs logs lfs hooks info worktrees reftable";

}  // namespace

bool PathClassifier::is_in_project(std::string_view path) const {
  return is_within(path, project_) ||
         std::ranges::any_of(git_directories_,
                             [&](const std::string& directory) { return is_within(path, directory); });
}

std::string_view PathClassifier::find_git_directory(std::string_view path) const {
  constexpr std::string_view kComponent = "/.git/";
  size_t length = 0;
  // A linked worktree's common directory is last, and contains the worktree's git directory.
  for (const std::string& directory : git_directories_) {
    if (is_below(path, directory)) length = directory.size();
  }
  if (const size_t index = length == 0 ? path.find(kComponent, project_.size()) : std::string_view::npos;
      index != std::string_view::npos)
    length = index + kComponent.size() - 1;
  if (length == 0 || !path.substr(length).starts_with("/modules/")) return path.substr(0, length);
  for (const auto component : std::views::split(path.substr(length), '/')) {
    if (has_word(kGitSubdirectories, std::string_view(component)))
      return path.substr(0, component.data() - path.data() - 1);
  }
  return get_parent_directory(path);
}

bool PathClassifier::is_output_directory(std::string_view path) {
  const std::string_view name = get_basename(path);
  const auto rule = std::ranges::find_if(kOutputDirectories, [&](const OutputDirectory& candidate) {
    return name == candidate.name_prefix ||
           (name.starts_with(candidate.name_prefix) && !candidate.markers.contains(".."));
  });
  if (rule == kOutputDirectories.end()) return false;
  if (const auto found = output_directories_.find(path); found != output_directories_.end())
    return found->second;
  const auto has_marker = [&](std::string_view marker) {
    return access(normalize_path(join_path(path, marker)).c_str(), F_OK) == 0;
  };
  // CMake can also build in a source directory.
  return output_directories_[std::string(path)] =
             std::ranges::any_of(split(rule->markers, ' '), has_marker) && !has_marker("CMakeLists.txt");
}

Category PathClassifier::classify_path(std::string_view path) {
  if (const std::string_view git_directory = find_git_directory(path); !git_directory.empty()) {
    const std::string_view name = get_relative_path(path, git_directory);
    return is_within(name, "objects") || is_within(name, "lfs") ? Category::git_object : Category::git_state;
  }
  if (!is_below(path, project_)) return Category::file;
  for (const auto component : std::views::split(get_relative_path(path, project_), '/')) {
    const std::string_view name(component);
    if (has_word(kGeneratedDirectories, name) ||
        is_output_directory(path.substr(0, name.data() + name.size() - path.data())))
      return Category::regenerable;
  }
  const std::string_view name = get_basename(path);
  return name.contains('.') && has_word(kGeneratedExtensions, name.substr(name.rfind('.') + 1))
             ? Category::regenerable
             : Category::file;
}

}  // namespace cordon::journal
