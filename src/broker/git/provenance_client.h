// The broker's end of the channel to the provenance service, which the first request opens.
#pragma once

#include "broker/git/flush_thread.h"
#include "protocol/provenance.h"
#include "protocol/sandbox.h"

namespace cordon::broker {

class ProvenanceClient {
 public:
  ProvenanceClient(const ChannelToSupervisor& supervisor, FlushThread& flush_thread)
      : supervisor_(supervisor), flush_thread_(flush_thread) {}

  // Blocks on other processes, so it must not be called under the broker lock. Throws the service's errors.
  template <typename Request>
  Request::Reply send_request(Request request) {
    return provenance::unwrap_reply<typename Request::Reply>(exchange_messages(std::move(request)));
  }

 private:
  provenance::BrokerReply exchange_messages(const provenance::BrokerRequest& request);

  const ChannelToSupervisor& supervisor_;
  FlushThread& flush_thread_;
  provenance::BrokerChannel channel_;
};

}  // namespace cordon::broker
