#include "policy/fs/home_view.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/files.h"
#include "base/paths.h"
#include "base/spawn.h"
#include "policy/fs/private_paths.h"
#include "tools/home_entries.h"

namespace cordon {
namespace {

// A chain of symlinks in dotfile repositories takes one more scan for each level.
constexpr int kMaxScans = 4;

using SortedPaths = std::set<std::string, std::less<>>;

bool has_path_below(const SortedPaths& paths, const std::string& directory) {
  const auto first = paths.lower_bound(directory + '/');
  return first != paths.end() && is_below(*first, directory);
}

mode_t get_file_type(const std::string& path) {
  struct stat status{};
  if (lstat(path.c_str(), &status) == 0) return status.st_mode & S_IFMT;
  if (!is_inaccessible_errno()) fail_errno("lstat", path);
  return 0;
}

class ViewScanner {
 public:
  using Kind = ViewEntry::Kind;

  ViewScanner(const Policy& policy, const ViewRequest& request)
      : policy_(policy),
        request_(request),
        view_{policy.files.read_rules()},
        classes_(view_.reads.home_classes()),
        finder_(policy, classes_, view_.sources.directories) {}

  HomeView scan_bases() {
    find_anchors();
    if (!classes_.bases().empty()) finder_.add_locations(request_.locations);
    for (int scan_count = 0; scan_count < kMaxScans && std::exchange(needs_scan_, false); ++scan_count) {
      view_.entries.clear();
      for (const PrivateBase& base : classes_.bases()) {
        if (!base.store.empty()) scan_directory(base.path, true);
      }
    }
    add_granted_entries();
    add_outside_configs();
    return std::move(view_);
  }

 private:
  bool is_on_writable_mount(std::string_view path) const {
    return cordon::is_on_writable_mount(path, find_private_root(policy_.host_paths, path),
                                        request_.writable_mounts);
  }

  void find_anchors() {
    anchors_.insert_range(request_.writable_mounts);
    for (const auto& [path, stored_path] : request_.stored_caches) anchors_.insert(path);
    for (const WritableRoot& root : policy_.files.writable_roots()) {
      if (root.kind != WritableRoot::Kind::workspace) continue;
      const PathPattern& pattern = root.rule.pattern;
      if (!pattern.is_literal()) write_globs_.push_back(&pattern);
      named_paths_.insert(pattern.literal_prefix());
      if (!is_on_writable_mount(pattern.literal_prefix()))
        anchors_.insert(pattern.is_literal() ? pattern.literal_prefix()
                                             : join_path(pattern.literal_prefix(), "*"));
    }
    has_glob_grants_ = !write_globs_.empty();
    named_paths_.insert(policy_.settings.directories.state);
    for (const PathRule& grant : view_.reads.allows()) {
      has_glob_grants_ |= !grant.pattern.is_literal();
      named_paths_.insert(grant.pattern.literal_prefix());
      named_paths_.insert_range(grant.symlinks);
    }
    // The broker hides what is on a writable mount.
    for (std::string& path : view_.reads.list_hidden_roots()) {
      if (!is_on_writable_mount(path)) hidden_roots_.insert(std::move(path));
    }
    if (const Credential* keys = view_.reads.ssh_keys()) hidden_roots_.insert(keys->path + "/*");
  }

  void add_entry(Kind kind, const std::string& path, mode_t type, std::string content = "") {
    view_.entries.push_back({kind, path, type, std::move(content)});
  }

  void scan_directory(const std::string& directory, bool exists) {
    std::vector<DirectoryEntry> entries;
    // Of cordon's caches, only the way to this project's matters.
    if (exists && !is_within(directory, policy_.settings.directories.cache)) {
      view_.sources.directories.push_back(directory);
      if (can_access(directory, R_OK | X_OK)) entries = list_directory(directory);
    }
    for (auto anchor = anchors_.lower_bound(directory + '/');
         anchor != anchors_.end() && is_below(*anchor, directory); ++anchor) {
      const std::string_view relative_path = get_relative_path(*anchor, directory);
      const std::string name(relative_path.substr(0, relative_path.find('/')));
      if (name != "*" && !std::ranges::contains(entries, name, &DirectoryEntry::name))
        entries.push_back({name, exists ? get_file_type(join_path(directory, name)) : mode_t{0}});
    }
    const bool is_parent_hidden = view_.reads.is_hidden_by_rule(directory);
    // Most entries are private and no rule names them, which this finds without evaluating each rule.
    const bool is_private_by_default =
        !has_glob_grants_ && !view_.reads.is_granted(directory) &&
        classes_.classify_path(join_path(directory, ".x")) == HomeClass::private_data;
    const bool is_home = directory == policy_.settings.directories.home;
    const auto named_entries =
        is_private_by_default && !entries.empty() ? hash_named_entries(directory) : std::vector<size_t>();
    if (const size_t count = view_.entries.size() + entries.size(); count > view_.entries.capacity())
      view_.entries.reserve(2 * count);
    for (const DirectoryEntry& entry : entries) {
      if (entry.name == kMarkerDirectory) continue;
      if (is_private_by_default && entry.type != S_IFLNK && (!is_home || entry.name.starts_with('.')) &&
          !std::ranges::binary_search(named_entries, std::hash<std::string>()(entry.name))) {
        view_.entries.push_back({Kind::marker, join_path(directory, entry.name), entry.type});
      } else {
        scan_entry(join_path(directory, entry.name), entry.type, is_parent_hidden);
      }
    }
  }

