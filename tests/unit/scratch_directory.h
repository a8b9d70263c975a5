// A temporary directory for one test, with helpers that create files in it.
#pragma once

#include <gtest/gtest.h>

#include <cstdlib>

#include "base/error.h"
#include "base/files.h"
#include "base/paths.h"

namespace cordon {

// Each `name` is relative to the directory.
class ScratchDirectory {
 public:
  ScratchDirectory() {
    if (mkdtemp(path_.data()) == nullptr) fail_errno("create", path_);
  }
  ~ScratchDirectory() { remove_tree(path_); }
  ScratchDirectory(const ScratchDirectory&) = delete;

  std::string get_path(std::string_view name) const { return join_path(path_, name); }

  // Creates the directory `name` if it is missing.
  Fd open_directory(std::string_view name) const {
    create_directories(get_path(name), 0700);
    return open_no_symlinks(AT_FDCWD, get_path(name), O_PATH | O_DIRECTORY);
  }

  void write_file(std::string_view name, std::string_view content) const {
    create_directories(std::string(get_parent_directory(get_path(name))), 0700);
    replace_file(get_path(name), content, 0644);
  }

 private:
  std::string path_ = resolve_path(testing::TempDir()).real_path + "/cordon-unit-XXXXXX";
};

}  // namespace cordon
