// Resolves host names with the system resolver and caches the results briefly.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "net/host_name.h"
#include "proxy/io/event_loop.h"

namespace cordon::proxy {

struct LookupResult {
  std::vector<Address> addresses;        // In connection attempt order.
  std::vector<Address> local_addresses;  // This machine's interface addresses at the time of the lookup.
  std::string error_message;             // The reason that `addresses` is empty.
  bool is_nonexistent = false;           // The name does not exist, as opposed to a resolver failure.
};

class Resolver {
 public:
  // `host` must be approved, because the DNS query leaves the machine.
  Task<std::shared_ptr<const LookupResult>> resolve_host(Host host);

 private:
  struct Job {
    Host host;
    LookupResult lookup;
    Event done;
    Clock::time_point expiry = Clock::time_point::max();
  };

  void start_queued_jobs();

  std::map<std::string, std::shared_ptr<Job>> jobs_;
  std::deque<std::shared_ptr<Job>> queued_jobs_;
  size_t running_count_ = 0;
  Clock::time_point next_sweep_;
};

}  // namespace cordon::proxy
