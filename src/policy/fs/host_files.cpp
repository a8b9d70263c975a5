#include "policy/fs/host_files.h"

#include "base/error.h"
#include "base/files.h"

namespace cordon {

Fd open_for_appending(const FileRules& rules, const std::string& path) {
  constexpr int kFlags = O_WRONLY | O_CREAT | O_APPEND | O_NOCTTY | O_CLOEXEC;
  const CanonicalPath resolved = resolve_path(path);
  const auto is_sandbox_writable = [&](const std::string& candidate) {
    return !rules.is_disabled() && rules.find_writable_root(candidate) != nullptr;
  };
  for (const std::string& symlink_path : resolved.symlinks) {
    if (is_sandbox_writable(symlink_path))
      fail("cannot write {}: a sandboxed command could have created the symlink {}", path, symlink_path);
  }
  // Only the kernel can resolve a path such as /dev/stderr.
  if (!is_sandbox_writable(resolved.real_path))
    return Fd(check_syscall(open(path.c_str(), kFlags, 0666), "write", path));
  Fd file = open_no_symlinks(AT_FDCWD, resolved.real_path, kFlags | O_NONBLOCK, 0666);
  struct stat status{};
  check_syscall(fstat(check_syscall(file.get(), "write", path), &status), "write", path);
  if (!S_ISREG(status.st_mode)) fail("cannot write {}: it is not a regular file", path);
  return file;
}

}  // namespace cordon
