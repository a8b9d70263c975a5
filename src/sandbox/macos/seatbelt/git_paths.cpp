#include "sandbox/macos/seatbelt/git_paths.h"

#include <algorithm>

#include "git/format/layout.h"
#include "sandbox/macos/seatbelt/patterns.h"

namespace cordon::seatbelt {
namespace {

std::string make_component_regex(const Strings& alternatives) {
  return "/" + make_alternation_regex(alternatives);
}

class GitDirectoryMatcher {
 public:
  explicit GitDirectoryMatcher(const HostPaths& host_paths) {
    const Strings git_directories = host_paths.get_git_directories();
    for (const std::string& directory : git_directories) {
      const auto is_ancestor = [&](const std::string& other) { return is_below(directory, other); };
      if (std::ranges::none_of(split(directory, '/'), is_dot_git) &&
          std::ranges::none_of(git_directories, is_ancestor))
        nonstandard_directories_.push_back(directory);
    }
  }

  // Matches the paths whose part after a git directory matches `expression`.
  Filter operator()(const std::string& expression) const {
    Filter filter = Filter::regex(make_component_regex({".git"}) + expression);
    for (const std::string& directory : nonstandard_directories_)
      filter |= match_below(directory, expression);
    return filter;
  }

 private:
  Strings nonstandard_directories_;
};

// uv creates an empty .git file at this depth of its cache. The file's ancestors are pinned, so it cannot be
// moved elsewhere.
constexpr const char* kCacheMarker = "/[^/]+/[^/]+/\\.git$";
constexpr const char* kCacheMarkerAncestors = "/[^/]+(/[^/]+)?$";

Filter match_immutable_git_paths(const GitDirectoryMatcher& match_in_git) {
  // A rebase's todo list can contain commands.
  const std::string control_files =
      make_component_regex({"config", "config.worktree", "commondir", "hooks", "rebase-merge", "sequencer"}) +
      kComponentEnd;
  const std::string remotes = make_component_regex({"remotes", "branches"}) + kComponentEnd;
  const std::string worktree = "(" + make_component_regex({"worktrees"}) + "/[^/]+)?";
  const std::string ref_component = "/[^./][^/]*";
  // The control file names are safe as components of a branch name, where no sibling HEAD can exist.
  const Filter branches = match_in_git("(/logs)?/refs/(heads|tags|remotes" + ref_component + ref_component +
                                       ")(" + ref_component + ")+$");
  return match_in_git(worktree + control_files) |
         match_in_git("(/logs)?/refs/remotes/[^/]+" + control_files) |
         match_in_git(kAnyComponents + control_files).without(branches) | match_in_git(worktree + remotes) |
         match_in_git(make_component_regex({"modules"}) + kAnyComponents + remotes)
             .without(Filter::regex("/refs/remotes(/|$)"));
}

}  // namespace

GitPaths find_git_paths(const HostPaths& host_paths) {
  const GitDirectoryMatcher match_in_git(host_paths);
  const Filter marker = host_paths.cache.empty()
                            ? Filter()
                            : match_below(host_paths.cache, kCacheMarker) & match_regular_files();
  const Filter marker_ancestors =
      host_paths.cache.empty() ? Filter()
                               : match_below(host_paths.cache, kCacheMarkerAncestors) & match_directories();

  const Filter in_submodules = match_in_git(make_component_regex({"modules"}) + kComponentEnd)
                                   .without(match_in_git("/modules(/[^/]+)+/(objects|refs)/"));
  const Filter allowed_heads = match_in_git("(/worktrees/[^/]+)?(/logs)?/HEAD$") | in_submodules;
  const Filter new_heads =
      Filter::regex(make_component_regex({"HEAD"}) + "$").without(match_directories() | allowed_heads);
  const std::string logs = "(" + make_component_regex({"logs"}) + ")?$";
  const Filter head_directories =
      (match_in_git(logs) | match_in_git(make_component_regex({"worktrees"}) + "(/[^/]+)?" + logs) |
       in_submodules)
          .without(match_regular_files());
  // git clone creates a HEAD in refs/remotes/origin.
  const Filter remote_head_directories = match_in_git(kAnyComponents + make_component_regex({"refs"}) + "(" +
                                                      make_component_regex({"remotes"}) + "(/[^/]+)?)?$") &
                                         match_directories();

  return {match_immutable_git_paths(match_in_git) |
              Filter::regex(make_component_regex({".git"}) + "$").without(marker),
          {.modification = new_heads,
           .creation = new_heads | head_directories | (match_in_git("/") & match_symlinks()),
           .removal = head_directories | remote_head_directories | marker_ancestors}};
}

}  // namespace cordon::seatbelt
