// The objects that every part of the broker shares. Only the thread that holds the broker's mutex may use
// them.
#pragma once

#include "base/linux/broker_lock.h"
#include "broker/core/access_checker.h"
#include "broker/core/change_journal.h"
#include "broker/core/cleanup_requests.h"
#include "broker/core/denial_queue.h"
#include "broker/core/launch_description.h"

namespace cordon::broker {

struct BrokerContext {
  const LaunchDescription& launch;
  AccessChecker& checker;
  CurrentCaller& current_caller;
  DenialQueue& denials;
  const CleanupRequests& cleanup;
  const Fd& lock_file;
  ChangeJournal& journal;

  BrokerLock acquire_lock(BrokerLock::Mode mode) const { return {lock_file, mode}; }
};

}  // namespace cordon::broker
