#include "doctor/home_inventory.h"

#include <algorithm>

#include "base/files.h"
#include "base/format.h"
#include "base/paths.h"
#include "base/spawn.h"
#include "policy/fs/home_view.h"

namespace cordon {
namespace {

constexpr size_t kMaxNamesInDetail = 6;
constexpr size_t kMaxMeasuredFiles = 20'000;
constexpr int kMaxMeasuredDepth = 50;

struct DiskUsage {
  uint64_t byte_count = 0;
  size_t file_count = 0;
  bool is_complete = true;
};

// Follows no symlink, since commands create the files.
void add_disk_usage(int parent_fd, const std::string& name, int depth, DiskUsage& usage) {
  constexpr uint64_t kStatBlockSize = 512;
  const Fd directory = open_no_symlinks(parent_fd, name, O_RDONLY | O_DIRECTORY);
  if (!directory || depth > kMaxMeasuredDepth || faccessat(directory.get(), ".", X_OK, 0) != 0) {
    usage.is_complete = false;
    return;
  }
  for (const DirectoryEntry& entry : list_directory(".", directory.get())) {
    if (++usage.file_count > kMaxMeasuredFiles) {
      usage.is_complete = false;
      return;
    }
    if (const auto status = get_file_status(entry.name, directory.get()))
      usage.byte_count += status->st_blocks * kStatBlockSize;
    if (entry.type == S_IFDIR) add_disk_usage(directory.get(), entry.name, depth + 1, usage);
  }
}

Finding describe_private_directory(const Policy& policy) {
  constexpr const char* kSubject = "Private home";
  constexpr uint64_t kKibibyte = 1024;
  const std::string& path = policy.host_paths.private_home;
  if (path.empty())
    return {Finding::Level::ok, kSubject,
            "none, so commands read all of your home directory but its credentials and denied paths"};
  if (is_within(path, policy.host_paths.temp))
    return {Finding::Level::ok, kSubject,
            "each sandbox gets a temporary one, since cordon cannot write its state directory"};
  DiskUsage usage;
  if (get_file_status(path)) add_disk_usage(AT_FDCWD, path, 0, usage);
  const uint64_t kibibytes = usage.byte_count / kKibibyte;
  const std::string size = kibibytes < 10 * kKibibyte ? format_text("{} KiB", kibibytes)
                                                      : format_text("{} MiB", kibibytes / kKibibyte);
  return {.level = Finding::Level::ok,
          .subject = kSubject,
          .detail = format_text("{} ({}{})", abbreviate_home(path, policy.settings.directories.home),
                                usage.is_complete ? "" : "at least ", size),
          .items = {path}};
}

bool has_placeholders(const HomeView& view, const ViewEntry& entry) {
  if (entry.kind != ViewEntry::Kind::masked_copy) return false;
  const auto masked = read_masked_file(entry.path, find_mask_name(view.reads, entry.path));
  return masked && masked->has_secrets;
}

}  // namespace

std::vector<Finding> list_home_inventory(const Policy& policy) {
  const HomeView view =
      scan_home_view(policy, {SharedLocations::from_environment(get_process_environment())});
  const HomeClasses& classes = view.reads.home_classes();
  Strings shared_paths;
  Strings masked_paths;
  Strings other_paths;
  Strings writable_paths;
  for (const ViewEntry& entry : view.entries) {
    using enum ViewEntry::Kind;
    if (entry.type == 0 || entry.path == policy.host_paths.cache ||
        !std::ranges::any_of(classes.bases(),
                             [&](const PrivateBase& base) { return is_within(entry.path, base.path); }))
      continue;
    if (entry.kind == writable) {
      writable_paths.push_back(entry.path);
    } else if (has_placeholders(view, entry)) {
      masked_paths.push_back(entry.path);
    } else if (entry.kind == shared || entry.kind == masked_copy) {
      (classes.find_base(entry.path) != nullptr ? shared_paths : other_paths).push_back(entry.path);
    }
  }
  Strings passed_variables = policy.config().credentials.list_passed_variables();
  std::erase_if(passed_variables, [&](const std::string& name) { return policy.variables.is_denied(name); });

  std::vector<Finding> findings{describe_private_directory(policy)};
  const auto add_list = [&](const char* subject, std::string_view description, Strings items) {
    if (items.empty()) return;
    std::ranges::sort(items);
    items.erase(std::ranges::unique(items).begin(), items.end());
    Strings names;
    for (size_t index = 0; index < std::min(items.size(), kMaxNamesInDetail); ++index)
      names.push_back(abbreviate_home(items[index], policy.settings.directories.home));
    const std::string remainder =
        items.size() == names.size()
            ? ""
            : format_text(" and {} more, which --json lists", items.size() - names.size());
    findings.push_back({.level = Finding::Level::ok,
                        .subject = subject,
                        .detail = format_text("{}: {}{}", description, join(names, ", "), remainder),
                        .items = std::move(items)});
  };
  add_list("Shared entries", "readable as tools, caches or configuration, or by a grant",
           std::move(shared_paths));
  add_list("Other entries", "readable unless sandbox.filesystem.denyRead names them", std::move(other_paths));
  add_list("Writable entries", "readable and writable", std::move(writable_paths));
  add_list("Placeholders", "readable with placeholders for their tokens", std::move(masked_paths));
  add_list("Passed variables", "visible because a setting passes them", std::move(passed_variables));
  return findings;
}

}  // namespace cordon
