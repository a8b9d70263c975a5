#include "base/linux/file_copy.h"

#include <linux/limits.h>
#include <sys/sendfile.h>
#include <sys/xattr.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace cordon {
namespace {

// Advances `offset`. Returns the number of bytes copied, which is 0 at the end of `from`.
ssize_t copy_data_range(const Fd& from, const Fd& to, off_t& offset, size_t size) {
  off_t target_offset = offset;
  const ssize_t count = copy_file_range(from.get(), &offset, to.get(), &target_offset, size, 0);
  if (count >= 0 || (errno != EXDEV && errno != EOPNOTSUPP && errno != EINVAL)) return count;
  // copy_file_range works only within one type of filesystem.
  return lseek(to.get(), offset, SEEK_SET) < 0 ? -1 : sendfile(to.get(), from.get(), &offset, size);
}

}  // namespace

void copy_file_data(const Fd& from, const Fd& to, off_t size) {
  off_t offset = 0;
  while (offset < size) {
    const off_t data_start = lseek(from.get(), offset, SEEK_DATA);
    if (data_start >= size || (data_start < 0 && errno == ENXIO)) break;
    offset = check_syscall(data_start, "copy it");
    for (const off_t end = std::min(size, check_syscall(lseek(from.get(), offset, SEEK_HOLE), "copy it"));
         offset < end;) {
      if (check_syscall(copy_data_range(from, to, offset, end - offset), "copy it") == 0)
        fail("cannot copy it: it was truncated meanwhile");
    }
  }
  if (offset < size) check_syscall(ftruncate(to.get(), size), "copy it");
}

std::map<std::string, std::string> read_extended_attributes(const Fd& file) {
  if (flistxattr(file.get(), nullptr, 0) <= 0) return {};
  std::string names(XATTR_LIST_MAX, '\0');
  names.resize(std::max<ssize_t>(flistxattr(file.get(), names.data(), names.size()), 0));
  std::map<std::string, std::string> attributes;
  std::string value(XATTR_SIZE_MAX, '\0');
  for (const std::string_view name : split(names, '\0')) {
    const ssize_t size = fgetxattr(file.get(), std::string(name).c_str(), value.data(), value.size());
    if (size >= 0) attributes.emplace(name, value.substr(0, size));
  }
  return attributes;
}

void copy_extended_attributes(const Fd& from, const Fd& to) {
  for (const auto& [name, value] : read_extended_attributes(from))
    fsetxattr(to.get(), name.c_str(), value.data(), value.size(), 0);
}

}  // namespace cordon
