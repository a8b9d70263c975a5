#include "broker/dispatcher.h"

#include "base/linux/host_root.h"
#include "broker/emulation/signal_syscalls.h"
#include "broker/fs/file_syscalls.h"
#include "broker/process_syscalls.h"
#include "seccomp/continue_rules.h"

namespace cordon::broker {

SyscallDispatcher::SyscallDispatcher(const LaunchDescription& launch, BrokerHandles& handles,
                                     std::mutex& mutex)
    : supervisor_(handles.supervisor),
      checker_(launch.policy, launch.undo_exemptions),
      denials_(handles.supervisor, current_caller_, launch.policy.settings.directories.home),
      cleanup_(handles.init, current_caller_, launch.policy.files),
      flush_thread_(handles.init, mutex,
                    {[this] { git_.finish_due_changes(); },
                     [this](const CommandIds& running_commands) {
                       git_.flush_ended_commands(running_commands);
                       journal_.close_segments(running_commands);
                     },
                     [this] { return git_.get_poll_timeout_ms(); }}),
      journal_(launch, checker_, current_caller_, denials_, handles.host_root,
               [this, is_session = launch.is_session] {
                 if (is_session) flush_thread_.start();
               }),
      shared_context_{launch, checker_, current_caller_, denials_, cleanup_, handles.lock_file, journal_},
      mount_trigger_(launch.cache_layers, handles.init),
      private_entries_(shared_context_, handles.init, handles.host_root),
      resolver_(launch.mode.allows_user_namespaces(), mount_trigger_, private_entries_, denials_),
      case_folding_check_(checker_),
      omitted_skills_(shared_context_),
      git_(shared_context_, omitted_skills_, {handles.supervisor, handles.flags, flush_thread_}),
      hard_links_(shared_context_, git_),
      context_{shared_context_, resolver_, git_, hard_links_, omitted_skills_, private_entries_},
      socket_handler_(context_, handles.supervisor, std::move(handles.proxy)),

      ipc_handler_(handles.init) {
  resolver_.add_path_filter(case_folding_check_);
  checker_.filesystem().run_on_host = [&host_root = handles.host_root](const std::function<void()>& body) {
    const ScopedHostRoot scoped_root(host_root);
    body();
  };
  if (launch.mode.has_namespaces()) return;
  resolver_.add_path_filter(mount_emulation_.emplace(launch));
  context_.special_files = &special_files_.emplace(shared_context_);
}

Reply SyscallDispatcher::dispatch_syscall(const Syscall& call) {
  using enum Operation;
  switch (call.operation) {
    case open:
      return handle_open(context_, call);
    case open_how:
      return handle_openat2(context_, call);
    case make_directory:
    case make_node:
    case make_symlink:
      return handle_create(context_, call);
    case remove:
      return handle_remove(context_, call);
    case rename:
      return git_.handle_rename_with_commit_checks(context_, call);
    case link:
      return handle_link(context_, call);
    case truncate:
    case set_mode:
    case set_owner:
    case set_times:
    case set_attribute:
    case remove_attribute:
      return handle_attribute_change(context_, call);
    case check_access:
      return handle_access(context_, call,
                           std::bind_front(&SocketSyscallHandler::can_connect, &socket_handler_));
    case close_staged_file:
      return git_.handle_staged_file_close(call);
    case bind:
    case connect:
    case socket_call:
    case make_pair:
    case make_socket:
    case listen:
    case get_socket_name:
      return socket_handler_.handle_syscall(call);
    case set_foreground:
      return handle_set_foreground(call, supervisor_);
    case set_limit:
      if (!context_.launch.mode.has_namespaces()) return handle_task_syscall(call);
      // The kernel requires only a matching UID, and lowered limits must not make init's cleanup fail.
      return is_cordon_task(call.get_int_argument(0)) ? Errno(EPERM) : Reply::proceed();
    case debug:
      return deny_debugger(call, denials_);
    case make_user_namespace:
      if (context_.launch.mode.uses_ptrace() && (call.get_int_argument(0) & CLONE_UNTRACED) != 0)
        return deny_debugger(call, denials_);
      // No denial is reported if cordon itself cannot create a user namespace, since no setting could grant
      // it.
      return context_.launch.mode.has_namespaces() ? deny_user_namespace(call, denials_) : Errno(EPERM);
    case kill:
      return context_.launch.mode.has_namespaces() ? handle_signal_group(call)
                                                   : handle_kill(call, context_.launch);
    case set_scheduling:
    case set_priority:
    case signal_task:
      return handle_task_syscall(call);
    case set_process_group:
      return handle_setpgid(call);
    case set_signal_owner:
      return handle_set_signal_owner(call, context_.launch);
    case get_ipc:
    case use_ipc:
    case control_ipc:
      return ipc_handler_.handle_syscall(call);
  }
  return Errno(ENOSYS);
}

Reply SyscallDispatcher::handle_syscall(const Syscall& call) {
  current_caller_.exchange_thread(call.caller);
  Reply reply = git_.run_with_registration_retry(call, [&] { return dispatch_syscall(call); });
  mount_trigger_.replace_covered_fds(call);
  private_entries_.finish_syscall();
  denials_.send_queued();
  if (reply.kind == Reply::Kind::proceed && !can_continue(context_.launch.mode, call.operation))
    return Errno(EPERM);
  return reply;
}

}  // namespace cordon::broker
