#include "sandbox/linux/init/broker_requests.h"

#include "base/poller.h"

namespace cordon {
namespace {

constexpr int kFlushTimeoutMilliseconds = 60'000;

void mount_cache(InitState& init, const CacheLayer& layer) {
  if (init.plan.mode.has_namespaces()) {
    init.view.make_cache_writable(layer);
  } else if (access(layer.host_cache.c_str(), F_OK) == 0) {
    init.handles.supervisor.send(make_host_cache_denial(layer, "this host provides no user namespaces",
                                                        init.plan.policy.settings.directories.home));
  }
}

void handle_broker_request(InitState& init, message::ToInit& request) {
  using namespace message;
  dispatch_message(
      request, [&](CommandStatus& status) { init.children.record_command_status(status.wait_status); },
      // Arrives here only during the cleanup, if the setup failed before it received this message.
      [](CommandStarted&) {}, [&](IpcObjectCreated& object) { init.ipc_objects.add(object.kind, object.id); },
      [&](IpcObjectRemoved& object) { init.ipc_objects.forget(object.kind, object.id); },
      [&](RebaseDirectoryChanged& change) {
        init.git_sanitizer.watch_rebase(change.directory.take(), change.command);
      },
      [&](GitDirectoryChanged& change) {
        init.git_sanitizer.watch_repository(change.directory.take(), change.command);
      },
      [&](PlaceholdersCreated& tree) {
        init.placeholders.add_tree(tree.parent.take(), tree.name, tree.command);
      },
      [&](FlushChannelOpened& opened) { init.flush_channel = FlushChannel(opened.channel.take()); },
      [&](MountCacheRequest& mount) {
        mount_cache(init, init.plan.cache_layers.at(mount.layer_index));
        init.broker.send(Ready{});
      },
      [&](HostEntryChanged&) {
        init.view.show_host_entry();
        init.broker.send(Ready{});
      },
      [&](PrivateEntryCreated& entry) { init.view.add_private_entry(std::move(entry)); });
}

}  // namespace

bool handle_pending_broker_request(InitState& init) {
  if (!init.broker.is_ready()) return false;
  std::optional<message::ToInit> request = init.broker.receive();
  request ? handle_broker_request(init, *request) : init.broker.close();
  return request.has_value();
}

void flush_broker(InitState& init, const CommandIds& running) {
  while (handle_pending_broker_request(init)) continue;
  if (init.flush_channel.fd() < 0 || !init.flush_channel.send(message::FlushRequest{running})) return;
  // The broker may need init to serve a request before it can reply.
  for (bool has_reply = false; !has_reply;) {
    Poller poller;
    poller.watch_readable(init.flush_channel.fd(), [&] { has_reply = true; });
    poller.watch_readable(init.broker.fd(), [&] { handle_pending_broker_request(init); });
    if (!poller.wait_and_dispatch(kFlushTimeoutMilliseconds))
      fail("the broker did not acknowledge a flush within {} s", kFlushTimeoutMilliseconds / 1000);
  }
  init.flush_channel.receive();
}

}  // namespace cordon
