#include "support/disk.h"

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "base/format.h"
#include "base/paths.h"
#include "support/test_environment.h"

namespace cordon::test {
namespace {

std::string summarize_content(const std::string& path, const struct stat& status) {
  constexpr off_t kMaxInlineSize = 60;
  if (S_ISLNK(status.st_mode)) return read_symlink(path).value_or("");
  if (!S_ISREG(status.st_mode)) return "";
  if (status.st_size > off_t{kMaxFileSize}) return format_text("{} bytes", status.st_size);
  std::string bytes = read_text(path);
  if (status.st_size <= kMaxInlineSize) return bytes;
  return format_text("{} bytes, hash {:x}", bytes.size(), std::hash<std::string>()(bytes));
}

void describe_tree(const std::string& path, const std::string& name, Strings& lines) {
  const auto status = get_file_status(path);
  if (!status) return;
  const bool is_directory = S_ISDIR(status->st_mode);
  lines.push_back(
      escape_unprintable(format_text("{} {:o} {} {}", name, status->st_mode,
                                     is_directory ? 1 : status->st_nlink, summarize_content(path, *status))));
  if (!is_directory) return;
  for (const auto& entry : list_directory(path))
    describe_tree(path + "/" + entry.name, name + "/" + entry.name, lines);
}

}  // namespace

std::string to_absolute_path(std::string_view path) {
  return path.starts_with("~/") ? join_path(kHome, path.substr(2)) : join_path(kProject, path);
}

void write_text(std::string_view path, std::string_view bytes, mode_t mode) {
  const std::string absolute_path = to_absolute_path(path);
  create_directories(std::string(get_parent_directory(absolute_path)), 0755);
  const Fd file(check_syscall(open(absolute_path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, mode),
                              "create", absolute_path));
  if (!write_all(file.get(), bytes)) fail_errno("write", absolute_path);
}

void write_text_as_admin(std::string_view path, std::string_view bytes, mode_t mode) {
  const ScopedPrivileges privileged;
  write_text(path, bytes, mode);
}

std::string read_text(std::string_view path) {
  const std::string absolute_path = to_absolute_path(path);
  const Fd file(check_syscall(open(absolute_path.c_str(), O_RDONLY | O_CLOEXEC), "open", absolute_path));
  return read_all(file.get(), absolute_path);
}

bool path_exists(std::string_view path) {
  return get_file_status(to_absolute_path(path)).has_value();
}

std::string snapshot_tree(std::string_view path) {
  const ScopedPrivileges privileged;  // File modes may deny the owner access.
  Strings lines;
  describe_tree(to_absolute_path(path), ".", lines);
  std::sort(lines.begin(), lines.end());
  return join(lines, "\n");
}

}  // namespace cordon::test
