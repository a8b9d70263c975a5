#include "report/rejected_update_report.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/file_state.h"
#include "base/files.h"
#include "base/format.h"
#include "base/paths.h"
#include "policy/fs/file_rules.h"

namespace cordon {
namespace {

constexpr size_t kMaxPromptDiffSize = 64 << 10;
constexpr size_t kMaxRejectedUpdateNotices = 10;

// Opens the parent directory without following symlinks, because another sandbox may be running.
bool install_update(const RejectedFileUpdate& file) try {
  const std::string parent(get_parent_directory(file.path));
  const std::string name(get_basename(file.path));
  const Fd directory = open_no_symlinks(AT_FDCWD, parent, O_RDONLY | O_DIRECTORY);
  if (!directory || get_file_fingerprint(file.path) != file.fingerprint) return false;
  if (file.saved_copy_path.empty()) {
    if (unlinkat(directory.get(), name.c_str(), 0) != 0) return false;
    rmdir(parent.c_str());  // Like git, remove the parent directory if it is empty.
    return true;
  }
  const auto status = get_file_status(file.saved_copy_path);
  const auto bytes = read_file(file.saved_copy_path);
  if (!status || !bytes) return false;
  replace_file(name, *bytes, status->st_mode & 0777, directory.get());
  return true;
} catch (const Error&) {
  return false;
}

}  // namespace

std::vector<const RejectedFileUpdate*> RejectedUpdateReport::select_for_prompt() const {
  std::vector<const RejectedFileUpdate*> files;
  size_t total_size = 0;
  for (const RejectedFileUpdate& file : files_) {
    total_size += file.diff.size();
    if (!file.diff.empty() && total_size <= kMaxPromptDiffSize) files.push_back(&file);
  }
  return files;
}

Strings RejectedUpdateReport::list_prompted_paths() const {
  Strings paths;
  for (const RejectedFileUpdate* file : select_for_prompt()) paths.push_back(file->path);
  return paths;
}

Strings RejectedUpdateReport::format_prompt() const {
  Strings lines;
  for (const RejectedFileUpdate* file : select_for_prompt()) {
    if (lines.empty()) {
      lines.emplace_back(
          "cordon: git tried to update protected files to versions that were neither on disk nor committed "
          "outside the sandbox. Your editor, agent, shell or git may execute their contents.");
    }
    const auto diff_lines = split(file->diff, '\n');
    lines.push_back(format_text("{} ({}):", file->path, diff_lines.at(0)));
    for (size_t index = 1; index < diff_lines.size(); ++index) {
      // Expand tabs, which would otherwise be displayed escaped.
      std::string indented_line = "  ";
      for (const char character : diff_lines[index])
        indented_line += character == '\t' ? std::string("    ") : std::string(1, character);
      lines.push_back(std::move(indented_line));
    }
  }
  if (!lines.empty()) lines.emplace_back("Make these changes?");
  return lines;
}

void RejectedUpdateReport::install_updates() {
  Strings installed;
  for (const RejectedFileUpdate* file : select_for_prompt()) {
    if (install_update(*file)) installed.push_back(file->path);
  }
  std::erase_if(files_,
                [&](const RejectedFileUpdate& file) { return std::ranges::contains(installed, file.path); });
}

std::vector<Denial> RejectedUpdateReport::get_denials() const {
  std::vector<Denial> denials;
  for (const RejectedFileUpdate& file : files_) {
    if (!file.is_untrusted) continue;
    denials.push_back(
        {Access::write, file.path,
         make_protected_decision(RuleId::git_untrusted_version,
                                 "it is protected, and git's version of it was neither on disk nor "
                                 "committed outside the sandbox")});
  }
  return denials;
}

Strings RejectedUpdateReport::format_notices() const {
  Strings lines;
  for (const RejectedFileUpdate& file : files_) {
    if (lines.size() == kMaxRejectedUpdateNotices) {
      lines.emplace_back("more files have rejected updates; `git status` lists them");
      break;
    }
    if (file.is_removal) {
      lines.push_back(
          format_text("{} has a rejected update: git assumes that it removed the file; if that is intended, "
                      "remove it outside the sandbox with: {}",
                      file.path, file.repair_command));
      continue;
    }
    lines.push_back(
        file.repair_command.empty()
            ? format_text("{} was not written, although the write appeared to succeed", file.path)
            : format_text("{} has a rejected update, and committing the file would undo git's change; review "
                          "the new version, and install it outside the sandbox with: {}",
                          file.path, file.repair_command));
  }
  std::set<std::string_view> provenance_errors{""};
  for (const RejectedFileUpdate& file : files_) {
    if (provenance_errors.insert(file.provenance_error).second)
      lines.push_back("new commits made outside the sandbox cannot be recognized: " + file.provenance_error);
  }
  return lines;
}

}  // namespace cordon
