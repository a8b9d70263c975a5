// Owns a sandbox's temp directory on the host.
#pragma once

#include <string>

namespace cordon {

class TempDirectory {
 public:
  // Creates `path`, which must not exist, with access for its owner only.
  explicit TempDirectory(std::string path);
  ~TempDirectory();  // Removes the directory recursively.
  TempDirectory(const TempDirectory&) = delete;
  TempDirectory& operator=(const TempDirectory&) = delete;

  const std::string& path() const { return path_; }

  // Returns true if the directory was empty and has been removed.
  bool remove_if_empty();

 private:
  std::string path_;  // Empty once removed.
};

// Returns the directory in `temp_layers` whose `upper` holds a session's own files in `temp_directory`, such
// as /tmp.
std::string get_temp_layer_directory(const std::string& temp_layers, std::string_view temp_directory);

}  // namespace cordon
