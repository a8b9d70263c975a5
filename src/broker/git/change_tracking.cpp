#include "broker/git/change_tracking.h"

#include "base/error.h"
#include "base/files.h"
#include "base/paths.h"
#include "git/format/layout.h"

namespace cordon::broker {

void prepare_change(const GitContext& context, const ResolvedPath& resolved) {
  context.ref_monitor.on_change(resolved);
  const std::string_view directory = get_parent_directory(resolved.path);
  const auto open_parent_directory = [&] {
    const bool has_parent_fd = !resolved.component.empty() && !resolved.is_dot_or_dot_dot();
    return has_parent_fd ? resolved.dir_fd.duplicate()
                         : open_no_symlinks(AT_FDCWD, std::string(directory), O_PATH);
  };
  if (is_rebase_directory(get_basename(directory)))
    context.cleanup.register_rebase_directory(open_parent_directory());
  if (affects_path_lists(get_basename(resolved.path)) &&
      (is_dot_git(get_basename(directory)) || context.checker.filesystem().is_git_directory(directory)))
    context.cleanup.register_git_directory(open_parent_directory());
}

void register_repository(const GitContext& context, RefMonitor::Repository repository) {
  if (context.ref_monitor.is_registered(repository.dir_fd)) return;
  if (context.ref_monitor.is_full()) release_repositories(context);
  Fd registration_fd;
  try {
    provenance::RegisterRepository request{attach_fd(repository.dir_fd), repository.is_new};
    registration_fd = context.provenance_client.send_request(std::move(request)).log_lock.take();
  } catch (const Error& error) {
    // If the state directory is read-only, and the command cannot have caused that, there is no provenance
    // log that could become incorrect.
    const std::string& state_directory = context.launch.policy.settings.directories.state;
    if ((error.error_number() != EROFS && error.error_number() != EACCES) ||
        context.checker.rules().find_host_writable_root(state_directory) != nullptr) {
      context.denials.deny(
          Access::write, read_symlink(get_proc_fd_path(repository.dir_fd)).value_or(""),
          make_protected_decision(RuleId::git_refs_unrecorded,
                                  format_text("its refs cannot be recorded: {}", error.what())));
      context.denials.send_queued();
      throw;
    }
  }
  context.ref_monitor.add_registered(std::move(repository.dir_fd), std::move(registration_fd));
}

void release_repositories(const GitContext& context) {
  if (context.ref_monitor.release_repositories()) context.checker.distrust_unlinked_paths();
}

}  // namespace cordon::broker
