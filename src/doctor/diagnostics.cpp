#include "doctor/diagnostics.h"

#include <unistd.h>

#include "base/error.h"
#include "base/format.h"
#include "base/paths.h"
#include "base/search_path.h"
#include "doctor/home_inventory.h"
#include "doctor/host.h"
#include "doctor/risks.h"
#include "policy/build_policy.h"

namespace cordon {
namespace {

using Level = Finding::Level;

Finding find_bash() {
  for (const std::string& directory : split_search_path(get_search_path())) {
    const std::string path = join_path(directory, "bash");
    if (access(path.c_str(), X_OK) == 0) return {Level::ok, "Shell", path};
  }
  return {Level::problem, "Shell", "bash is not on PATH, and the -c option requires it",
          get_bash_install_hint()};
}

std::vector<Finding> diagnose_host() {
  std::vector<Finding> findings;
  try {
    findings = probe_host();
  } catch (const Error& failure) {
    findings.push_back({Level::problem, "Probes", failure.what()});
  }
  findings.push_back(find_bash());
  return findings;
}

std::vector<Finding> diagnose_settings(const BaseDirectories& directories,
                                       const CommandLineSettings& command_line) {
  try {
    const Settings settings = load_settings(directories, command_line);
    const Policy policy = build_policy(settings);
    std::vector<Finding> findings = find_risky_grants(policy);
    for (std::string& notice : get_settings_notices(settings)) {
      findings.push_back({Level::warning, "Settings", std::move(notice)});
    }
    if (findings.empty()) findings.push_back({Level::ok, "Settings", "no risky grant was found"});
    findings.append_range(list_home_inventory(policy));
    return findings;
  } catch (const Error& failure) {
    return {{Level::problem, "Settings", failure.what()}};
  }
}

}  // namespace

std::vector<Finding> run_diagnostics(const BaseDirectories& directories,
                                     const CommandLineSettings& command_line) {
  std::vector<Finding> findings = diagnose_host();
  std::ranges::move(diagnose_settings(directories, command_line), std::back_inserter(findings));
  return findings;
}

Strings format_finding(const Finding& finding) {
  Strings lines{
      format_text("{:{}}{}: {}", finding.level_name(), kFindingIndent, finding.subject, finding.detail)};
  if (!finding.fix.empty()) lines.push_back(format_text("{:{}}Fix: {}", "", kFindingIndent, finding.fix));
  return lines;
}

}  // namespace cordon
