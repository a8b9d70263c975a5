#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/format.h"
#include "base/paths.h"
#include "cli/proposals.h"
#include "cli/subcommands.h"
#include "policy/build_policy.h"
#include "policy/fs/home_view.h"
#include "prompt/confirmation.h"
#include "session/run.h"
#include "settings/edit.h"
#include "settings/merge.h"

namespace cordon {
namespace {

// Never prompts, so that new hosts are proposed together with the other settings.
class UnavailablePrompter : public Prompter {
 public:
  bool is_available() const override { return false; }
  PromptAnswer request_approval(const AccessPrompt& /*question*/, int /*cancelled*/) override {
    return PromptAnswer::unavailable;
  }
};

Json proposal_to_json(const Proposal& proposal) {
  Json value = Json::string(proposal.value);
  const ValueType value_type = get_key_info(proposal.key).type;
  if (value_type == ValueType::flag) value.type = Json::Type::boolean;
  if (value_type == ValueType::ports) value.type = Json::Type::number;
  return value;
}

// Returns whether `proposals` were saved, or nullopt if there is no terminal for the prompt.
std::optional<bool> prompt_for_proposals(const BaseDirectories& directories,
                                         const std::vector<Proposal>& proposals) {
  Strings lines{format_text("cordon: proposed for {}:",
                            abbreviate_home(directories.get_local_settings_file(), directories.home))};
  for (const Proposal& proposal : proposals) {
    lines.push_back(
        format_text("  {}: {}", get_key_info(proposal.key).name, to_json(proposal_to_json(proposal))));
    for (const std::string& warning : proposal.warnings) lines.push_back("    Warning: " + warning);
  }
  lines.emplace_back("Save this?");
  const std::optional<bool> answer = confirm_on_terminal(lines);
  if (!answer) {
    for (size_t index = 1; index + 1 < lines.size(); ++index)
      print_error("proposed:" + lines[index].substr(1));
  } else if (*answer) {
    for (const Proposal& proposal : proposals)
      save_local_setting(directories, proposal.key, proposal_to_json(proposal));
  }
  return answer;
}

// Proposals without warnings share one prompt. Returns whether any proposal was saved.
bool prompt_for_all_proposals(const BaseDirectories& directories, std::vector<Proposal> proposals) {
  std::vector<std::vector<Proposal>> groups(1);
  for (Proposal& proposal : proposals)
    (proposal.warnings.empty() ? groups.front() : groups.emplace_back()).push_back(std::move(proposal));
  std::optional<bool> answer;
  bool has_saved = false;
  for (const std::vector<Proposal>& group : groups) {
    if (group.empty()) continue;
    answer = prompt_for_proposals(directories, group);
    has_saved |= answer.value_or(false);
  }
  if (!answer) print_error("nothing was saved, since there is no terminal for the prompt");
  return has_saved;
}

}  // namespace

int execute_learn(const CommandLine& command_line) {
  std::set<std::pair<Key, std::string>> offered;
  for (;;) {
    const Settings settings = load_cli_settings(command_line, TrustPrompt::show);
    std::vector<Denial> denials;
    RunRequest request = build_run_request(command_line);
    request.releases_streams = false;
    request.prompter = std::make_shared<UnavailablePrompter>();
    request.denials = &denials;
    const int status = run_confined(settings, request);
    if (status == 0) {
      print_error(offered.empty() ? "the command passes with the settings as they are"
                                  : "the command passes now");
      return 0;
    }
    if (locks_project_grants(settings)) {
      print_error("nothing is proposed, since managed settings ignore what a project's files grant");
      return status;
    }
    std::vector<Proposal> proposals = propose_settings(add_shared_locations(build_policy(settings)), denials);
    std::erase_if(proposals, [&](const Proposal& proposal) {
      return !offered.emplace(proposal.key, proposal.value).second;
    });
    if (proposals.empty()) print_error("the command fails, and there is no further setting to propose");
    if (proposals.empty() || !prompt_for_all_proposals(settings.directories, std::move(proposals)))
      return status;
    print_error("running the command again");
  }
}

}  // namespace cordon
