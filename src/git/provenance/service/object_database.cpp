#include "git/provenance/service/object_database.h"

#include <git2.h>
#include <git2/odb_backend.h>
#include <git2/sys/repository.h>

#include <algorithm>
#include <memory>

#include "base/error.h"
#include "base/file_state.h"
#include "base/files.h"
#include "base/format.h"
#include "base/paths.h"
#include "git/provenance/service/sandboxed_worker.h"

namespace cordon::provenance {
namespace {

constexpr size_t kMaxObjectDirectories = 16;

using GitObjectPtr = std::unique_ptr<git_object, decltype(&git_object_free)>;

std::string describe_libgit2_error(int result) {
  const git_error* error = git_error_last();
  return format_text("{} (code {})", error != nullptr ? error->message : "unknown error", result);
}

void check_libgit2_result(const char* function_name, int result) {
  if (result < 0) throw WorkerError(function_name, describe_libgit2_error(result));
}

void initialize_libgit2() {
  static const int kInitResult = git_libgit2_init();
  check_libgit2_result("git_libgit2_init", kInitResult);
}

std::string format_object_id(const git_oid* id) {
  return git_oid_tostr_s(id);
}

std::string format_file_version(uint32_t mode, const git_oid* id) {
  return format_text("{:o}:{}", mode, format_object_id(id));
}

std::expected<GitObjectPtr, WorkerFailure> lookup_object(git_repository* repository, const std::string& id,
                                                         git_object_t type) {
  git_oid oid{};
  git_object* object = nullptr;
  if (const int result = git_oid_fromstrp(&oid, id.c_str()); result != 0)
    return std::unexpected(WorkerFailure{"git_oid_fromstrp", describe_libgit2_error(result)});
  if (const int result = git_object_lookup(&object, repository, &oid, type); result != 0)
    return std::unexpected(WorkerFailure{"git_object_lookup", describe_libgit2_error(result)});
  return GitObjectPtr(object, git_object_free);
}

}  // namespace

std::string compute_blob_version(std::string_view bytes, bool is_executable) {
  initialize_libgit2();
  git_oid id{};
  check_libgit2_result("git_odb_hash", git_odb_hash(&id, bytes.data(), bytes.size(), GIT_OBJECT_BLOB));
  return format_file_version(is_executable ? GIT_FILEMODE_BLOB_EXECUTABLE : GIT_FILEMODE_BLOB, &id);
}

std::string read_version_from_index(const std::string& path) {
  initialize_libgit2();
  git_index* index = nullptr;
  check_libgit2_result("git_index_open", git_index_open(&index, "index"));
  size_t position = 0;
  if (git_index_find(&position, index, path.c_str()) != 0) return kAbsentVersion;
  const git_index_entry* entry = git_index_get_byindex(index, position);
  return git_index_entry_is_conflict(entry) != 0 ? "in conflict"
                                                 : format_file_version(entry->mode, &entry->id);
}

std::optional<std::string> compute_diff(std::string_view old_text, std::string_view new_text) {
  if (old_text.contains('\0') || new_text.contains('\0')) return std::nullopt;
  initialize_libgit2();
  git_diff_options options;
  check_libgit2_result("git_diff_options_init", git_diff_options_init(&options, GIT_DIFF_OPTIONS_VERSION));
  options.flags = GIT_DIFF_FORCE_TEXT;
  git_patch* patch = nullptr;
  git_buf text{};
  check_libgit2_result("git_patch_from_buffers",
                       git_patch_from_buffers(&patch, old_text.data(), old_text.size(), nullptr,
                                              new_text.data(), new_text.size(), nullptr, &options));
  check_libgit2_result("git_patch_to_buf", git_patch_to_buf(&text, patch));
  const std::string_view patch_text(text.ptr, text.size);
  const size_t hunks_offset = patch_text.find("\n@@");
  return std::string(hunks_offset == std::string_view::npos ? "" : patch_text.substr(hunks_offset + 1));
}

Strings list_object_directories(const Fd& common_directory) {
  Strings directories{"objects"};
  const std::string common_path = read_symlink(get_proc_fd_path(common_directory)).value_or("");
  // An alternate may list further alternates. A relative path is resolved against the directory that lists
  // it.
  for (size_t index = 0; index < directories.size(); ++index) {
    const std::string listing_directory = join_path(common_path, directories[index]);
    const Fd alternates_file(openat(common_directory.get(), (directories[index] + "/info/alternates").c_str(),
                                    O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_NOCTTY | O_CLOEXEC));
    struct stat status{};
    if (!alternates_file || fstat(alternates_file.get(), &status) != 0 || !S_ISREG(status.st_mode)) continue;
    const std::string text = read_all(alternates_file.get(), "git's list of alternates");
    for (const std::string_view line : split(text, '\n')) {
      // A sandboxed command may have written the list, so accept only directories named `objects`: the worker
      // must read nothing else.
      const std::string directory = normalize_path(join_path(listing_directory, line));
      if (get_basename(directory) == "objects" && directory != listing_directory &&
          directories.size() < kMaxObjectDirectories && !std::ranges::contains(directories, directory))
        directories.push_back(directory);
    }
  }
  return directories;
}

ObjectDatabase::ObjectDatabase(const Strings& directories) {
  initialize_libgit2();
  check_libgit2_result("git_libgit2_opts", git_libgit2_opts(GIT_OPT_ENABLE_STRICT_HASH_VERIFICATION, 1));
  git_odb* database = nullptr;
  check_libgit2_result("git_odb_new", git_odb_new(&database));
  for (const std::string& directory : directories) {
    git_odb_backend* backend = nullptr;
    if (git_odb_backend_pack(&backend, directory.c_str()) == 0)
      check_libgit2_result("git_odb_add_backend", git_odb_add_backend(database, backend, 2));
    if (git_odb_backend_loose(&backend, directory.c_str(), -1, 0, 0, 0) == 0)
      check_libgit2_result("git_odb_add_backend", git_odb_add_backend(database, backend, 1));
  }
  check_libgit2_result("git_repository_wrap_odb", git_repository_wrap_odb(&repository_, database));
}

std::expected<ObjectDatabase::Commit, WorkerFailure> ObjectDatabase::read_commit(
    const std::string& id) const {
  const auto object = lookup_object(repository_, id, GIT_OBJECT_ANY);
  if (!object) return std::unexpected(object.error());
  const git_object_t type = git_object_type(object->get());
  if (type == GIT_OBJECT_TAG)
    return Commit{"", {format_object_id(git_tag_target_id(reinterpret_cast<git_tag*>(object->get())))}};
  if (type != GIT_OBJECT_COMMIT) return Commit();
  const auto* raw_commit = reinterpret_cast<git_commit*>(object->get());
  Commit commit{format_object_id(git_commit_tree_id(raw_commit)), {}, git_commit_time(raw_commit)};
  for (unsigned index = 0; index < git_commit_parentcount(raw_commit); ++index)
    commit.parents.push_back(format_object_id(git_commit_parent_id(raw_commit, index)));
  return commit;
}

std::optional<std::string> ObjectDatabase::read_version(const Commit& commit, const std::string& path) const {
  std::string id = commit.tree;
  std::string version;
  for (const std::string_view component : split(path, '/')) {
    if (!version.empty() && !version.starts_with("40000:")) return kAbsentVersion;
    const auto tree = lookup_object(repository_, id, GIT_OBJECT_TREE);
    if (!tree) return std::nullopt;
    const git_tree_entry* entry =
        git_tree_entry_byname(reinterpret_cast<git_tree*>(tree->get()), std::string(component).c_str());
    if (entry == nullptr) return kAbsentVersion;
    id = format_object_id(git_tree_entry_id(entry));
    version = format_file_version(git_tree_entry_filemode(entry), git_tree_entry_id(entry));
  }
  return version;
}

}  // namespace cordon::provenance
