#include "session/server/file_exporter.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "base/directory_change_poller.h"
#include "base/error.h"
#include "base/file_state.h"
#include "base/files.h"
#include "base/format.h"
#include "base/paths.h"
#include "sandbox/package_caches.h"

namespace cordon {
namespace {

// The server handles no other request while it copies a file.
constexpr size_t kMaxExportedSize = 64 << 20;

// Returns an invalid Fd unless `path` is a regular file with no symlink in its path.
Fd open_regular_file(const std::string& path, int access_mode) {
  Fd file = open_no_symlinks(AT_FDCWD, path, access_mode | O_NONBLOCK | O_NOCTTY);
  // ENXIO is for a socket, a whiteout or a FIFO with no reader.
  if (!file && (is_missing_path_errno() || errno == ELOOP || errno == EISDIR || errno == ENXIO)) return {};
  struct stat status{};
  check_syscall(fstat(check_syscall(file.get(), "open the file"), &status), "stat the file");
  return S_ISREG(status.st_mode) ? std::move(file) : Fd();
}

std::optional<std::string> read_regular_file(const Fd& file) {
  if (!file) return std::nullopt;
  return read_all(file.get(), "the file", kMaxExportedSize);
}

// Returns true if the next command will see the host's file at `path` instead of `private_path`: the host has
// written it since, or `private_path` is only the empty mount point for it.
bool is_superseded_by_host(const std::string& path, const std::string& private_path) {
  const std::optional<struct stat> host_status = get_file_status(path);
  const std::optional<struct stat> private_status =
      host_status ? get_file_status(private_path) : std::nullopt;
  return private_status && (is_before(private_status->st_ctim, host_status->st_ctim) ||
                            (private_status->st_mode == S_IFREG && private_status->st_size == 0));
}

}  // namespace

FileExporter::~FileExporter() {
  for (const auto& [root, directory] : directories_) remove_tree(directory);
}

Fd FileExporter::open_private_file(const std::string& path, int access_mode) const {
  const std::optional<std::string> private_path = find_private_file_(path);
  if (!private_path || is_superseded_by_host(path, *private_path)) return {};
  return open_regular_file(*private_path, access_mode);
}

// Writes in place, which keeps the file's mode. The overlay would not notice a new inode in its upper layer.
void FileExporter::import_edit(const std::string& path, Copy& copy) const {
  const std::string fingerprint = get_file_fingerprint(copy.path);
  if (std::exchange(copy.fingerprint, fingerprint) == fingerprint) return;
  try {
    const std::optional<std::string> bytes = read_regular_file(open_regular_file(copy.path, O_RDONLY));
    if (!bytes) return;
    const Fd file = open_private_file(path, O_WRONLY);
    if (!file) fail("the file has since been removed or replaced");
    if (!write_all(file.get(), *bytes) || ftruncate(file.get(), static_cast<off_t>(bytes->size())) != 0)
      fail_errno("write the file");
  } catch (const Error& error) {
    fail("the edit of {} was not applied to {}: {}", copy.path, path, error.what());
  }
}

Strings FileExporter::import_edits() {
  Strings errors;
  for (auto& [path, copy] : copies_) {
    try {
      import_edit(path, copy);
    } catch (const Error& error) {
      errors.emplace_back(error.what());
    }
  }
  return errors;
}

// The agent's permission rules for `root` and for file names then apply to the copy as to `path`.
std::string FileExporter::make_copy_path(const std::string& path, const std::string& root) {
  if (!is_below(path, root) || normalize_path(path) != path)
    fail("the path is not a normalized path below {}", root);
  // A cleaner of temp directories may have removed the directory, and anyone could then recreate it.
  const auto found = directories_.find(root);
  const auto status = found != directories_.end() ? get_file_status(found->second) : std::nullopt;
  if (!status || !S_ISDIR(status->st_mode) || status->st_uid != geteuid()) {
    std::string directory = join_path(root, "cordon-files-XXXXXX");
    if (mkdtemp(directory.data()) == nullptr) fail_errno("create a directory in", root);
    directories_.insert_or_assign(root, std::move(directory));
  }
  return join_path(directories_.at(root), get_relative_path(path, root));
}

// Returns the path of the copy, or an empty string if `path` has no private version.
std::string FileExporter::update_copy(const std::string& path, const std::string& root) {
  if (const auto found = copies_.find(path); found != copies_.end()) import_edit(path, found->second);
  const std::optional<std::string> bytes = read_regular_file(open_private_file(path, O_RDONLY));
  if (!bytes) return "";
  std::string copy_path = make_copy_path(path, root);
  // Claude Code rejects an edit of a file whose mtime has changed since it was read.
  if (read_regular_file(open_regular_file(copy_path, O_RDONLY)) != bytes) {
    // Another sandbox may be allowed to write in the host's /tmp.
    const Fd directory = create_directories_below("/", get_parent_directory(copy_path));
    replace_file(std::string(get_basename(copy_path)), *bytes, 0600, directory.get());
  }
  copies_.insert_or_assign(path, Copy{copy_path, get_file_fingerprint(copy_path)});
  return copy_path;
}

session::FileExported FileExporter::export_file(const session::ExportFile& request) {
  const auto known =
      std::ranges::find_if(copies_, [&](const auto& entry) { return entry.second.path == request.path; });
  session::FileExported exported{known != copies_.end() ? known->first : request.path};
  try {
    exported.copy_path = update_copy(exported.path, request.root);
  } catch (const Error& error) {
    exported.error = error.what();
  }
  return exported;
}

}  // namespace cordon
