#include "sandbox/linux/init.h"

#include "sandbox/linux/init/cleanup.h"
#include "sandbox/linux/init/event_loop.h"
#include "sandbox/linux/init/setup.h"

namespace cordon {

void run_init(LaunchPlan& plan, InheritedHandles& handles) {
  InitState init{plan, handles};
  run_and_report_errors(handles.supervisor, [&] {
    set_up_sandbox(init);
    run_init_event_loop(init);
  });
  _exit(run_and_report_errors(handles.supervisor, [&] { clean_up_sandbox(init); }) ? 0 : kSandboxErrorStatus);
}

}  // namespace cordon
