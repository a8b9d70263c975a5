#include "cli/proposals.h"

#include <unistd.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/files.h"
#include "base/paths.h"
#include "base/word_list.h"
#include "doctor/risks.h"
#include "git/format/layout.h"
#include "settings/expand.h"
#include "tools/protected_names.h"

namespace cordon {
namespace {

// Keeps the prompt readable. Further proposals appear in the next round.
constexpr size_t kMaxProposals = 40;

// Relative entries are under the home directory. Many programs share each directory, so one program's paths
// are never merged into it.
constexpr std::string_view kSharedDirectories =
    ".cache .config .local .local/bin .local/lib .local/share .local/state bin Desktop Documents Downloads "
    "/var/tmp /var/lib /var/log /var/cache /usr/local /usr/lib /usr/share";

using Paths = std::set<std::string>;

bool has_protected_component(std::string_view path) {
  for (; path.size() > 1; path = get_parent_directory(path)) {
    const std::string_view name = get_basename(path);
    if (is_dot_git(name) || is_skills_parent(name) ||
        is_run_by_tools(get_basename(get_parent_directory(path)), name))
      return true;
  }
  return false;
}

// Filters out incidental writes: programs probe system directories, and Python tries to write __pycache__
// next to each module.
bool is_relevant_write(std::string_view path) {
  if (path.contains("/__pycache__")) return false;
  if (access(std::string(path).c_str(), W_OK) == 0) return true;
  return errno == ENOENT && path != "/" && is_relevant_write(get_parent_directory(path));
}

class ProposalBuilder {
 public:
  explicit ProposalBuilder(const Policy& policy)
      : policy_(policy), home_(policy.settings.directories.home), known_risks_(find_risky_grants(policy)) {}

  void add_denial(const Denial& denial) {
    const auto& [access, target, decision, command] = denial;
    using enum Suggestion::Kind;
    const Suggestion::Kind kind = decision.suggestion.kind;
    if (trim(target) != target) return;
    // The supervisor restricts the `access` that a helper process may report, so `kind` must agree with it.
    if (access == Access::connect && !target.starts_with('/')) return add_host_denial(denial);
    if (access == Access::create && kind == allow_ssh_key) {
      add_proposal({Key::allow_ssh_keys, decision.suggestion.key_use, {"this allows " + target}}, {},
                   proposals_);
    } else if (access == Access::connect && kind == allow_unix_socket) {
      add_path(Key::allow_unix_sockets, target, fallback_proposals_);
    } else if (access == Access::read && kind == allow_read) {
      add_path(Key::allow_read, select_granted_path(denial),
               decision.is_routine ? fallback_proposals_ : proposals_);
    } else if (access == Access::write && kind == allow_write && is_relevant_write(target) &&
               !is_within(target, policy_.host_paths.ssh_directory)) {
      writes_.insert(select_granted_path(denial));
    }
  }

  std::vector<Proposal> build_proposals() {
    while (merge_sibling_writes()) continue;
    for (const std::string& path : writes_) {
      if (!has_proposed_ancestor(path)) add_path(Key::allow_write, path, proposals_);
    }
    return std::move(proposals_.empty() ? fallback_proposals_ : proposals_);
  }

 private:
  // An application needs its whole entry of the home directory, such as ~/.config/foo.
  std::string select_granted_path(const Denial& denial) const {
    const ReadRules& reads = policy_.files.read_rules();
    const bool is_private_entry =
        denial.decision.rule_id == RuleId::private_home_entry && reads.is_hidden(denial.target);
    return is_private_entry ? std::string(reads.home_classes().find_private_entry(denial.target))
                            : denial.target;
  }

  void add_host_denial(const Denial& denial) {
    const auto target = Target::parse(denial.target, 443);
    if (!target) return;
    if (denial.decision.suggestion.kind == Suggestion::Kind::allow_local_port) {
      add_proposal({Key::allow_local_ports, std::to_string(target->port)}, {}, proposals_);
    } else if (denial.decision.suggestion.kind == Suggestion::Kind::allow_domain) {
      add_proposal({Key::allowed_domains, target->host.address ? target->to_string() : target->host.name}, {},
                   proposals_);
    }
  }

  bool contains_credentials(std::string_view path) const {
    return policy_.files.read_rules().is_hidden_by_rule(path) ||
           policy_.files.read_rules().can_hide_below(path);
  }

