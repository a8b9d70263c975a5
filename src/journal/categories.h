// Classifies paths in a project by how much their old versions matter.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "journal/records.h"

namespace cordon::journal {

class PathClassifier {
 public:
  // `git_directories` are the project's, which may be outside it.
  PathClassifier(std::string project, Strings git_directories)
      : project_(std::move(project)), git_directories_(std::move(git_directories)) {}

  // Returns whether the journal covers `path`.
  bool is_in_project(std::string_view path) const;

  // `path` must be in the project. Remembers the result for a directory whose name is not conclusive, since
  // the command may remove the files that identify it.
  Category classify_path(std::string_view path);

  // Returns the git directory that contains `path` and its refs and objects, or an empty string.
  std::string_view find_git_directory(std::string_view path) const;

 private:
  bool is_output_directory(std::string_view path);

  std::string project_;
  Strings git_directories_;
  std::map<std::string, bool, std::less<>> output_directories_;
};

}  // namespace cordon::journal
