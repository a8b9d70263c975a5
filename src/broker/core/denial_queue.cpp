#include "broker/core/denial_queue.h"

#include <sys/stat.h>

#include "base/paths.h"

namespace cordon::broker {
namespace {

constexpr size_t kMaxReportedPath = 4096;

}  // namespace

Errno DenialQueue::deny(Access access, const std::string& target, AccessDecision decision) {
  queued_messages_.emplace_back(
      Denial{access, target.substr(0, kMaxReportedPath), std::move(decision), current_caller_.get_command()});
  return Errno(EACCES);
}

Errno DenialQueue::deny(const std::string& path, DenyReason reason) {
  // No setting can grant writes under /proc, so return the kernel's errno without reporting a denial.
  if (struct stat status{}; is_within(path, "/proc"))
    return Errno(lstat(path.c_str(), &status) == 0 ? EPERM : ENOENT);
  deny(Access::write, path, std::move(reason.decision));
  return Errno(reason.kind == DenyReason::Kind::outside_roots ? EROFS : EACCES);
}

ErrnoOr<void> DenialQueue::deny_if_set(std::optional<Denial> denial) {
  if (denial) return deny(denial->access, denial->target, std::move(denial->decision));
  return {};
}

ErrnoOr<void> DenialQueue::deny_if_set(const std::string& path, std::optional<DenyReason> reason) {
  if (reason) return deny(path, std::move(*reason));
  return {};
}

ErrnoOr<void> DenialQueue::deny_if_set(const std::string& path,
                                       std::optional<AccessDecision> write_decision) {
  if (write_decision) return deny(Access::write, path, std::move(*write_decision));
  return {};
}

void DenialQueue::add_notice(std::string text) {
  queued_messages_.emplace_back(Notice{std::move(text), current_caller_.get_command()});
}

std::string DenialQueue::shorten_path(std::string_view path) const {
  return abbreviate_home(path, home_).substr(0, kMaxReportedPath);
}

void DenialQueue::send_queued() {
  for (const auto& queued : std::exchange(queued_messages_, {})) supervisor_.send(queued);
}

}  // namespace cordon::broker
