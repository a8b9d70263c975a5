#include "broker/git/commit_checks.h"

#include "base/files.h"
#include "base/paths.h"
#include "git/format/history_files.h"
#include "git/provenance/rejected_updates.h"
#include "protocol/provenance.h"

namespace cordon::broker {

bool has_rejected_updates(const GitContext& context) {
  if (context.flags.has_rejected_updates) return true;
  // Another sandbox may have recorded one. The private home directory leaves out cordon's state.
  bool has_record = true;
  context.checker.filesystem().run_on_host([&] {
    has_record = might_exist(get_rejected_updates_path(context.launch.policy.settings.directories.state));
  });
  return has_record;
}

std::optional<AccessDecision> check_ref_update(const GitContext& context, const std::string& path,
                                               std::string_view text) {
  const bool could_be_commit =
      get_basename(path) == "HEAD" || path.contains("/refs/heads/") || path.ends_with("/refs/stash");
  const auto object_id = parse_ref_id(text);
  if (!could_be_commit || !object_id || !has_rejected_updates(context)) return std::nullopt;
  provenance::RefDecision decision =
      context.provenance_client.send_request(provenance::CheckRef{path, std::string(*object_id)});
  if (!decision.is_allowed) return make_built_in_denial(RuleId::git_ref_update, std::move(decision.text));
  if (!decision.text.empty()) context.denials.add_notice(std::move(decision.text));
  return std::nullopt;
}

}  // namespace cordon::broker
