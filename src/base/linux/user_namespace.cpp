#include "base/linux/user_namespace.h"

#include "base/files.h"
#include "base/format.h"

namespace cordon {
namespace {

bool write_proc_file(const char* path, std::string_view text) {
  const Fd file(open(path, O_WRONLY | O_CLOEXEC));
  return file && write_all(file.get(), text);
}

}  // namespace

bool write_id_maps(UserIdentity outer_ids) {
  return write_proc_file("/proc/self/uid_map", format_text("{0} {0} 1", outer_ids.uid)) &&
         write_proc_file("/proc/self/setgroups", "deny") &&
         write_proc_file("/proc/self/gid_map", format_text("{0} {0} 1", outer_ids.gid));
}

}  // namespace cordon
