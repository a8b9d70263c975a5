#include "broker/process_syscalls.h"

#include <csignal>

#include "base/files.h"
#include "base/linux/host_remedies.h"
#include "tools/known_tools.h"

namespace cordon::broker {

Reply handle_set_foreground(const Syscall& call, const ChannelToSupervisor& supervisor) {
  pid_t group = -1;
  if (!call.caller->read_memory(call.arguments[1], &group, sizeof group) || group != 0)
    return Reply::proceed();
  supervisor.send(message::TerminalRequest{});
  return Reply::success();
}

Reply handle_signal_group(const Syscall& call) {
  // A process can leave cordon's process group but never join it, so this check cannot become stale.
  if (getpgid(call.caller->thread()) > 0) return Reply::proceed();
  if (call.get_int_argument(1) < 0 || call.get_int_argument(1) >= NSIG) return Errno(EINVAL);
  for (const DirectoryEntry& entry : list_directory("/proc")) {
    const auto pid = static_cast<pid_t>(parse_number(entry.name).value_or(0));
    if (pid != 0 && getpgid(pid) == 0) kill(pid, call.get_int_argument(1));
  }
  return Reply::success();
}

Reply deny_user_namespace(const Syscall& call, DenialQueue& denials) {
  const std::string program = call.caller->get_name();
  std::string remedy(get_tool_namespace_remedy(program));
  if (remedy.empty()) remedy = "set sandbox.allowNestedUserNamespaces in your user settings";
  denials.deny(Access::create, "a user namespace for " + program,
               make_built_in_denial(RuleId::user_namespace, "it would open more of the kernel to the command",
                                    remedy, true));
  return Errno(EPERM);
}

Reply deny_debugger(const Syscall& call, DenialQueue& denials) {
  denials.deny(Access::create, "a tracer for " + call.caller->get_name(),
               make_built_in_denial(RuleId::tracer, "on this host cordon traces the command itself",
                                    get_listener_remedy(read_host_info()) +
                                        "; a sanitizer runs with ASAN_OPTIONS=detect_leaks=0",
                                    true));
  return Errno(EPERM);
}

}  // namespace cordon::broker
