#include "settings/load.h"

#include <algorithm>
#include <iterator>
#include <optional>
#include <set>

#include "base/error.h"
#include "base/files.h"
#include "base/format.h"
#include "base/paths.h"
#include "base/system.h"
#include "settings/access_lists.h"
#include "settings/base_directories.h"
#include "settings/baseline.h"
#include "settings/expand.h"
#include "settings/home_deny.h"
#include "settings/managed.h"
#include "settings/merge.h"
#include "settings/named_file.h"
#include "settings/outside_reads.h"
#include "settings/parse.h"
#include "settings/trust.h"

namespace cordon {
namespace {

bool may_deny_path(const Entry& entry) {
  if (entry.key == Key::deny_rules) return !entry.value.starts_with("Bash");
  return entry.key == Key::deny_read || entry.key == Key::deny_write || entry.key == Key::credential_files;
}

// Returns the deny rules whose path starts with a single slash, such as Read(/secrets).
std::vector<Entry> select_rooted_deny_rules(const std::vector<Entry>& entries) {
  std::vector<Entry> rules;
  std::ranges::copy_if(entries, std::back_inserter(rules), [](const Entry& entry) {
    return entry.key == Key::deny_rules && may_deny_path(entry) && entry.value.contains("(/") &&
           !entry.value.contains("(//");
  });
  return rules;
}

// Returns whether `entry` comes from a rule such as Read(.env), which is relative to each working directory.
bool is_relative_path_rule(const Entry& entry) {
  return entry.declared_key == Key::deny_rules && !entry.path.real_path.empty() &&
         entry.value.find_first_of("/~$") != 0;
}

class SettingsLoader {
 public:
  explicit SettingsLoader(Settings& settings) : settings_(settings), directories_(settings.directories) {}

  // Must be called first, while `entries_` is empty.
  void read_managed() {
    const std::string server_file = get_server_managed_file(directories_);
    const std::string server_text =
        read_source(server_file, Source::managed, directories_.working).value_or("");
    const ServerPolicy policy = classify_server_policy(server_text, server_file);
    std::vector<Entry> server_entries = std::exchange(entries_, {});
    for (const std::string& file : list_managed_files(directories_)) {
      const auto text = read_source(file, Source::managed, directories_.working);
      // Claude Code runs no policyHelper while server-managed settings contain a policy.
      if (text && policy == ServerPolicy::absent) reject_policy_helper(*text, file);
    }
    entries_ = combine_managed_sources(std::move(entries_), std::move(server_entries), policy,
                                       settings_.ignored_entries);
  }

  void read_command_line(const CommandLineSettings& command_line) {
    std::vector<Entry> options = command_line.options;
    for (Entry& option : options) option.value = validate_value(option.key, option.value, option.origin);
    // An invalid option is fatal, even if it is a grant.
    add_entries(std::move(options), directories_.working, nullptr);
    // A later document overrides an earlier one, so it has higher precedence.
    for (const std::string& document :
         Strings(command_line.documents.rbegin(), command_line.documents.rend())) {
      const bool is_inline = trim(document).starts_with('{');
      const Origin origin{Source::command_line,
                          is_inline ? "--settings" : join_path(directories_.working, document)};
      const std::string text = is_inline ? document : read_settings_argument(origin.file, command_line);
      std::vector<Entry> entries = parse(text, origin);
      const std::vector<Entry> rules = select_rooted_deny_rules(entries);
      add_entries(std::move(entries), directories_.working, &skipped_);
      if (!is_inline) add_rules_rooted_at(rules, resolve_path(get_parent_directory(origin.file)).real_path);
    }
  }

  void read_project() {
    read_source(directories_.get_local_settings_file(), Source::local, directories_.project);
    const bool has_working_directory_file =
        read_source(get_project_file(directories_.working), Source::project, directories_.working)
            .has_value();
    if (directories_.project != directories_.working) {
      read_source(get_project_file(directories_.project), Source::project, directories_.project,
                  has_working_directory_file ? EntrySelection::restrictions_only : EntrySelection::all);
    }
    // A command can create a nested repository or settings file, which must not drop the enclosing projects'
    // denies.
    for (const std::string& outer : directories_.outer_projects) {
      read_source(join_path(outer, ".claude/settings.local.json"), Source::local, outer,
                  EntrySelection::restrictions_only);
      read_source(get_project_file(outer), Source::project, outer, EntrySelection::restrictions_only);
    }
    // Claude Code keeps one local settings file for all of a repository's worktrees.
    if (const std::string& main_worktree_path = directories_.main_worktree;
        !main_worktree_path.empty() &&
        !std::ranges::contains(directories_.outer_projects, main_worktree_path))
      read_source(join_path(main_worktree_path, ".claude/settings.local.json"), Source::local,
                  directories_.project, EntrySelection::restrictions_only);
  }

