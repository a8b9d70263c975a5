#include "policy/fs/nested_paths.h"

#include <algorithm>
#include <climits>

#include "base/dac_read_search.h"
#include "base/error.h"
#include "base/files.h"
#include "base/paths.h"
#include "base/string_record.h"
#include "git/format/layout.h"
#include "tools/protected_names.h"

namespace cordon {
namespace {

constexpr std::chrono::milliseconds kMinScanDurationToCache{10};
constexpr const char* kNestedPathsHeader = "cordon nested paths 1";

}  // namespace

bool NestedPaths::is_expired(int cost_factor) const {
  const Clock::duration age = Clock::now() - scan_time_;
  return age < Clock::duration::zero() || age > scan_duration_ * cost_factor;
}

void NestedPaths::scan_directory(const Policy& policy, const Fd& directory, const std::string& path,
                                 bool is_protected) {
  // The user's programs cannot load files from a directory that the user cannot list or search.
  if ((!directory || faccessat(directory.get(), ".", X_OK, AT_EACCESS) != 0) && is_inaccessible_errno())
    return;
  const std::vector<DirectoryEntry> entries =
      list_directory(".", check_syscall(directory.get(), "list", path));
  const auto has_entry = [&](const char* name) {
    return std::ranges::any_of(
        entries, [&](const DirectoryEntry& entry) { return equals_ignoring_case(entry.name, name); });
  };
  if (has_git_directory_layout(has_entry)) bare_repositories.push_back(path);
  for (const DirectoryEntry& entry : entries) {
    if (is_dot_git(entry.name) && !policy.files.is_workspace_root(path)) worktrees.push_back(path);
    if (entry.type != S_IFLNK && entry.type != S_IFDIR) continue;
    const bool is_entry_protected = is_protected || is_run_by_tools(get_basename(path), entry.name);
    std::string child = join_path(path, entry.name);
    if (entry.type == S_IFLNK) {
      if (is_entry_protected || is_agent_directory(entry.name)) symlinks.push_back(std::move(child));
    } else if (!is_dot_git(entry.name) && entry.name != "node_modules" && entry.name != "site-packages" &&
               child.size() < PATH_MAX) {
      scan_directory(policy, open_no_symlinks(directory.get(), entry.name, O_RDONLY | O_DIRECTORY), child,
                     is_entry_protected);
    }
  }
}

bool NestedPaths::load(const std::string& file) try {
  const Strings fields = decode_string_record(read_file(file).value_or("")).value_or(Strings());
  if (fields.size() != 6 || fields[0] != kNestedPathsHeader) return false;
  scan_time_ = Clock::time_point(Clock::duration(parse_number(fields[1]).value_or(0)));
  scan_duration_ = Clock::duration(parse_number(fields[2]).value_or(0));
  worktrees = decode_string_record(fields[3]).value_or(Strings());
  bare_repositories = decode_string_record(fields[4]).value_or(Strings());
  symlinks = decode_string_record(fields[5]).value_or(Strings());
  return !is_expired(kDefaultCostFactor);
} catch (const Error&) {
  return false;
}

void NestedPaths::save(const std::string& file) const try {
  replace_file(
      file,
      encode_string_record({kNestedPathsHeader, std::to_string(scan_time_.time_since_epoch().count()),
                            std::to_string(scan_duration_.count()), encode_string_record(worktrees),
                            encode_string_record(bare_repositories), encode_string_record(symlinks)}),
      0600);
} catch (const Error&) {
  return;  // The next run scans again.
}

NestedPaths NestedPaths::load_or_scan(const Policy& policy) {
  const BaseDirectories& directories = policy.settings.directories;
  // The file is outside the writable part of the cache, so no sandboxed command can modify it.
  const std::string file = policy.host_paths.cache.empty()
                               ? ""
                               : join_path(get_parent_directory(policy.host_paths.cache), "nested-paths");
  if (NestedPaths cached; !file.empty() && cached.load(file)) return cached;

  NestedPaths result;
  result.scan_time_ = Clock::now();
  if (!is_within(directories.home, directories.project)) {
    const ScopedDacReadSearch dac_read_search;
    result.scan_directory(policy, open_no_symlinks(AT_FDCWD, directories.project, O_RDONLY | O_DIRECTORY),
                          directories.project, false);
  }
  result.scan_duration_ = Clock::now() - result.scan_time_;
  if (!file.empty() && result.scan_duration_ > kMinScanDurationToCache) result.save(file);
  return result;
}

}  // namespace cordon