  // Returns the sorted hashes of the names in `directory` that are on the way to a path that a rule or a
  // table names. A collision only makes the caller evaluate the rules.
  std::vector<size_t> hash_named_entries(const std::string& directory) const {
    std::vector<std::string_view> names = classes_.list_paths_below(directory);
    for (const SortedPaths* paths : {&anchors_, &hidden_roots_, &named_paths_}) {
      for (auto path = paths->lower_bound(directory + '/');
           path != paths->end() && is_below(*path, directory); ++path)
        names.push_back(get_relative_path(*path, directory));
    }
    std::vector<size_t> hashes;
    hashes.reserve(names.size());
    for (const std::string_view name : names)
      hashes.push_back(std::hash<std::string_view>()(name.substr(0, name.find('/'))));
    std::ranges::sort(hashes);
    return hashes;
  }

  void split_directory(const std::string& path, mode_t type) {
    add_entry(Kind::directory, path, type);
    scan_directory(path, type == S_IFDIR);
  }

  void scan_entry(const std::string& path, mode_t type, bool is_parent_hidden) {
    const bool is_in_base = classes_.find_base(path) != nullptr;
    const bool is_hidden = view_.reads.is_hidden_by_rule(path);
    if (const auto masked =
            std::ranges::find(request_.masked_files, path, &std::pair<std::string, std::string>::first);
        masked != request_.masked_files.end() && type == S_IFREG)
      return add_entry(Kind::masked_copy, path, type, masked->second);
    const WritableRoot* root =
        is_hidden || type == S_IFLNK ? nullptr : policy_.files.find_writable_root(path);
    if (root != nullptr || std::ranges::contains(request_.writable_mounts, path))
      return add_entry(Kind::writable, path, type);
    // A mask mount would show what is allowed below it unmasked.
    const auto is_below_entry = [&](const auto& masked_file) { return is_below(masked_file.first, path); };
    if (is_hidden && type == S_IFDIR &&
        ((!is_in_base && classes_.has_private_below(path)) ||
         std::ranges::any_of(request_.masked_files, is_below_entry)))
      return split_directory(path, type);
    // A rule that hides the whole home directory hides the host's entries, not the project's own.
    if (is_hidden && type != 0 && !(is_parent_hidden && is_in_base))
      return add_entry(Kind::hidden, path, type);
    if (type == 0) return scan_missing_entry(path, is_in_base);
    const bool is_private_class = classes_.classify_path(path) == HomeClass::private_data;
    if (is_hidden || (is_private_class && !view_.reads.is_granted(path)))
      return scan_private_entry(path, type);
    if (type == S_IFDIR &&
        (has_path_below(hidden_roots_, path) || classes_.has_private_below(path) ||
         (is_private_class && (classes_.has_shared_below(path) || has_path_below(anchors_, path)))))
      return split_directory(path, type);
    scan_visible_entry(path, type, is_in_base);
  }

  void scan_missing_entry(const std::string& path, bool is_in_base) {
    const auto& stored_caches = request_.stored_caches;
    if (const auto stored =
            std::ranges::find(stored_caches, path, &std::pair<std::string, std::string>::first);
        stored != stored_caches.end())
      return add_entry(Kind::stored_cache, path, S_IFDIR, stored->second);
    is_in_base ? split_directory(path, 0) : add_entry(Kind::writable, path, 0);
  }

  bool leads_to_base(const std::string& symlink_path) const {
    const std::string table_name = classes_.get_table_name(symlink_path);
    return std::ranges::any_of(classes_.bases(),
                               [&](const PrivateBase& base) { return is_within(base.name, table_name); });
  }

