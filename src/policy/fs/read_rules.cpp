#include "policy/fs/read_rules.h"

#include <algorithm>

#include "base/format.h"
#include "base/paths.h"
#include "policy/fs/backup_names.h"
#include "policy/fs/public_files.h"
#include "policy/remedies.h"
#include "settings/base_directories.h"
#include "tools/credentials.h"
#include "tools/home_entries.h"
#include "tools/platform_credentials.h"

namespace cordon {
namespace {

bool matches_credential(const Credential& credential, std::string_view path) {
  const size_t length = credential.path.size();
  // Runs for every credential, and most differ from `path` only near their end.
  if (path.size() < length || (length > 0 && path[length - 1] != credential.path.back())) return false;
  if (!credential.includes_backups || path.size() == length) return is_within(path, credential.path);
  const char next = path[length];
  return (next == '/' || next == '.' || next == '~' || (next >= '0' && next <= '9')) &&
         path.starts_with(credential.path);
}

bool can_grant_credential(const PathPattern& grant, const Credential& credential) {
  return matches_credential(credential, grant.literal_prefix()) ||
         grant.literal_prefix() == credential.tool_directory;
}

}  // namespace

void ReadRules::add_configured_rules(const FileConfig& files) {
  std::vector<PathSetting> outside_block_denies;
  for (const PathSetting& deny : files.list_read_denies()) {
    if (deny.is_from_outside_reads_block()) {
      outside_block_denies.push_back(deny);
    } else {
      denies_.add(make_path_rule(deny));
    }
  }
  for (const PathSetting& secret : files.list_proxy_secrets())
    unconditional_denies_.add(denies_.add(make_path_rule(secret)));

  std::vector<PathSetting> outside_block_grants;
  for (const PathSetting& grant : files.list_read_grants()) {
    if (grant.is_from_outside_reads_block()) {
      outside_block_grants.push_back(grant);
    } else {
      grants_.push_back(allows_.add(make_path_rule(grant)).pattern);
    }
  }
  for (const PathSetting& grant : files.list_write_grants()) {
    const PathPattern& pattern = host_grants_.emplace_back(make_path_pattern(grant.path(), grant));
    if (!only_managed_allows_ || grant.origin().source == Source::managed) grants_.push_back(pattern);
  }

  // The grants of blockReadsOutsideWorkingDirectories may override only its own denies.
  std::erase_if(outside_block_grants,
                [&](const PathSetting& grant) { return is_hidden_by_rule(grant.path().real_path); });
  for (const PathSetting& deny : outside_block_denies) denies_.add(make_path_rule(deny));
  for (const PathSetting& grant : outside_block_grants) allows_.add(make_path_rule(grant));
}

ReadRules::ReadRules(const Config& config, const HostPaths& host_paths)
    : home_(config.directories.home), home_classes_(host_paths), state_directory_(config.directories.state) {
  if (config.files.is_disabled()) return;
  only_managed_allows_ = config.files.allows_only_managed_reads();
  add_configured_rules(config.files);
  for (const auto& [directory, id] : {std::pair(host_paths.temp, RuleId::temp_directory),
                                      std::pair(host_paths.cache, RuleId::package_cache),
                                      std::pair(host_paths.project_state, RuleId::private_directory)}) {
    if (!directory.empty()) allows_.add({PathPattern(directory), id, "the command's private directory"});
  }
  const BaseDirectories& directories = config.directories;
  if (!is_within(home_, directories.working)) host_grants_.emplace_back(directories.working);
  for (const std::string& directory : host_paths.get_git_directories()) host_grants_.emplace_back(directory);
  for (const std::string& project : {directories.project, directories.main_worktree}) {
    if (home_classes_.find_base(project) != nullptr) home_classes_.add_shared(project);
  }

  // Usually it is private already, and a rule would only add enforcement cost. No grant overrides this one,
  // since the journal holds old versions of every project's files.
  if (const std::string journal = get_journal_root(directories);
      supports_private_directories() && !is_private(journal))
    unconditional_denies_.add(
        denies_.add({PathPattern(journal), RuleId::cordon_file, "cordon's journal is hidden"}));

  if (!config.credentials.hides_built_in_files()) {
    for (const Credential& credential : host_paths.credentials) {
      if (home_classes_.find_base(credential.path) != nullptr) home_classes_.add_shared(credential.path);
    }
    return;
  }
  // A credential that is granted in full is dropped, so it adds no enforcement cost.
  const auto is_fully_granted = [&](const Credential& credential) {
    return std::ranges::any_of(grants_, [&](const PathPattern& grant) {
      return grant.is_literal() && (grant.literal_prefix() == credential.path ||
                                    grant.literal_prefix() == credential.tool_directory);
    });
  };
  std::ranges::remove_copy_if(host_paths.credentials, std::back_inserter(credentials_), is_fully_granted);
  ssh_keys_ = {host_paths.ssh_directory, host_paths.ssh_directory, true};
  if (!is_fully_granted(ssh_keys_)) ssh_directory_ = host_paths.ssh_directory;
  credentials_ancestor_ =
      host_paths.ssh_directory.empty() ? "/" : get_parent_directory(host_paths.ssh_directory);
  for (const Credential& candidate : credentials_) {
    while (credentials_ancestor_.size() > 1 && !is_below(candidate.path, credentials_ancestor_))
      credentials_ancestor_.resize(get_parent_directory(credentials_ancestor_).size());
  }
}

const PathRule* ReadRules::find_deciding_rule(std::string_view path, bool& is_denied) const {
  const PathRule* rule = find_direct_rule(path, is_denied);
  if (is_denied || (rule != nullptr && rule->pattern.get_match_length(path) == path.size())) return rule;
  for (const std::string_view original : find_original_names(get_basename(path))) {
    const PathRule* original_rule =
        find_direct_rule(join_path(get_parent_directory(path), original), is_denied);
    if (is_denied) return original_rule;
  }
  return rule;
}

const PathRule* ReadRules::find_direct_rule(std::string_view path, bool& is_denied) const {
  for (const PathRule& rule : unconditional_denies_.all()) {
    if ((is_denied = rule.pattern.matches_subtree(path))) return &rule;
  }
  const auto find_narrowest = [&](const PathRules& rules, auto includes_source) {
    Match best;
    rules.visit_ancestor_rules(path, [&](const PathRule& rule) {
      const size_t length = includes_source(rule.origin.source) ? rule.pattern.get_match_length(path) : 0;
      if (length > 0 && &rules == &denies_ && is_exempt(rule, length, path)) return;
      if (length > best.length || (length > 0 && length == best.length && &rule < best.rule))
        best = {&rule, length};
    });
    return best;
  };
  const auto any_source = [](Source) { return true; };
  Match deny = find_narrowest(denies_, [](Source source) { return source == Source::managed; });
  is_denied = deny.length > 0 && deny.length > find_narrowest(allows_, [](Source source) {
                                                 return source != Source::command_line;
                                               }).length;
  if (is_denied) return deny.rule;
  deny = find_narrowest(denies_, any_source);
  const Match allow = find_narrowest(allows_, any_source);
  is_denied = deny.length > allow.length;
  return is_denied ? deny.rule : allow.rule;
}

const Credential* ReadRules::find_hiding_credential(std::string_view path) const {
  const auto is_allowed = [&](const Credential& credential) {
    return std::ranges::any_of(grants_, [&](const PathPattern& grant) {
      return can_grant_credential(grant, credential) && grant.matches_subtree(path);
    });
  };
  if (!is_within(path, credentials_ancestor_)) return nullptr;
  // `matches_credential` recognizes only copies whose names start with the credential's name.
  Strings originals;
  for (const std::string_view name : find_original_names(get_basename(path)))
    originals.push_back(join_path(get_parent_directory(path), name));
  for (const Credential& credential : credentials_) {
    if ((matches_credential(credential, path) ||
         (!originals.empty() && std::ranges::contains(originals, credential.path))) &&
        !is_allowed(credential))
      return path == credential.path && is_served_masked(path) ? nullptr : &credential;
  }
  if (!is_below(path, ssh_directory_)) return nullptr;
  const std::string_view relative_path = get_relative_path(path, ssh_directory_);
  return is_public_ssh_name(relative_path.substr(0, relative_path.find('/'))) || is_allowed(ssh_keys_)
             ? nullptr
             : &ssh_keys_;
}

bool ReadRules::is_exempt(const PathRule& deny, size_t length, std::string_view path) const {
  // A rule that hides all of the host's home directory is about what was left out of the private one.
  if (length <= find_private_mount(path).size()) return true;
  if (deny.id != RuleId::block_outside_reads) return false;
  const HomeClass path_class = home_classes_.classify_path(path);
  return path_class == HomeClass::shared || path_class == HomeClass::cache;
}

std::string_view ReadRules::find_private_mount(std::string_view path) const {
  if (!private_mounts_) return "";
  std::string_view narrowest;
  for (const std::string& root : private_mounts_->roots) {
    if (root.size() > narrowest.size() && is_within(path, root)) narrowest = root;
  }
  const auto is_host_directory = [&](const std::string& directory) {
    return directory.size() >= narrowest.size() && is_within(path, directory);
  };
  const bool is_user_entry = narrowest == home_ && path != home_ && home_classes_.find_base(path) == nullptr;
  return is_user_entry || std::ranges::any_of(private_mounts_->host_directories, is_host_directory)
             ? ""
             : narrowest;
}

bool ReadRules::is_granted(std::string_view path) const {
  // cordon's state includes the private directories of other projects.
  const size_t min_length = is_within(path, state_directory_) ? state_directory_.size() : 1;
  const auto matches_path = [&](const PathPattern& grant) {
    return grant.get_match_length(path) >= min_length;
  };
  bool is_allowed = std::ranges::any_of(host_grants_, matches_path);
  allows_.visit_ancestor_rules(path, [&](const PathRule& rule) { is_allowed |= matches_path(rule.pattern); });
  return is_allowed;
}

bool ReadRules::is_granted_by_name(std::string_view path) const {
  const auto matches_path = [&](const PathPattern& grant) { return grant.matches_subtree(path); };
  return std::ranges::any_of(host_grants_, matches_path) ||
         std::ranges::any_of(grants_, [&](const PathPattern& grant) {
           return grant.is_literal() && grant.literal_prefix() == path;
         });
}

bool ReadRules::has_grant_below(std::string_view directory) const {
  return allows_.has_symlink_below(directory) || std::ranges::any_of(allows(), [&](const PathRule& rule) {
           return rule.id != RuleId::private_directory && is_within(rule.pattern.literal_prefix(), directory);
         });
}

bool ReadRules::is_served_masked(std::string_view path) const {
  return std::ranges::binary_search(get_shared_home_entries(), home_classes_.get_table_name(path)) &&
         !is_granted_by_name(path);
}

bool ReadRules::is_private(std::string_view path) const {
  return !private_mounts_ && home_classes_.classify_path(path) == HomeClass::private_data &&
         !home_classes_.has_shared_below(path) && !is_granted(path) && !has_grant_below(path) &&
         !is_symlink_to_allowed(path);
}

bool ReadRules::is_hidden_by_rule(std::string_view path) const {
  bool is_denied = false;
  if (!denies().empty()) find_deciding_rule(path, is_denied);
  return is_denied || find_hiding_credential(path) != nullptr;
}

AccessDecision ReadRules::check_read(std::string_view path, Access remedy_access) const {
  bool is_denied = false;
  const PathRule* rule = find_deciding_rule(path, is_denied);
  const Credential* credential = is_denied ? nullptr : find_hiding_credential(path);
  const bool is_private_entry = !is_denied && credential == nullptr && is_private(path);
  if (!is_denied && credential == nullptr && !is_private_entry) {
    return rule != nullptr
               ? AccessDecision{rule->id, true, rule->name, rule->origin.describe()}
               : AccessDecision{RuleId::default_allow, true, "no rule hides it", Origin{}.describe()};
  }
  if (is_denied && std::ranges::any_of(unconditional_denies_.all(),
                                       [&](const PathRule& candidate) { return &candidate == rule; }))
    return {rule->id, false, rule->name, rule->origin.describe()};
  const std::string grant =
      is_denied && remedy_access == Access::read
          ? choose_read_grant(rule->pattern, path)
          : std::string(is_private_entry ? home_classes_.find_private_entry(path) : path);
  const std::string remedy =
      only_managed_allows_
          ? format_text("ask your administrator to add \"{}\" to sandbox.filesystem.allowRead{}",
                        abbreviate_home(grant, home_), remedy_access == Access::read ? "" : " and allowWrite")
      : is_private_entry || grant == path ? format_allow_remedy(remedy_access, grant, home_)
                                          : format_allow_glob_remedy(grant, home_);
  if (is_denied) return {rule->id, false, rule->name, rule->origin.describe(), remedy};
  const Suggestion::Kind suggestion =
      only_managed_allows_ ? Suggestion::Kind::none : Suggestion::Kind::allow_read;
  if (is_private_entry) {
    return add_suggestion(
        make_built_in_denial(RuleId::private_home_entry,
                             "applications' data in your home directory is private", remedy),
        suggestion);
  }
  // Prefer the SSH agent filter to making a private key readable.
  const char* preferred_remedy =
      !only_managed_allows_ && credential == &ssh_keys_ && get_basename(path).starts_with("id_")
          ? "list the key's use in sandbox.credentials.allowSshKeys, which keeps it hidden, or "
          : "";
  return add_suggestion(make_built_in_denial(RuleId::credentials, "credentials are hidden",
                                             preferred_remedy + remedy, credential->is_probed),
                        suggestion);
}

bool ReadRules::has_credentials_below(std::string_view directory) const {
  if (!is_within(directory, credentials_ancestor_) && !is_within(credentials_ancestor_, directory))
    return false;
  return is_within(ssh_directory_, directory) ||
         std::ranges::any_of(
             credentials_, [&](const Credential& candidate) { return is_below(candidate.path, directory); });
}

bool ReadRules::hides_equally_below(std::string_view directory, std::string_view other_directory) const {
  return !has_credentials_below(directory) && std::ranges::all_of(denies(), [&](const PathRule& rule) {
    return rule.pattern.matches_equally_below(directory, other_directory);
  });
}

bool ReadRules::can_hide_below(std::string_view directory) const {
  return has_credentials_below(directory) || denies_.can_match_below(directory);
}

bool ReadRules::can_allow_below(std::string_view directory) const {
  const auto allows_descendant = [&](const PathPattern& pattern) {
    return is_below(pattern.literal_prefix(), directory) && !is_hidden(pattern.literal_prefix());
  };
  const bool blocks_outside_reads =
      std::ranges::contains(denies(), RuleId::block_outside_reads, &PathRule::id);
  return (blocks_outside_reads && home_classes_.has_shared_below(directory)) ||
         std::ranges::any_of(grants_, allows_descendant) || allows_.has_symlink_below(directory) ||
         std::ranges::any_of(allows(), allows_descendant, &PathRule::pattern);
}

bool ReadRules::is_symlink_to_hidden(std::string_view path) const {
  return denies_.has_symlink(path);
}

bool ReadRules::is_symlink_to_allowed(std::string_view path) const {
  return allows_.has_symlink(path) || unconditional_denies_.has_symlink(path);
}

bool ReadRules::has_globs() const {
  const auto could_allow_hidden = [&](const PathPattern& grant) {
    return !grant.is_literal() &&
           (is_hidden_by_rule(grant.literal_prefix()) || can_hide_below(grant.literal_prefix()));
  };
  return std::ranges::any_of(denies(), [](const PathRule& rule) { return !rule.pattern.is_literal(); }) ||
         std::ranges::any_of(grants_, could_allow_hidden);
}

std::vector<PathPattern> ReadRules::find_grants_for(const Credential& credential) const {
  std::vector<PathPattern> grants;
  std::ranges::copy_if(grants_, std::back_inserter(grants),
                       [&](const PathPattern& grant) { return can_grant_credential(grant, credential); });
  return grants;
}

Strings ReadRules::list_hidden_roots() const {
  Strings roots;
  for (const Credential& credential : credentials_) roots.push_back(credential.path);
  for (const PathRule& rule : denies()) roots.push_back(rule.pattern.literal_prefix());
  std::ranges::sort(roots);
  roots.erase(std::unique(roots.begin(), roots.end()), roots.end());
  return roots;
}

}  // namespace cordon
