#include "base/apparmor.h"

#include <array>

#include "base/files.h"

namespace cordon {
namespace {

std::string read_file_prefix(const std::string& path) {
  const Fd file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::array<char, 4096> bytes;
  const ssize_t count = file ? read(file.get(), bytes.data(), bytes.size()) : 0;
  return count > 0 ? std::string(bytes.data(), count) : "";
}

}  // namespace

void leave_apparmor_profile_on_exec(const std::string& attribute_directory) {
  if (!read_file_prefix(attribute_directory + "/current").starts_with("cordon (")) return;
  // Under no_new_privs, the profile change would make the exec fail.
  if (read_file_prefix("/proc/thread-self/status").contains("\nNoNewPrivs:\t1")) return;
  const Fd request(open((attribute_directory + "/exec").c_str(), O_WRONLY | O_CLOEXEC));
  if (request) write_all(request.get(), "exec unconfined");
}

}  // namespace cordon
