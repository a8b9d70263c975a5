#include "broker/core/cleanup_requests.h"

#include "base/error.h"

namespace cordon::broker {

void CleanupRequests::send_registration(const Fd& directory, const message::ToInit& registration) const {
  if (is_disabled_) return;
  check_syscall(directory.get(), "open a git directory");
  if (!init_.send(registration)) fail_errno("register a git directory with init");
}

void CleanupRequests::register_rebase_directory(const Fd& directory) const {
  send_registration(directory,
                    message::RebaseDirectoryChanged{current_caller_.get_command(), attach_fd(directory)});
}

void CleanupRequests::register_git_directory(const Fd& directory) const {
  send_registration(directory,
                    message::GitDirectoryChanged{current_caller_.get_command(), attach_fd(directory)});
}

void CleanupRequests::register_placeholders(const Fd& parent, std::string_view name) const {
  send_registration(parent, message::PlaceholdersCreated{current_caller_.get_command(), attach_fd(parent),
                                                         std::string(name)});
}

}  // namespace cordon::broker
