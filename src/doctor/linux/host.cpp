#include "doctor/host.h"

#include <ranges>

#include "base/format.h"
#include "base/linux/host_remedies.h"
#include "doctor/probes.h"

namespace cordon {

std::vector<Finding> probe_host() {
  const HostInfo host = read_host_info();
  std::vector<Finding> findings = probe_layers(get_namespace_remedy(host));
  Finding& launch_finding = findings[0];
  // The error message for an unsupported host ends with the fix. Move that suffix to the `fix` field.
  for (const std::string& fix :
       {get_kernel_remedy(host), get_namespace_remedy(host), get_listener_remedy(host)}) {
    if (!launch_finding.detail.ends_with("; " + fix)) continue;
    launch_finding.detail.resize(launch_finding.detail.size() - fix.size() - 2);
    launch_finding.fix = fix;
  }
  for (Finding& mode_finding :
       findings | std::views::filter([](const Finding& finding) { return finding.subject == "Mode"; })) {
    if (mode_finding.detail == "tracing") {
      mode_finding.detail +=
          ", as this host provides no seccomp listener. Creating files is slower, and debuggers do not work. "
          "For a listener, " +
          get_listener_remedy(host);
    }
    if (host.landlock_version == 0)
      mode_finding.detail +=
          ". Without Landlock, reading many files is slower. For Landlock, " + get_kernel_remedy(host);
  }
  launch_finding.detail += format_text(" (Linux {}, Landlock {})", host.kernel, host.landlock_version);
  return findings;
}

std::string get_bash_install_hint() {
  return get_install_remedy(read_host_info(), "bash");
}

}  // namespace cordon
