// The objects that git's rules in the broker share. `GitProtection` owns them.
#pragma once

#include "broker/core/broker_context.h"
#include "broker/fs/omitted_skills.h"
#include "broker/git/deferred_writes.h"
#include "broker/git/index_rewriter.h"
#include "broker/git/ref_monitor.h"
#include "protocol/shared_flags.h"

namespace cordon::broker {

class CheckoutTransaction;

struct GitContext : BrokerContext {
  OmittedSkills& omitted_skills;
  SharedFlags& flags;
  FlushThread& flush_thread;
  ProvenanceClient& provenance_client;
  RefMonitor& ref_monitor;
  RemovedFiles& removed_files;
  DeferredWrites& deferred_writes;
  IndexRewriter& index_rewriter;
  CheckoutTransaction& checkout;
};

}  // namespace cordon::broker