  void read_user() { read_source(get_user_file(), Source::user, directories_.user_settings); }

  std::vector<Entry> take_entries() {
    anchor_at_additional_directories();
    if (auto warning = skipped_.format_warning()) settings_.warnings.push_back(std::move(*warning));
    return std::move(entries_);
  }

 private:
  enum class EntrySelection { all, restrictions_only };

  static std::string get_project_file(std::string_view directory) {
    return join_path(directory, ".claude/settings.json");
  }
  std::string get_user_file() const { return directories_.user_settings + "/settings.json"; }

  // Unlike the other sources, `path` may be a pipe, and must exist.
  std::string read_settings_argument(const std::string& path, const CommandLineSettings& command_line) {
    if (const auto cached = command_line.pipe_contents.find(path); cached != command_line.pipe_contents.end())
      return cached->second;
    auto [text, is_pipe] = read_named_file(path);
    if (is_pipe) {
      command_line.pipe_contents.emplace(path, text);
    } else if (!is_within(path, "/dev") && !is_within(path, "/proc")) {
      settings_.files.push_back(path);
    }
    return text;
  }

  // Returns the contents of `file`, or nullopt if it does not exist.
  std::optional<std::string> read_source(const std::string& file, Source source, std::string_view base,
                                         EntrySelection selection = EntrySelection::all) {
    if (source == Source::project && file == get_user_file()) return std::nullopt;
    settings_.files.push_back(file);
    auto text = read_file(file);
    std::vector<Entry> entries = parse(text.value_or(""), {source, file});
    if (entries.empty()) return text;
    if (selection == EntrySelection::restrictions_only) {
      for (Entry& entry : entries) convert_to_restriction(entry);
      std::erase_if(entries, is_permissive);
    }
    std::vector<Entry> denies;
    std::ranges::copy_if(entries, std::back_inserter(denies), may_deny_path);
    add_entries(std::move(entries), base, &skipped_);
    if (source == Source::local && base == directories_.project)
      add_rules_rooted_at(select_rooted_deny_rules(denies), directories_.working);
    if (!denies.empty()) anchor_denies(denies, source, base);
    return text;
  }

  std::vector<Entry> parse(std::string_view text, const Origin& origin) {
    std::vector<Entry> entries =
        text.empty() ? std::vector<Entry>() : parse_settings(text, origin, settings_.warnings, &skipped_);
    if (!revert_permissive_changes(directories_.state, origin, entries).empty()) {
      settings_.warnings.push_back(format_text(
          "git has changed {} inside the sandbox; changes that relax the sandbox require `cordon trust`",
          origin.file));
    }
    return entries;
  }

  // Claude Code roots some sources' rules at `directory` instead of the project root. Such `rules` apply at
  // both.
  void add_rules_rooted_at(const std::vector<Entry>& rules, const std::string& directory) {
    if (rules.empty() || directory == directories_.project || is_within(directory, "/dev") ||
        is_within(directory, "/proc"))
      return;
    BaseDirectories rebased = directories_;
    rebased.project = directory;
    std::ranges::move(expand_entries(rules, directory, rebased), std::back_inserter(entries_));
  }

  // Neither changing directory nor changing HOME may move a file's `denies` off their intended paths.
  void anchor_denies(const std::vector<Entry>& denies, Source source, std::string_view base) {
    BaseDirectories anchored = directories_;
    // A rule such as Read(./.env) is relative to the working directory.
    anchored.working = is_from_project(source) ? base : directories_.project;
    if (source == Source::managed) {
      base = directories_.project;
      if (const auto home = get_account_home()) anchored.home = resolve_path(*home).real_path;
    }
    if (anchored.working == directories_.working && anchored.home == directories_.home) return;
    std::set<std::pair<Key, std::string>> seen;
    for (const Entry& entry : entries_) {
      if (!entry.path.real_path.empty() && entry.origin.source == source)
        seen.emplace(entry.key, entry.get_resolved_value());
    }
    for (Entry& deny : expand_entries(denies, base, anchored)) {
      if (!deny.path.real_path.empty() && seen.emplace(deny.key, deny.get_resolved_value()).second)
        entries_.push_back(std::move(deny));
    }
  }

