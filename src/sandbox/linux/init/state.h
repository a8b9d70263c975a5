// The state that init's setup, event loop and cleanup share.
#pragma once

#include "git/sanitize/linux/state_sanitizer.h"
#include "protocol/init.h"
#include "sandbox/linux/inherited_handles.h"
#include "sandbox/linux/init/children.h"
#include "sandbox/linux/init/ipc_objects.h"
#include "sandbox/linux/init/live_view.h"
#include "sandbox/linux/init/skill_placeholders.h"
#include "sandbox/linux/launch_plan.h"

namespace cordon {

struct InitState {
  LaunchPlan& plan;
  InheritedHandles& handles;
  InitChildren children{plan, handles.supervisor};

  ChannelToInit::Peer broker;
  FlushChannel flush_channel;  // Closed until the broker first defers work.

  LiveView view{plan, handles};

  // What the broker has registered for cleanup.
  GitStateSanitizer git_sanitizer;
  SkillPlaceholders placeholders;
  IpcObjects ipc_objects;
};

}  // namespace cordon
