#include "broker/git/provenance_client.h"

#include "base/error.h"

namespace cordon::broker {

provenance::BrokerReply ProvenanceClient::exchange_messages(const provenance::BrokerRequest& request) {
  // The second attempt reaches a restarted service. Each request may be repeated.
  for (int attempt = 0; attempt < 2; ++attempt) {
    if (channel_.fd() < 0) {
      flush_thread_.start();  // Registered repositories must be released when a command ends.
      auto [local_end, remote_end] = provenance::BrokerChannel::make_pair();
      supervisor_.send(message::ProvenanceConnection{attach_fd(remote_end.fd())});
      channel_ = std::move(local_end);
    }
    const bool is_sent = channel_.send(request);
    if (!is_sent && !channel_.is_ready()) fail("cannot send a request to cordon-history");
    if (auto reply = is_sent ? channel_.receive() : std::nullopt) return std::move(*reply);
    channel_.close();
  }
  fail("cordon-history exited before responding");
}

}  // namespace cordon::broker
