#include "journal/eviction.h"

#include <sys/file.h>

#include <algorithm>
#include <ranges>

#include "base/error.h"
#include "base/files.h"
#include "base/paths.h"
#include "base/quantity.h"
#include "journal/layout.h"

namespace cordon::journal {
namespace {

constexpr time_t kDaySeconds = time_t{24} * 3600;

Fd open_eviction_lock(const Fd& store) {
  return Fd(openat(store.get(), "eviction.lock", O_RDWR | O_CREAT | O_CLOEXEC, 0600));
}

struct StoredFile {
  std::string path;  // Relative to the store.
  uint64_t size;
  bool is_regenerable = false;
  bool is_blob = false;
};

struct StoredSegment {
  std::string path;
  time_t end_time;
  bool is_open;
  std::vector<StoredFile> files;
};

class Eviction {
 public:
  Eviction(const Fd& store, const SandboxConfig& config)
      : store_(store),
        expiry_time_(now_ - std::chrono::ceil<std::chrono::seconds>(
                                parse_duration(config.get_journal_max_age()).value())
                                .count()) {
    scan_projects();
    std::ranges::sort(segments_, {}, &StoredSegment::end_time);
    disk_ = read_disk_space(store_);
    size_limit_ = get_size_limit(config, disk_, {used_bytes_});
    is_disk_short_ = disk_.is_nearly_full();
    is_oversized_ = used_bytes_ > size_limit_;
  }

  void remove_regenerable_files() {
    for (StoredFile& file : unused_versions_) {
      if (needs_space()) remove_file(file);
    }
    for (StoredSegment& segment : segments_) {
      if (!needs_space()) return;
      if (segment.is_open && !needs_disk_space()) continue;
      for (StoredFile& file : segment.files) {
        if (file.is_regenerable) remove_file(file);
      }
    }
  }

  // The entry files stay, as the log.
  void remove_old_segments() {
    for (StoredSegment& segment : segments_) {
      if (!needs_space() || segment.end_time > now_ - kDaySeconds) return;
      if (segment.is_open) continue;
      for (StoredFile& file : segment.files) remove_file(file);
      remove_tree(segment.path, store_.get());
    }
  }

  uint64_t remove_largest_blobs() {
    if (!needs_disk_space()) return 0;
    std::vector<StoredFile*> blobs;
    for (StoredSegment& segment : segments_) {
      for (StoredFile& file : segment.files) {
        if (file.is_blob && file.size > 0) blobs.push_back(&file);
      }
    }
    std::ranges::sort(blobs, std::greater(), &StoredFile::size);
    const uint64_t initial_bytes = used_bytes_;
    for (StoredFile* blob : blobs) {
      if (needs_disk_space()) remove_file(*blob);
    }
    return initial_bytes - used_bytes_;
  }

  uint64_t used_bytes() const { return used_bytes_; }

 private:
  // Both leave a margin, so that the next command does not start another eviction.
  bool needs_disk_space() const {
    return is_disk_short_ && disk_.available_bytes < 2 * disk_.reserve_bytes &&
           used_bytes_ > disk_.get_minimum_store_size();
  }
  bool needs_space() const {
    return needs_disk_space() || (is_oversized_ && used_bytes_ > size_limit_ / 10 * 9);
  }

  void remove_file(StoredFile& file) {
    if (unlinkat(store_.get(), file.path.c_str(), 0) != 0) return;
    used_bytes_ -= file.size;
    disk_.available_bytes += std::exchange(file.size, 0);
  }

  StoredFile add_file(std::string path, const struct stat& status) {
    const uint64_t size = status.st_blocks * uint64_t{512} / std::max<uint64_t>(status.st_nlink, 1);
    used_bytes_ += size;
    return {std::move(path), size};
  }

  void add_segment(const std::string& path, time_t end_time, bool is_open) {
    StoredSegment segment{path, end_time, is_open};
    for (const DirectoryEntry& entry : list_directory(path, store_.get())) {
      const std::string file_path = join_path(path, entry.name);
      const auto status = get_file_status(file_path, store_.get());
      if (!status) continue;
      StoredFile& file = segment.files.emplace_back(add_file(file_path, *status));
      file.is_blob = parse_number(std::string_view(entry.name).substr(1)).has_value();
      file.is_regenerable = file.is_blob && entry.name[0] == kRegenerableBlobPrefix;
    }
    segments_.push_back(std::move(segment));
  }

