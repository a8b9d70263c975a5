#include "broker/fs/omitted_skills.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/files.h"
#include "base/format.h"
#include "base/paths.h"
#include "broker/core/program_kind.h"
#include "protocol/init.h"
#include "tools/protected_names.h"

namespace cordon::broker {

bool is_placeholder(const ResolvedPath& resolved) {
  const auto& status = resolved.get_status();
  return status && S_ISREG(status->st_mode) && status->st_size == 0 && status->st_nlink == 1 &&
         status->st_mtime == kPlaceholderMtime;
}

bool OmittedSkills::can_omit(const Syscall& call, const ResolvedPath& resolved,
                             const DenyReason& deny_reason) const {
  const std::string_view skills_directory = deny_reason.optional_skills;
  if (skills_directory.empty() || resolved.component.empty() ||
      (resolved.get_status() && !is_placeholder(resolved)))
    return false;
  const bool is_installer =
      std::ranges::any_of(split(skills_directory, '/'), is_dependency_directory) &&
      classify_program(*call.caller, context_.checker.rules()) != ProgramKind::file_utility;
  return is_installer || is_unpacker(*call.caller);
}

void OmittedSkills::report_omission(const std::string& skills_directory, const CallingThread& caller) {
  std::pair omission(skills_directory, caller.process());
  if (omission == last_omission_) return;
  last_omission_ = std::move(omission);
  context_.cleanup.register_placeholders(
      open_no_symlinks(AT_FDCWD, std::string(get_parent_directory(skills_directory)), O_PATH | O_DIRECTORY),
      get_basename(skills_directory));
  context_.denials.add_notice(format_text(
      "left out {}, since agents load and run skills from there; to get it, repeat this outside the sandbox",
      context_.denials.shorten_path(skills_directory)));
}

ErrnoOr<void> create_placeholder(const ResolvedPath& resolved) {
  if (resolved.get_status()) return {};
  const std::array<timespec, 2> times{{{kPlaceholderMtime, 0}, {kPlaceholderMtime, 0}}};
  const bool is_created =
      mknodat(resolved.dir_fd.get(), resolved.component.c_str(), S_IFREG | 0644, 0) == 0 &&
      utimensat(resolved.dir_fd.get(), resolved.component.c_str(), times.data(), AT_SYMLINK_NOFOLLOW) == 0;
  if (!is_created) return Errno(errno);
  return {};
}

Reply open_placeholder(const ResolvedPath& resolved, uint64_t flags) {
  RETURN_IF_ERROR(create_placeholder(resolved));
  return Reply::from_file(create_memory_file(""), flags);
}

}  // namespace cordon::broker
