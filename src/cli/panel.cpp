#include <unistd.h>

#include "base/apparmor.h"
#include "base/error.h"
#include "base/installation.h"
#include "cli/subcommands.h"

namespace cordon {

int execute_panel(const CommandLine& command_line) {
  Strings arguments = command_line.words;
  arguments.insert(arguments.begin(), get_helper_path("cordon-panel"));
  leave_apparmor_profile_on_exec();
  execv(arguments[0].c_str(), to_c_strings(arguments).data());
  fail_errno("run", arguments[0]);
}

}  // namespace cordon
