#include "sandbox/temp_directory.h"

#include <unistd.h>

#include "base/error.h"
#include "base/files.h"

namespace cordon {

TempDirectory::TempDirectory(std::string path) : path_(std::move(path)) {
  check_syscall(mkdir(path_.c_str(), 0700), "create the temp directory", path_);
  if (chmod(path_.c_str(), 0700) == 0) return;  // Overrides the umask.
  const int error = errno;
  rmdir(path_.c_str());
  errno = error;
  fail_errno("create the temp directory", path_);
}

TempDirectory::~TempDirectory() {
  if (!path_.empty()) remove_tree(path_);
}

bool TempDirectory::remove_if_empty() {
  if (rmdir(path_.c_str()) != 0) return false;
  path_.clear();
  return true;
}

std::string get_temp_layer_directory(const std::string& temp_layers, std::string_view temp_directory) {
  return temp_layers + (temp_directory == "/tmp" ? "/tmp" : "/var-tmp");
}

}  // namespace cordon
