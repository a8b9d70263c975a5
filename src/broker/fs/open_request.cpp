#include "broker/fs/open_request.h"

#include "base/files.h"

namespace cordon::broker {

ErrnoOr<void> OpenRequest::apply_caller_state() {
  // The kernel allocates the fd first, so a process with no free fd must not create or truncate anything.
  const CallingThread::State state = call.caller->get_state();
  umask(caller_umask = state.umask);
  if (!call.caller->has_free_fd(state)) return Errno(EMFILE);
  return {};
}

Reply OpenRequest::open_unchecked(const ResolvedPath& resolved) {
  if (is_modifying()) RETURN_IF_ERROR(apply_caller_state());
  if (resolved.component.empty() && (flags & kTmpfileFlag) == 0) return reopen_file(resolved.dir_fd, flags);
  Fd file = open_no_symlinks(resolved.dir_fd.get(), resolved.component.empty() ? "." : resolved.component,
                             flags | O_NOCTTY, mode);
  if (!file) return Errno(errno);
  return Reply::from_file(std::move(file), flags);
}

}  // namespace cordon::broker
