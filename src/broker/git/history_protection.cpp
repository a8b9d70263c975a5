#include "broker/git/history_protection.h"

#include <poll.h>
#include <sys/syscall.h>

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "base/format.h"
#include "base/paths.h"
#include "base/word_list.h"
#include "broker/core/program_kind.h"
#include "git/format/config.h"
#include "git/format/gitfile.h"
#include "git/format/index.h"
#include "git/format/repository.h"

namespace cordon::broker {
namespace {

using enum HistoryPart;

constexpr const char* kHistoryRule =
    "it holds the repository's history, which only git may remove, empty or move";
constexpr std::string_view kLockSuffix = ".lock";

std::string read_resolved_file(const ResolvedPath& resolved) {
  const Reply opened = reopen_file(resolved.open_path_fd(), O_RDONLY | O_NONBLOCK);
  get_or_throw(opened.result, "read", resolved.path);
  return read_all(opened.file.get(), resolved.path, kMaxIndexSize);
}

std::string read_current_branch(const std::string& git_directory) {
  return std::string(parse_symbolic_ref(read_file(git_directory + "/HEAD").value_or("")).value_or(""));
}

// rm -r, find and the recursive delete functions of most languages pass a directory fd; git libraries pass
// full paths.
bool is_tree_walk(const Syscall& call) {
  return call.get_int_argument(0) != AT_FDCWD;
}

bool has_exited(const Fd& pidfd) {
  pollfd poll_fd{pidfd.get(), POLLIN, 0};
  return poll(&poll_fd, 1, 0) != 0;
}

}  // namespace

bool HistoryProtection::is_listed_in_gitmodules(const std::string& git_directory,
                                                const std::string& name) const {
  const Policy& policy = checker_.policy();
  const bool is_project_repository =
      policy.host_paths.repository && policy.host_paths.repository->git_directory == git_directory;
  if (!is_project_repository && get_basename(git_directory) != ".git") return true;
  const auto text =
      read_file(join_path(is_project_repository ? std::string_view(policy.settings.directories.project)
                                                : get_parent_directory(git_directory),
                          ".gitmodules"));
  return !text || std::ranges::contains(parse_git_config(*text).settings, name, &GitSetting::subsection);
}

// A submodule's history is protected while the superproject still uses it. `git submodule deinit` removes it
// from the config, and `git rm` from .gitmodules. A missing .gitmodules is not conclusive, since the same
// recursive delete may have removed it.
std::optional<HistoryProtection::Location> HistoryProtection::find_submodule_location(
    const std::string& git_directory, std::string_view path, bool is_directory) {
  const std::string common_directory = find_common_directory(git_directory);
  for (const GitSetting& setting :
       parse_git_config(read_file(common_directory + "/config").value_or("")).settings) {
    if (setting.section != "submodule" || setting.name != "url" || !setting.subsection) continue;
    const std::string submodule = git_directory + "/modules/" + *setting.subsection;
    const bool is_ancestor = is_within(submodule, path);
    if ((!is_ancestor && !is_within(path, submodule)) ||
        !is_listed_in_gitmodules(git_directory, *setting.subsection))
      continue;
    if (is_ancestor) return Location{git_directory, "", directory};
    if (path == submodule + "/config") return Location{submodule, "config", structural};
    return find_location_in(submodule, path, is_directory);
  }
  return std::nullopt;
}

std::optional<HistoryProtection::Location> HistoryProtection::find_location_in(
    const std::string& git_directory, std::string_view path, bool is_directory) {
  const std::string_view name = get_relative_path(path, git_directory);
  if (is_within(name, "modules")) return find_submodule_location(git_directory, path, is_directory);
  if (name == "worktrees") return Location{git_directory, "", directory};
  if (is_below(name, "worktrees")) {
    // A linked worktree's history is protected while the worktree exists.
    const std::string worktree = join_path(git_directory, name.substr(0, name.find('/', name.find('/') + 1)));
    const auto gitfile = resolve_gitfile(worktree + "/gitdir");
    if (!gitfile || !might_exist(*gitfile)) return std::nullopt;
    return path == worktree ? Location{git_directory, "", directory}
                            : find_location_in(worktree, path, is_directory);
  }
  const HistoryPart part = classify_history_path(name, is_directory);
  return part == none ? std::nullopt : std::optional(Location{git_directory, std::string(name), part});
}

std::optional<HistoryProtection::Location> HistoryProtection::find_location(std::string_view path,
                                                                            bool is_directory) {
  const std::string_view git_directory =
      checker_.rules().find_main_git_directory(path, checker_.filesystem());
  return git_directory.empty() ? std::nullopt
                               : find_location_in(std::string(git_directory), path, is_directory);
}

bool HistoryProtection::is_history_path(std::string_view path) {
  return find_location(path, false).has_value();
}

std::optional<HistoryProtection::Location> HistoryProtection::find_protected_location(
    const Syscall& call, const ResolvedPath& resolved) {
  // The cheap checks come first, since git writes thousands of objects.
  if (get_basename(resolved.path).starts_with("tmp_obj_") ||
      checker_.rules().find_main_git_directory(resolved.path, checker_.filesystem()).empty() ||
      classify_program(*call.caller, checker_.rules()) == ProgramKind::git || !resolved.get_status()) {
    return std::nullopt;
  }
  const bool is_directory = S_ISDIR(resolved.get_status()->st_mode);
  // An empty file results from a crash, and removing it is the usual repair.
  return is_directory || resolved.get_status()->st_size > 0 ? find_location(resolved.path, is_directory)
                                                            : std::nullopt;
}

HistoryProtection::ProcessActivity& HistoryProtection::get_activity(const Syscall& call) {
  const pid_t process = call.caller->process();
  if (const auto found = activities_.find(process);
      found != activities_.end() && !has_exited(found->second.pidfd))
    return found->second;
  std::erase_if(activities_, [](const auto& entry) { return has_exited(entry.second.pidfd); });
  Fd pidfd(check_syscall(syscall(SYS_pidfd_open, process, 0), "open a pidfd for the calling process"));
  return activities_.insert_or_assign(process, ProcessActivity{std::move(pidfd)}).first->second;
}

void HistoryProtection::record_creation(const Syscall& call, const ResolvedPath& resolved) {
  const std::string_view path = resolved.path;
  const bool is_lock = path.ends_with(kLockSuffix);
  const bool is_pack = path.ends_with(".pack") || path.ends_with(".idx") || path.ends_with("/gc.pid");
  if ((!is_lock && !is_pack) || checker_.rules().find_main_git_directory(path, checker_.filesystem()).empty())
    return;
  const ProgramKind kind = classify_program(*call.caller, checker_.rules());
  if (kind == ProgramKind::git || kind == ProgramKind::file_utility) return;
  if (is_pack) {
    get_activity(call).has_packed = true;
  } else if (const auto locked_location =
                 find_location(path.substr(0, path.size() - kLockSuffix.size()), false)) {
    get_activity(call).has_locked_ref |= locked_location->part != local_state;
  }
}

bool HistoryProtection::is_maintenance(const Syscall& call, const Location& location,
                                       const ResolvedPath& resolved) {
  const ProcessActivity& activity = get_activity(call);
  if (location.part == object) return activity.has_packed;
  const bool is_ref_data = location.part == ref || location.part == packed_refs || location.part == reflog;
  return is_ref_data && activity.has_locked_ref && !S_ISDIR(resolved.get_status()->st_mode);
}

// go-git and isomorphic-git take no locks, so their ref deletions are indistinguishable from those of a
// script in the same language.
bool HistoryProtection::can_delete_without_lock(const Syscall& call) {
  return !get_activity(call).was_denied &&
         classify_program(*call.caller, checker_.rules()) == ProgramKind::other;
}

Errno HistoryProtection::deny_and_roll_back(const Syscall& call, const ResolvedPath& resolved) {
  ProcessActivity& activity = get_activity(call);
  activity.was_denied = true;
  // The process is evidently removing files indiscriminately, so restore the files that it already removed.
  for (const RemovedFile& file : std::exchange(activity.provisional_removals, {})) {
    const std::string parent(get_parent_directory(file.path));
    create_directories(parent, 0755);
    const Fd parent_fd = open_no_symlinks(AT_FDCWD, parent, O_PATH | O_DIRECTORY);
    const std::string name(get_basename(file.path));
    if (parent_fd && !might_exist(name, parent_fd.get()))
      replace_file_preserving_metadata(name, file.bytes, file.status, parent_fd.get());
  }
  return denials_.deny(Access::write, resolved.path,
                       make_built_in_denial(RuleId::git_history, kHistoryRule,
                                            "use git for it, or make this change outside the sandbox"));
}

ErrnoOr<void> HistoryProtection::check_removal(const Syscall& call, const ResolvedPath& resolved) {
  const auto location = find_protected_location(call, resolved);
  if (!location) return {};
  // rmdir removes only an empty directory. No git library deletes all branches or tags and then their
  // directory.
  if (location->part == directory) {
    const bool is_bulk_removal =
        has_word("refs/heads refs/tags", location->name) && !get_activity(call).provisional_removals.empty();
    if (is_bulk_removal) return deny_and_roll_back(call, resolved);
    return {};
  }
  if (!is_tree_walk(call) && is_maintenance(call, *location, resolved)) return {};
  const bool is_provisional =
      location->part == ref
          ? can_delete_without_lock(call) && location->name != read_current_branch(location->git_directory)
          : location->part == local_state && !get_activity(call).was_denied;
  if (!is_provisional || is_tree_walk(call) || !S_ISREG(resolved.get_status()->st_mode))
    return deny_and_roll_back(call, resolved);
  std::vector<RemovedFile>& removed = get_activity(call).provisional_removals;
  removed.push_back({resolved.path, read_resolved_file(resolved), *resolved.get_status()});
  // Deleting one ref is typical of a library's deleteBranch. Deleting several may be an indiscriminate
  // script, so their object IDs are reported.
  for (size_t index = removed.size() == 2 ? 0 : removed.size() - 1;
       removed.size() > 1 && index < removed.size(); ++index) {
    if (const auto object_id = parse_ref_id(removed[index].bytes))
      denials_.add_notice(format_text("a program other than git deleted {}, which was {}",
                                      denials_.shorten_path(removed[index].path), *object_id));
  }
  return {};
}

ContentFilter HistoryProtection::make_ref_filter(const Syscall& call, const Location& location,
                                                 const ResolvedPath& resolved) {
  if (location.part != packed_refs) {
    return [](std::string_view text) {
      if (!parse_ref_id(text) && !parse_symbolic_ref(text)) throw Error(kHistoryRule);
      return std::string(text);
    };
  }
  return [old_text = read_resolved_file(resolved), is_locked = get_activity(call).has_locked_ref,
          may_delete = can_delete_without_lock(call),
          branch = read_current_branch(location.git_directory)](std::string_view text) {
    const auto names = parse_packed_ref_names(text);
    const auto is_wrongly_deleted = [&](std::string_view name) {
      return !names->contains(name) && (!may_delete || text.empty() || name == branch);
    };
    if (!names || (!is_locked && std::ranges::any_of(parse_packed_ref_names(old_text).value_or(*names),
                                                     is_wrongly_deleted)))
      throw Error(kHistoryRule);
    return std::string(text);
  };
}

ErrnoOr<void> HistoryProtection::check_rename(const Syscall& call, const ResolvedPath& from,
                                              const ResolvedPath& to) {
  if (const auto source = find_protected_location(call, from);
      source && source->part != local_state && !is_maintenance(call, *source, from)) {
    return deny_and_roll_back(call, from);
  }
  const auto target = find_protected_location(call, to);
  if (!target || target->part == local_state || S_ISDIR(to.get_status()->st_mode)) return {};
  if (!S_ISREG(from.get_status()->st_mode)) return deny_and_roll_back(call, to);
  if (target->part == ref || target->part == head || target->part == packed_refs) {
    try {
      make_ref_filter(call, *target, to)(read_resolved_file(from));
      return {};
    } catch (const Error&) {
      return deny_and_roll_back(call, to);
    }
  }
  // A git implementation that writes an existing object renames its temporary file over that object.
  const bool is_rewrite = target->part == object ? is_within(from.path, target->git_directory + "/objects") &&
                                                       from.get_status()->st_size > 0
                                                 : from.component.ends_with(kLockSuffix);
  if (is_rewrite || is_maintenance(call, *target, to)) return {};
  return deny_and_roll_back(call, to);
}

ErrnoOr<void> HistoryProtection::check_truncation(const Syscall& call, const ResolvedPath& resolved) {
  const auto location = find_protected_location(call, resolved);
  if (!location || location->part == local_state || is_maintenance(call, *location, resolved)) return {};
  return deny_and_roll_back(call, resolved);
}

ErrnoOr<ContentFilter> HistoryProtection::check_open(const Syscall& call, const ResolvedPath& resolved,
                                                     uint64_t flags) {
  const auto location = find_protected_location(call, resolved);
  if (!location || location->part == local_state) return ContentFilter();
  if (location->part == ref || location->part == head || location->part == packed_refs)
    return make_ref_filter(call, *location, resolved);
  const bool only_appends = location->part != object && (flags & (O_APPEND | O_TRUNC)) == O_APPEND;
  if (only_appends || is_maintenance(call, *location, resolved)) return ContentFilter();
  return deny_and_roll_back(call, resolved);
}

}  // namespace cordon::broker
