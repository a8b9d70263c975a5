#include "git/format/gitfile.h"

#include "base/files.h"
#include "base/paths.h"

namespace cordon {

std::optional<std::string> resolve_gitfile(const std::string& file, std::string_view prefix) {
  const auto status = get_file_status(file);
  if (!status || !S_ISREG(status->st_mode)) return std::nullopt;
  const std::string text = read_file(file).value_or("");
  if (!text.starts_with(prefix)) return std::nullopt;
  return resolve_path(
             join_path(get_parent_directory(file), trim(std::string_view(text).substr(prefix.size()))))
      .real_path;
}

}  // namespace cordon
