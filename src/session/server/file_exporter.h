// Gives an agent's file tools, which run on the host, copies of the files that a session's commands have
// written to its private /tmp and /var/tmp, and carries their edits back.
//
// Commands control the private files' directories, and may replace any entry with a symlink at any time. So a
// file tool never gets such a path: it gets a copy in a host directory with a random name, where commands
// cannot write.
#pragma once

#include <functional>
#include <map>
#include <optional>

#include "protocol/session.h"

namespace cordon {

class FileExporter {
 public:
  // Returns the host path of the private version of a path, if there is one.
  using PrivateFileFinder = std::function<std::optional<std::string>(std::string_view)>;

  explicit FileExporter(PrivateFileFinder find_private_file)
      : find_private_file_(std::move(find_private_file)) {}
  ~FileExporter();  // Removes the copies.
  FileExporter(const FileExporter&) = delete;
  FileExporter& operator=(const FileExporter&) = delete;

  // Creates or updates the copy. Only a regular file is exported. Does not throw an `Error`.
  session::FileExported export_file(const session::ExportFile& request);

  // Writes each copy that has changed to its private file. Returns a message for each failure.
  Strings import_edits();

 private:
  struct Copy {
    std::string path;
    std::string fingerprint;  // Of the copy, when it last equalled the private file.
  };

  Fd open_private_file(const std::string& path, int access_mode) const;
  void import_edit(const std::string& path, Copy& copy) const;
  std::string make_copy_path(const std::string& path, const std::string& root);
  std::string update_copy(const std::string& path, const std::string& root);

  PrivateFileFinder find_private_file_;
  std::map<std::string, std::string> directories_;  // Keyed by `ExportFile::root`.
  std::map<std::string, Copy> copies_;              // Keyed by the path that commands see.
};

}  // namespace cordon
