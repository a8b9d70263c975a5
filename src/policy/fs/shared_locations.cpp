#include "policy/fs/shared_locations.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <functional>

#include "base/error.h"
#include "base/files.h"
#include "base/paths.h"
#include "base/word_list.h"
#include "git/format/config_keys.h"
#include "tools/config_secrets.h"
#include "tools/home_entries.h"

namespace cordon {
namespace {

constexpr int kMaxGitIncludeDepth = 10;         // The same limit as git's.
constexpr size_t kMaxPathListBytes = 12 << 10;  // Two such lists fit in a message.
// Git's settings that name a file without secrets which git reads.
constexpr std::string_view kGitPathKeys =
    "excludesfile attributesfile template templatedir allowedsignersfile sslcainfo ignorerevsfile";

void append_path_list(std::string_view list, Strings& paths) {
  size_t byte_count = 0;
  for (const std::string& path : paths) byte_count += path.size() + sizeof(size_t);
  for (const std::string_view path : split(list, ':')) {
    if (!path.starts_with('/') || std::ranges::contains(paths, path)) continue;
    byte_count += path.size() + sizeof(size_t);
    if (byte_count <= kMaxPathListBytes) paths.emplace_back(path);
  }
}

}  // namespace

SharedLocations SharedLocations::from_environment(const Strings& environment) {
  SharedLocations locations;
  for (const std::string_view assignment : environment) {
    const std::string_view name = assignment.substr(0, assignment.find('='));
    const std::string_view value = assignment.substr(std::min(name.size() + 1, assignment.size()));
    if (name == "PATH") append_path_list(value, locations.search_path);
    if (std::ranges::contains(get_shared_path_variables(), name))
      append_path_list(value, locations.variable_paths);
  }
  return locations;
}

bool SharedLocations::merge(SharedLocations other) {
  const auto contains_all = [](const Strings& paths, const Strings& other_paths) {
    return std::ranges::all_of(other_paths,
                               [&](const std::string& path) { return std::ranges::contains(paths, path); });
  };
  if (contains_all(search_path, other.search_path) && contains_all(variable_paths, other.variable_paths))
    return false;
  // The older entries are the ones to omit if a list is full.
  append_path_list(join(search_path, ":"), other.search_path);
  append_path_list(join(variable_paths, ":"), other.variable_paths);
  *this = std::move(other);
  return true;
}

std::string find_mask_name(const ReadRules& reads, const std::string& path) {
  const HomeClasses& classes = reads.home_classes();
  if (classes.find_mask_name(path).empty() || reads.is_granted_by_name(path)) return "";
  return classes.find_mask_name(path, can_access(path, X_OK));
}

std::optional<MaskedText> read_masked_file(const std::string& path, std::string_view mask_name) {
  const Fd file = open_no_symlinks(AT_FDCWD, path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
  struct stat status{};
  if (!file || fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode) ||
      static_cast<size_t>(status.st_size) > kMaxFileSize)
    return std::nullopt;
  // One buffer, which never grows, so that erasing it erases every copy.
  std::string original(status.st_size, '\0');
  const ssize_t size = TEMP_FAILURE_RETRY(read(file.get(), original.data(), original.size()));
  if (size < 0) return std::nullopt;
  original.resize(size);
  MaskedText masked{mask_config_secrets(mask_name, original), false};
  masked.has_secrets = masked.text != original;
  explicit_bzero(original.data(), original.size());
  return masked;
}

// Sharing a base directory, or a directory above one, would share every application's data.
bool LocationFinder::can_share(std::string_view path) const {
  return (is_below(path, policy_.settings.directories.home) || classes_.find_base(path) != nullptr) &&
         !classes_.has_base_below(path) && !std::ranges::contains(classes_.bases(), path, &PrivateBase::path);
}

// An `other` path is readable as it is, unless blockReadsOutsideWorkingDirectories hides it.
bool LocationFinder::needs_sharing(const std::string& path) const {
  const HomeClass path_class = classes_.classify_path(path);
  return path_class == HomeClass::private_data ||
         (path_class == HomeClass::other && policy_.files.read_rules().is_hidden_by_rule(path));
}

void LocationFinder::share_path(const std::string& path) {
  if (!can_share(path)) return;
  if (needs_sharing(path)) has_changed_ |= classes_.add_shared(path);
}

// Includes what commands can write when they start in another directory of the project, or in another
// project.
bool LocationFinder::is_sandbox_writable(std::string_view path) const {
  const BaseDirectories& directories = policy_.settings.directories;
  const auto contains_path = [&](const std::string& directory) {
    return is_within(path, directory) && !is_within(directories.home, directory);
  };
  return policy_.files.find_writable_root(path) != nullptr ||
         std::ranges::any_of(directories.outer_projects, contains_path) ||
         std::ranges::any_of(
             std::array{directories.project, directories.main_worktree, directories.cache, directories.state},
             contains_path);
}

std::string LocationFinder::follow_path(const std::string& path) {
  CanonicalPath resolved = resolve_path(path, policy_.settings.directories.home);
  if (std::ranges::any_of(resolved.symlinks, std::bind_front(&LocationFinder::is_sandbox_writable, this)))
    return "";
  for (const std::string& symlink_path : resolved.symlinks) {
    if (needs_sharing(symlink_path)) has_changed_ |= classes_.add_symlink(symlink_path);
  }
  return std::move(resolved.real_path);
}

void LocationFinder::share_config(const std::string& real_path, const std::string& mask_name) {
  if (real_path.empty() || policy_.files.find_writable_root(real_path) != nullptr) return;
  if (!mask_name.empty()) sources_.push_back(real_path);
  const auto masked = mask_name.empty() ? std::nullopt : read_masked_file(real_path, mask_name);
  // Masking a file among the user's own takes a mount for each of its siblings, so it is done only if needed.
  if (masked && (masked->has_secrets || classes_.find_base(real_path) != nullptr)) {
    has_changed_ |= classes_.add_config(real_path, mask_name);
  } else {
    share_path(real_path);
  }
}

bool LocationFinder::share_target(const std::string& path) {
  has_changed_ = false;
  share_config(follow_path(path), classes_.find_mask_name(path));
  return has_changed_;
}

void LocationFinder::share_program_directory(const std::string& directory) {
  if (!can_share(directory) || classes_.classify_path(directory) == HomeClass::shared) return;
  const std::string parent(get_parent_directory(directory));
  const bool has_prefix = has_word("bin sbin shims condabin", get_basename(directory)) && can_share(parent);
  const std::string& prefix = has_prefix ? parent : directory;
  // The tables say which entries of a known tool's directory are shared.
  const bool is_known = classes_.find_base(prefix) != nullptr && classes_.has_shared_below(prefix);
  const bool holds_state =
      classes_.find_base(prefix) != nullptr && classes_.find_private_entry(prefix) == prefix;
  if (has_prefix && is_known) return share_path(directory);
  if (holds_state) {
    classes_.add_prefix(prefix);
  } else {
    share_path(prefix);
  }
}

void LocationFinder::share_search_directory(const std::string& path) {
  const std::string& home = policy_.settings.directories.home;
  const bool is_local_bin = path == "/usr/local/bin";
  if (!is_local_bin && !is_below(path, home) && classes_.find_base(path) == nullptr &&
      !is_below(path, get_parent_directory(home)))
    return;
  const std::string directory = follow_path(path);
  if (directory.empty() || is_sandbox_writable(directory)) return;
  const bool is_toolchain = classes_.classify_path(directory) == HomeClass::shared &&
                            classes_.get_table_name(directory) != ".local/bin";
  share_program_directory(directory);
  if (is_toolchain || !can_access(directory, R_OK)) return;
  // Installers link their programs into a directory that is already on PATH.
  sources_.push_back(directory);
  for (const DirectoryEntry& entry : list_directory(directory)) {
    if (entry.type != S_IFLNK) continue;
    const std::string symlink_path = join_path(directory, entry.name);
    const std::string text = normalize_path(join_path(directory, read_symlink(symlink_path).value_or("")));
    if (!can_share(text) || classes_.classify_path(text) == HomeClass::shared) continue;
    const std::string program = follow_path(symlink_path);
    if (program.empty()) continue;
    // A directory of another name may be the application's data directory.
    if (get_basename(get_parent_directory(program)) == "bin" || classes_.find_base(program) != nullptr)
      share_program_directory(std::string(get_parent_directory(program)));
    share_path(program);
  }
}

void LocationFinder::share_git_config(const std::string& file, int depth) {
  const std::string real_path = follow_path(file);
  if (real_path.empty() || depth > kMaxGitIncludeDepth) return;
  if (can_share(real_path) && classes_.find_mask_name(real_path).empty())
    share_config(real_path, join_path(policy_.settings.directories.home, ".gitconfig"));
  sources_.push_back(real_path);
  const auto masked = policy_.files.find_writable_root(real_path) == nullptr
                          ? read_masked_file(real_path, ".gitconfig")
                          : std::nullopt;
  if (!masked) return;
  const auto expand_path = [&](const std::string& word) {
    return word.starts_with("~/") ? policy_.settings.directories.home + word.substr(1) : word;
  };
  for (const GitSetting& setting : parse_git_config(masked->text).settings) {
    if (const std::string path = expand_path(setting.value.value_or(""));
        path.starts_with('/') && has_word(kGitPathKeys, setting.name))
      share_path(follow_path(path));
    for (const auto& [kind, word] : find_path_references(setting)) {
      const std::string path = expand_path(word);
      if (kind == GitReference::Kind::include) {
        share_git_config(join_path(get_parent_directory(file), path), depth + 1);
      } else if (path.starts_with('/') && (kind == GitReference::Kind::hooks || can_access(path, X_OK))) {
        share_path(follow_path(path));  // The other words of a command line may name a file of passwords.
      }
    }
  }
}

void LocationFinder::share_tool_configs(const ToolCache& cache) {
  if (!can_share(cache.configured_path)) return;
  const bool is_classified = cache.path == cache.configured_path && classes_.find_base(cache.path) != nullptr;
  const auto share_file = [&](const std::string& path) {
    if (might_exist(path)) share_config(follow_path(path), path);
  };
  for (const std::string_view names : {cache.tool->symlinks, cache.tool->symlinks_unless_inherited}) {
    for (const std::string_view name : split(names, ' ')) {
      const std::string path = join_path(cache.configured_path, name);
      if (!name.ends_with(".d")) {
        // Go's `bin` and `src` are not configuration, and no setting shares them.
        if (!is_classified && name != "bin" && name != "src") share_file(path);
      } else if (can_access(path, R_OK)) {
        sources_.push_back(path);
        share_path(follow_path(path));
        for (const DirectoryEntry& entry : list_directory(path)) share_file(join_path(path, entry.name));
      }
    }
  }
}

void LocationFinder::add_locations(const SharedLocations& locations) {
  for (const std::string& directory : locations.search_path) share_search_directory(directory);
  for (const std::string& path : locations.variable_paths) {
    const std::string real_path = follow_path(path);
    const auto status =
        can_share(real_path) && can_access(real_path, F_OK) ? get_file_status(real_path) : std::nullopt;
    if (status) share_config(real_path, path);
  }
  for (const ToolCache& cache : policy_.host_paths.tool_caches) share_tool_configs(cache);
  for (const std::string& file : policy_.host_paths.global_git_configs) share_git_config(file, 0);
  for (const std::string& program : policy_.host_paths.programs) share_path(program);
  for (const PathRule& grant : policy_.unix_sockets.allows()) {
    const std::string& path = grant.pattern.literal_prefix();
    struct stat status{};
    if (lstat(path.c_str(), &status) == 0 && S_ISSOCK(status.st_mode)) share_path(path);
  }
}

}  // namespace cordon