  bool can_merge_into(std::string_view directory) const {
    return std::ranges::count(directory, '/') > 1 && !is_within(home_, directory) &&
           !is_within(policy_.settings.directories.project, directory) &&
           policy_.files.find_writable_root(directory) == nullptr &&
           !has_word(kSharedDirectories,
                     is_below(directory, home_) ? get_relative_path(directory, home_) : directory) &&
           !contains_credentials(directory) && !policy_.files.read_rules().is_hidden(directory);
  }

  // Replaces sibling paths with their parent, and returns whether it did. Existing grants count as siblings;
  // otherwise a program that generates a new name on each run would never succeed.
  bool merge_sibling_writes() {
    std::map<std::string, Paths, std::greater<>> children_by_directory;  // Deepest directory first.
    const auto record_ancestors = [&](std::string_view path, bool is_new) {
      for (; can_merge_into(get_parent_directory(path)); path = get_parent_directory(path)) {
        const std::string directory(get_parent_directory(path));
        if (is_new || children_by_directory.contains(directory))
          children_by_directory[directory].emplace(path);
        if (!is_new) return;
      }
    };
    for (const std::string& path : writes_) record_ancestors(path, true);
    for (const Entry* entry : policy_.settings.find_all(Key::allow_write))
      record_ancestors(entry->get_resolved_value(), false);
    const auto common_parent = std::ranges::find_if(
        children_by_directory, [](const auto& candidate) { return candidate.second.size() > 1; });
    if (common_parent == children_by_directory.end()) return false;
    writes_.erase(writes_.lower_bound(common_parent->first + '/'),
                  writes_.lower_bound(common_parent->first + char{'/' + 1}));
    writes_.insert(common_parent->first);
    return true;
  }

  bool has_proposed_ancestor(std::string_view path) const {
    while ((path = get_parent_directory(path)).size() > 1) {
      if (writes_.contains(std::string(path))) return true;
    }
    return false;
  }

  void add_path(Key key, const std::string& path, std::vector<Proposal>& list) {
    // cordon's state includes the private directories of other projects.
    if (is_within(path, policy_.settings.directories.state)) return;
    // The command has since replaced a path component with a symlink.
    if (resolve_path(path).real_path != path) return;
    Proposal proposal{key, format_literal_path(path, home_)};
    if (key == Key::allow_unix_sockets) {
      proposal.warnings.emplace_back("the program that listens on this socket runs outside the sandbox");
    } else if (contains_credentials(path)) {
      proposal.warnings.emplace_back("this path holds credentials, which are hidden now");
    } else if (policy_.files.read_rules().is_hidden(path) && might_exist(path)) {
      proposal.warnings.emplace_back("this is an application's private data, which may include secrets");
    }
    if (key == Key::allow_write && (is_within(path, "/tmp") || is_within(path, "/var/tmp")) &&
        policy_.files.find_writable_root(path) == nullptr)
      proposal.warnings.emplace_back(
          "programs of the host trust predictable names in this directory; prefer $TMPDIR");
    if (key == Key::allow_write && has_protected_component(path))
      proposal.warnings.emplace_back(
          "this path is protected: editors, agents, shells or git execute its contents");
    if (key == Key::allow_write && is_below(policy_.settings.directories.project, path))
      proposal.warnings.emplace_back("this directory is an ancestor of the project");
    add_proposal(std::move(proposal), path, list);
  }

  void add_proposal(Proposal proposal, const std::string& path, std::vector<Proposal>& list) {
    if (list.size() == kMaxProposals || !proposed_.emplace(proposal.key, proposal.value).second) return;
    Settings relaxed_settings = policy_.settings;
    relaxed_settings.entries.push_back(
        {proposal.key, proposal.value, {Source::local, "proposed"}, "", {path}});
    for (const Finding& risk : find_risky_grants(Policy(std::move(relaxed_settings), policy_.host_paths))) {
      if (!std::ranges::contains(known_risks_, risk.detail, &Finding::detail))
        proposal.warnings.push_back(risk.detail);
    }
    list.push_back(std::move(proposal));
  }

  const Policy& policy_;
  const std::string& home_;
  std::vector<Finding> known_risks_;
  Paths writes_;
  std::set<std::pair<Key, std::string>> proposed_;
  std::vector<Proposal> proposals_;
  std::vector<Proposal> fallback_proposals_;  // Accesses that programs attempt whether or not they need them.
};

}  // namespace

std::vector<Proposal> propose_settings(const Policy& policy, const std::vector<Denial>& denials) {
  ProposalBuilder builder(policy);
  for (const Denial& denial : denials) builder.add_denial(denial);
  return builder.build_proposals();
}

}  // namespace cordon