  // The denies also cover a directory whose grant is untrusted, because commands can still read it.
  void anchor_at_additional_directories() {
    constexpr size_t kMaxAnchoredRules = 100'000;
    std::set<std::string> additional_paths;
    for (const Entry& entry : entries_) {
      if (entry.declared_key == Key::additional_directories) additional_paths.insert(entry.path.real_path);
    }
    additional_paths.erase(directories_.working);
    if (additional_paths.empty()) return;
    std::vector<Entry> rules;
    std::set<std::string> rule_texts;
    for (const Entry& entry : entries_) {
      if (!is_relative_path_rule(entry)) continue;
      const std::string& text = std::get<SourceRule>(entry.details).text;
      if (rule_texts.insert(text).second) rules.push_back({Key::deny_rules, text, entry.origin});
    }
    if (rules.size() * additional_paths.size() > kMaxAnchoredRules) {
      fail("{} relative deny rules in {} additionalDirectories exceed the limit of {} combinations",
           rules.size(), additional_paths.size(), kMaxAnchoredRules);
    }
    BaseDirectories rebased = directories_;
    for (const std::string& directory : additional_paths) {
      rebased.working = directory;
      entries_.append_range(expand_entries(rules, directory, rebased));
    }
  }

  void add_entries(std::vector<Entry> entries, std::string_view base, SkippedGrants* skipped) {
    entries = expand_entries(std::move(entries), base, directories_, skipped);
    // Reuse the larger vector: each newly allocated page costs a page fault.
    const bool should_append = entries.size() <= entries_.size();
    if (!should_append) entries_.swap(entries);
    entries_.insert(should_append ? entries_.end() : entries_.begin(),
                    std::make_move_iterator(entries.begin()), std::make_move_iterator(entries.end()));
  }

  Settings& settings_;
  const BaseDirectories& directories_;
  std::vector<Entry> entries_;
  SkippedGrants skipped_;
};

}  // namespace

Settings load_settings(const BaseDirectories& directories, const CommandLineSettings& command_line) {
  Settings settings{directories};
  SettingsLoader loader(settings);
  loader.read_managed();
  loader.read_command_line(command_line);
  if (!command_line.replaces_files) {
    loader.read_project();
    loader.read_user();
  }

  std::optional<TrustRecord> record;
  const auto is_trusted = [&](const Entry& grant) {
    if (!record) record = TrustRecord::load(directories);
    return record->is_accepted(grant);
  };
  merge_entries(loader.take_entries(), is_trusted, settings);
  if (!command_line.replaces_files) exempt_work_paths_from_home_deny(settings);
  block_outside_reads(settings);
  deny_hosts_with_unenforceable_rules(settings);
  for (const Entry& entry : settings.entries) {
    if (!is_mask(entry.key) || settings.get_flag(Key::tls_terminate)) continue;
    settings.warnings.push_back(
        format_text("{}: {} is hidden, since a mask needs sandbox.network.tlsTerminate",
                    entry.origin.describe(), entry.value));
  }
  return settings;
}

std::vector<Entry> get_untrusted_grants(const Settings& settings) {
  std::vector<Entry> grants;
  for (const IgnoredEntry& ignored : settings.ignored_entries) {
    if (ignored.reason == IgnoredEntry::Reason::untrusted) grants.push_back(ignored.entry);
  }
  return grants;
}

Strings get_settings_notices(const Settings& settings) {
  Strings notices = settings.warnings;
  size_t untrusted_count = 0;
  for (const auto& [entry, reason] : settings.ignored_entries) {
    if (reason == IgnoredEntry::Reason::untrusted) {
      ++untrusted_count;
    } else if (reason != IgnoredEntry::Reason::locked || entry.origin.source == Source::command_line) {
      notices.push_back(format_text("{}: ignoring {}: {}", entry.origin.describe(), entry.describe(),
                                    describe_ignore_reason(reason)));
    }
  }
  if (untrusted_count > 0) {
    notices.push_back(
        format_text("this project's settings hold {} grant{} not yet trusted; `cordon config` shows and "
                    "`cordon trust` accepts {}",
                    untrusted_count, untrusted_count == 1 ? "" : "s", untrusted_count == 1 ? "it" : "them"));
  }
  return notices;
}

}  // namespace cordon