  void share_table_entries(const std::string& symlink_path) {
    if (leads_to_base(symlink_path)) return;
    const std::string table_name = classes_.get_table_name(symlink_path);
    for (const std::string_view entry : get_shared_home_entries()) {
      if (is_below(entry, table_name))
        needs_scan_ |= finder_.share_target(join_path(symlink_path, get_relative_path(entry, table_name)));
    }
  }

  void scan_private_entry(const std::string& path, mode_t type) {
    if (type == S_IFDIR && (classes_.has_shared_below(path) || has_path_below(anchors_, path) ||
                            has_path_below(hidden_roots_, path) || view_.reads.has_grant_below(path)))
      return split_directory(path, type);
    if (path == policy_.settings.directories.state) return;
    if (type != S_IFLNK) return add_entry(Kind::marker, path, type);
    // Such as ~/.config or ~/.m2, moved to another disk or into a dotfiles repository.
    if (!leads_to_base(path) && !classes_.has_shared_below(path) &&
        !view_.reads.is_symlink_to_allowed(path) && !view_.reads.is_symlink_to_hidden(path) &&
        policy_.files.find_writable_root(resolve_path(path).real_path) == nullptr)
      return add_entry(Kind::marker, path, type);
    share_table_entries(path);
    classes_.add_symlink(path);
    add_entry(Kind::shared, path, type);
  }

  void scan_visible_entry(const std::string& path, mode_t type, bool is_in_base) {
    if (type == S_IFLNK && is_in_base) share_table_entries(path);
    if (type == S_IFLNK && is_in_base && !classes_.is_symlink(path))
      needs_scan_ |= finder_.share_target(path);
    if (const std::string mask_name = type == S_IFREG ? find_mask_name(view_.reads, path) : "";
        !mask_name.empty()) {
      view_.sources.directories.push_back(path);
      auto masked = read_masked_file(path, mask_name);
      return masked ? add_entry(Kind::masked_copy, path, type, std::move(masked->text))
                    : add_entry(Kind::hidden, path, type);
    }
    const auto can_match_below = [&](const PathPattern* glob) {
      return glob->literal_prefix() == get_parent_directory(path) && glob->can_match_below(path);
    };
    const bool is_writable =
        !is_in_base && type == S_IFDIR && std::ranges::any_of(write_globs_, can_match_below);
    add_entry(is_writable ? Kind::writable : Kind::shared, path, type);
  }

  // Adds the granted paths that no writable mount contains, and that the scan has not reached.
  void add_granted_entries() {
    for (const std::string& path : anchors_) {
      if (find_private_root(policy_.host_paths, path).empty() ||
          policy_.files.find_writable_root(path) == nullptr || is_on_writable_mount(path) ||
          path.ends_with("/*") || is_within(path, "/dev") || is_within(path, "/proc") ||
          std::ranges::contains(view_.entries, path, &ViewEntry::path))
        continue;
      view_.sources.directories.emplace_back(get_parent_directory(path));
      if (const mode_t type = get_file_type(path);
          type != 0 && type != S_IFLNK && !view_.reads.is_hidden(path))
        add_entry(Kind::writable, path, type);
    }
  }

  // Such as the target of a symlink to another disk.
  void add_outside_configs() {
    for (const std::string& path : classes_.list_configs()) {
      if (find_root_base(policy_.host_paths, path) == nullptr && !view_.reads.is_hidden(path) &&
          get_file_type(path) == S_IFREG)
        scan_visible_entry(path, S_IFREG, false);
    }
  }

  const Policy& policy_;
  const ViewRequest& request_;
  HomeView view_;
  HomeClasses& classes_;
  LocationFinder finder_;
  SortedPaths anchors_;  // Paths that must be reachable even if the host lacks them.
  SortedPaths hidden_roots_;
  SortedPaths named_paths_;  // Of the grants.
  bool has_glob_grants_ = false;
  std::vector<const PathPattern*> write_globs_;
  bool needs_scan_ = true;
};

}  // namespace

HomeView scan_home_view(const Policy& policy, const ViewRequest& request) {
  return ViewScanner(policy, request).scan_bases();
}

Policy add_shared_locations(const Policy& policy) {
  Policy result = policy;
  result.files.set_read_rules(
      scan_home_view(policy, {SharedLocations::from_environment(get_process_environment())}).reads);
  return result;
}

}  // namespace cordon
