#include "git/provenance/service/ref_tips.h"

#include <algorithm>

#include "base/error.h"
#include "base/file_state.h"
#include "base/files.h"
#include "base/paths.h"
#include "git/format/layout.h"

namespace cordon::provenance {
namespace {

constexpr size_t kHexIdLength = 40;
constexpr size_t kMaxRefsSize = 256 << 20;
constexpr size_t kMaxTips = 2'000'000;
constexpr long kMaxRefDepth = 100;

class RefTipReader {
 public:
  explicit RefTipReader(int dir_fd) : dir_fd_(dir_fd) {}

  RefTips read_all_tips() {
    read_refs_recursively("packed-refs");
    for (const DirectoryEntry& entry : list_entries("worktrees"))
      read_worktree_refs(join_path("worktrees", entry.name));
    read_refs_recursively("logs/refs/stash");  // The only record of older stashes.
    read_worktree_refs(".");
    return std::move(tips_);
  }

 private:
  // Returns an invalid Fd if `path` cannot be opened. A symlink makes the result incomplete: git would follow
  // it, and its target can change undetected.
  Fd open_entry(const std::string& path) {
    Fd file = open_no_symlinks(dir_fd_, path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
    if (!file && !is_missing_path_errno()) tips_.is_complete = false;
    return file;
  }

  std::vector<DirectoryEntry> list_entries(const std::string& path) {
    const Fd directory = open_entry(path);
    return directory ? list_directory(".", directory.get()) : std::vector<DirectoryEntry>();
  }

  void read_worktree_refs(const std::string& path) {
    read_refs_recursively(path + "/refs");
    for (const DirectoryEntry& entry : list_entries(path)) {
      if (equals_ignoring_case(entry.name, "reftable")) tips_.is_complete = false;
      if (is_head_name(entry.name)) read_refs_recursively(join_path(path, entry.name));
    }
  }

  void read_refs_recursively(const std::string& path) {
    const Fd file = open_entry(path);
    if (!file) return;
    struct stat status{};
    check_syscall(fstat(file.get(), &status), "stat", path);
    if (S_ISDIR(status.st_mode) && std::ranges::count(path, '/') < kMaxRefDepth) {
      std::vector<DirectoryEntry> entries = list_directory(".", file.get());
      std::partition(entries.begin(), entries.end(),
                     [](const DirectoryEntry& entry) { return entry.name != "heads"; });
      for (const DirectoryEntry& entry : entries) read_refs_recursively(join_path(path, entry.name));
    } else if (S_ISREG(status.st_mode)) {
      if (status.st_nlink > 1 || is_open_for_writing(file) == true) tips_.is_complete = false;
      parse_ids(read_all(file.get(), path, kMaxRefsSize), path.starts_with("logs/") ? kHexIdLength + 1 : 0);
    } else {
      tips_.is_complete = false;
    }
  }

  void parse_ids(std::string_view text, size_t column) {
    if (text.starts_with("ref:") && !trim(text.substr(4)).starts_with("refs/")) tips_.is_complete = false;
    for (const std::string_view line : split(text, '\n')) {
      std::string id = to_ascii_lower(line.substr(std::min(column, line.size()), kHexIdLength));
      const bool is_id =
          id.size() == kHexIdLength && id.find_first_not_of("0123456789abcdef") == std::string::npos;
      if (is_id && id.find_first_not_of('0') != std::string::npos) tips_.ids.push_back(std::move(id));
    }
    if (tips_.ids.size() > kMaxTips) fail("the repository has more than {} refs", kMaxTips);
  }

  int dir_fd_;
  RefTips tips_;
};

}  // namespace

RefTips read_ref_tips(const Fd& common_directory) {
  try {
    return RefTipReader(common_directory.get()).read_all_tips();
  } catch (const Error&) {
    return {{}, false};
  }
}

}  // namespace cordon::provenance
