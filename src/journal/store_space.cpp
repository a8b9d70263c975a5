#include "journal/store_space.h"

#include <sys/file.h>
#include <sys/statvfs.h>

#include <algorithm>

#include "base/quantity.h"

namespace cordon::journal {
namespace {

constexpr const char* kUsageFile = "usage";
constexpr uint64_t kDefaultSizeLimit = uint64_t{5} << 30;
constexpr uint64_t kMaxReserve = uint64_t{2} << 30;

StoreUsage read_usage_file(const Fd& file) {
  StoreUsage usage;
  return pread(file.get(), &usage, sizeof usage, 0) == sizeof usage ? usage : StoreUsage();
}

}  // namespace

DiskSpace read_disk_space(const Fd& directory) {
  struct statvfs status{};
  if (fstatvfs(directory.get(), &status) != 0 || status.f_blocks == 0) return {.available_bytes = INT64_MAX};
  return {status.f_bavail * status.f_frsize, std::min(kMaxReserve, status.f_blocks * status.f_frsize / 20)};
}

StoreUsage read_usage(const Fd& store) {
  return read_usage_file(Fd(openat(store.get(), kUsageFile, O_RDONLY | O_CLOEXEC)));
}

StoreUsage update_usage(const Fd& store, const std::function<void(StoreUsage&)>& update) {
  const Fd file(openat(store.get(), kUsageFile, O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  flock(file.get(), LOCK_EX);
  StoreUsage usage = read_usage_file(file);
  update(usage);
  [[maybe_unused]] const ssize_t count = pwrite(file.get(), &usage, sizeof usage, 0);
  return usage;
}

uint64_t get_size_limit(const SandboxConfig& config, const DiskSpace& disk, const StoreUsage& usage) {
  return parse_size(config.get_journal_max_size())
      .value_or(std::min(kDefaultSizeLimit, (disk.available_bytes + usage.bytes) / 10));
}

}  // namespace cordon::journal