  bool is_locked(const std::string& path) const {
    const Fd file = open_no_symlinks(store_.get(), path, O_RDONLY);
    return file && flock(file.get(), LOCK_SH | LOCK_NB) != 0;
  }

  void scan_project(const std::string& project) {
    const auto visit_files = [&](const std::string& directory, const auto& visit) {
      for (const DirectoryEntry& entry : list_directory(directory, store_.get())) {
        const std::string path = join_path(directory, entry.name);
        if (const auto status = get_file_status(path, store_.get())) visit(path, *status);
      }
    };
    visit_files(project, [&](const std::string& path, const struct stat& status) {
      const bool is_segment = parse_number(get_basename(path)).has_value();
      if (!is_segment && !path.ends_with(kEntrySuffix)) return;
      // Removing a blob updates the mtime of its directory.
      const auto list_status =
          is_segment ? get_file_status(join_path(path, kChangesFile), store_.get()) : status;
      if (!list_status || (list_status->st_mtime < expiry_time_ && !is_locked(path))) {
        remove_tree(path, store_.get());
      } else if (is_segment) {
        add_segment(path, list_status->st_mtime, false);
      } else {
        add_file(path, status);
      }
    });
    visit_files(join_path(project, kOpenDirectory), [&](const std::string& path, const struct stat& status) {
      if (status.st_mtime < expiry_time_ && !is_locked(join_path(path, kOperationsFile)))
        remove_tree(path, store_.get());
      else
        add_segment(path, now_, true);
    });
    visit_files(join_path(project, kVersionsDirectory),
                [&](const std::string& path, const struct stat& status) {
                  unused_versions_.push_back(add_file(path, status));
                  if (status.st_ctime < now_ - kDaySeconds) remove_file(unused_versions_.back());
                });
  }

  void scan_projects() {
    for (Strings directories{"projects"}; !directories.empty();) {
      const std::string directory = std::move(directories.back());
      directories.pop_back();
      for (const DirectoryEntry& entry : list_directory(directory, store_.get())) {
        if (entry.type != S_IFDIR) continue;
        std::string path = join_path(directory, entry.name);
        entry.name == "_" ? scan_project(path) : directories.push_back(std::move(path));
      }
    }
  }

  const Fd& store_;
  time_t now_ = time(nullptr);
  time_t expiry_time_;
  std::vector<StoredSegment> segments_;
  std::vector<StoredFile> unused_versions_;
  uint64_t used_bytes_ = 0;
  uint64_t size_limit_ = 0;
  DiskSpace disk_;
  bool is_disk_short_ = false;
  bool is_oversized_ = false;
};

}  // namespace

bool is_eviction_due(const SandboxConfig& config, const DiskSpace& disk, const StoreUsage& usage) {
  const uint64_t limit = get_size_limit(config, disk, usage);
  const std::chrono::nanoseconds interval = std::min<std::chrono::nanoseconds>(
      std::chrono::seconds(kDaySeconds), parse_duration(config.get_journal_max_age()).value());
  // The last day's files can keep the store above its limit, and then another scan would find nothing.
  return (usage.bytes > limit && usage.bytes > usage.bytes_after_eviction + limit / 20) ||
         std::abs(get_time_ns() - usage.eviction_time_ns) > interval.count();
}

uint64_t evict_from_store(const Fd& store, const SandboxConfig& config) {
  const Fd lock = open_eviction_lock(store);
  // A full disk may prevent the creation of the lock file.
  if (lock && flock(lock.get(), LOCK_EX | LOCK_NB) != 0) return 0;
  const uint64_t initial_estimate = read_usage(store).bytes;
  Eviction eviction(store, config);
  eviction.remove_regenerable_files();
  eviction.remove_old_segments();
  const uint64_t lost_bytes = eviction.remove_largest_blobs();
  update_usage(store, [&](StoreUsage& usage) {
    const uint64_t added_bytes = usage.bytes - std::min(usage.bytes, initial_estimate);
    usage = {eviction.used_bytes() + added_bytes, eviction.used_bytes(), get_time_ns()};
  });
  return lost_bytes;
}

Fd suspend_eviction(const Fd& store) {
  Fd lock = open_eviction_lock(store);
  TEMP_FAILURE_RETRY(flock(lock.get(), LOCK_SH));
  return lock;
}

}  // namespace cordon::journal
