#include "proxy/upstream/resolver.h"

#include <ifaddrs.h>
#include <netdb.h>
#include <netinet/in.h>

#include <algorithm>
#include <cstring>

#include "proxy/limits.h"

namespace cordon::proxy {
namespace {

constexpr std::chrono::seconds kPositiveCacheTtl{5};
constexpr std::chrono::seconds kNegativeCacheTtl{1};

void add_address(std::vector<Address>& list, const sockaddr* raw) {
  if (raw == nullptr || (raw->sa_family != AF_INET && raw->sa_family != AF_INET6)) return;
  SocketAddress copy;
  std::memcpy(copy.get(), raw, raw->sa_family == AF_INET ? sizeof(sockaddr_in) : sizeof(sockaddr_in6));
  if (std::find(list.begin(), list.end(), copy.address()) == list.end()) list.push_back(copy.address());
}

// Moves an address of the other family to second position, so that a broken family costs only one attempt
// (RFC 8305).
void interleave_families(std::vector<Address>& list) {
  const auto other = std::find_if(list.begin(), list.end(),
                                  [&](const Address& address) { return address.is_v4() != list[0].is_v4(); });
  if (other != list.end()) std::rotate(list.begin() + 1, other, other + 1);
}

LookupResult resolve_host_blocking(const Host& host) {
  LookupResult lookup;
  ifaddrs* interfaces = nullptr;
  if (getifaddrs(&interfaces) != 0) {
    lookup.error_message = "getifaddrs failed to list this machine's addresses";
    return lookup;
  }
  for (const ifaddrs* entry = interfaces; entry != nullptr; entry = entry->ifa_next)
    add_address(lookup.local_addresses, entry->ifa_addr);
  freeifaddrs(interfaces);

  if (host.address) {
    lookup.addresses = {*host.address};
  } else if (host.is_local()) {
    lookup.addresses = {Address::loopback_v4(), Address::loopback_v6()};
  } else {
    addrinfo hints{};
    hints.ai_socktype = SOCK_STREAM;
    addrinfo* results = nullptr;
    if (const int error = getaddrinfo(host.name.c_str(), nullptr, &hints, &results); error != 0) {
      lookup.error_message = gai_strerror(error);
      lookup.is_nonexistent = error == EAI_NONAME || error == EAI_NODATA;
      return lookup;
    }
    for (const addrinfo* entry = results; entry != nullptr; entry = entry->ai_next)
      add_address(lookup.addresses, entry->ai_addr);
    freeaddrinfo(results);
    interleave_families(lookup.addresses);
  }
  return lookup;
}

}  // namespace

Task<std::shared_ptr<const LookupResult>> Resolver::resolve_host(Host host) {
  const auto now = Clock::now();
  if (now > next_sweep_) {
    std::erase_if(jobs_, [&](const auto& item) { return item.second->expiry < now; });
    next_sweep_ = now + kPositiveCacheTtl;
  }
  std::shared_ptr<Job>& cached_job = jobs_[host.name];
  if (!cached_job || cached_job->expiry < now) {
    cached_job = std::make_shared<Job>();
    cached_job->host = std::move(host);
    queued_jobs_.push_back(cached_job);
  }
  const std::shared_ptr<Job> job = cached_job;
  start_queued_jobs();
  co_await job->done.wait();
  co_return std::shared_ptr<const LookupResult>(job, &job->lookup);
}

void Resolver::start_queued_jobs() {
  for (; running_count_ < kMaxConcurrentLookups && !queued_jobs_.empty();
       queued_jobs_.pop_front(), ++running_count_) {
    const std::shared_ptr<Job> job = queued_jobs_.front();
    run_blocking([job] { job->lookup = resolve_host_blocking(job->host); },
                 [this, job] {
                   job->expiry =
                       Clock::now() + (job->lookup.addresses.empty() ? kNegativeCacheTtl : kPositiveCacheTtl);
                   job->done.set();
                   --running_count_;
                   start_queued_jobs();
                 });
  }
}

}  // namespace cordon::proxy
