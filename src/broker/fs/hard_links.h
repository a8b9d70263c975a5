// pnpm and uv fill a project with hard links into a store that other projects share. A write through such a
// hard link must not modify the store or a protected file.
#pragma once

#include <ctime>
#include <map>
#include <set>

#include "broker/core/broker_context.h"
#include "broker/fs/git_delegate.h"

namespace cordon::broker {

// Returns true if HardLinks::prepare_write may need to act on `resolved`. It then requires the broker lock in
// exclusive mode.
bool has_other_hard_links(const ResolvedPath& resolved);

enum class ContentMode { preserve, discard };

class HardLinks {
 public:
  HardLinks(const BrokerContext& context, GitDelegate& git)
      : checker_(context.checker), denials_(context.denials), git_(git) {}

  // Call before an allowed write. If the file has a hard link that commands may not write to, relinks its
  // writable paths to a copy and adds a notice.
  ErrnoOr<void> prepare_write(const ResolvedPath& resolved, ContentMode content_mode);

  // Call after link(2), so that the next write needs no search.
  void record_link(const ResolvedPath& from, const ResolvedPath& to);

  // The kernel cannot list a file's hard links, so this searches the writable tree around `path`, nearest
  // directory first.
  using PathSet = std::set<std::string>;
  PathSet find_link_paths(const std::string& path, const struct stat& file);
  // Returns only the paths that an earlier search or `record_link` has found.
  PathSet list_known_links(const struct stat& file);

 private:
  using FileId = std::pair<dev_t, ino_t>;

  PathSet get_known_link_paths(const struct stat& file, bool& is_stale);
  bool search_directory(const std::string& path, const struct stat& file, std::set<FileId>& visited);
  bool is_writable_without_checks(const std::string& path);

  AccessChecker& checker_;
  DenialQueue& denials_;
  GitDelegate& git_;
  std::map<FileId, PathSet> known_link_paths_;  // For each file seen with several hard links.
  // The root and start time of the last search that traversed a whole tree.
  std::string searched_root_;
  timespec search_time_{};
};

}  // namespace cordon::broker
