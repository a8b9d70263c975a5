#include "base/json.h"
#include "cli/subcommands.h"
#include "doctor/diagnostics.h"
#include "settings/base_directories.h"

namespace cordon {
namespace {

Json findings_to_json(const std::vector<Finding>& findings) {
  Json list = Json::array();
  for (const Finding& finding : findings) {
    Json& item = list.items.emplace_back(Json::object({{"level", Json::string(finding.level_name())},
                                                       {"subject", Json::string(finding.subject)},
                                                       {"detail", Json::string(finding.detail)}}));
    if (!finding.fix.empty()) item.add_member("fix", Json::string(finding.fix));
    if (!finding.items.empty()) item.add_member("items", Json::strings(finding.items));
  }
  return Json::object({{"ok", Json::boolean(!has_problem(findings))}, {"findings", list}});
}

}  // namespace

int execute_doctor(const CommandLine& command_line) {
  const std::vector<Finding> findings = run_diagnostics(find_base_directories(), command_line.settings);
  if (command_line.json) {
    print_text(to_json(findings_to_json(findings), 2) + "\n");
  } else {
    for (const Finding& finding : findings) {
      for (const std::string& line : format_finding(finding)) print_line(line);
    }
  }
  return has_problem(findings) ? 1 : 0;
}

}  // namespace cordon
