#include "git/format/config_keys.h"

#include <algorithm>
#include <array>
#include <ranges>
#include <span>

#include "base/format.h"
#include "base/paths.h"
#include "base/text.h"
#include "git/format/lfs.h"

namespace cordon {
namespace {

struct KeyGroup {
  std::string_view section;  // A ".*" suffix matches the keys of any subsection.
  std::string_view names;    // Space-separated; "*" matches every name.
};

// The allowlist, from git-config(1): keys that name no program, no output file and no destination for
// credentials.
// clang-format off
constexpr auto kSafeKeys = std::to_array<KeyGroup>({
    {"advice", "*"}, {"color", "*"}, {"color.*", "*"}, {"column", "*"}, {"feature", "*"}, {"i18n", "*"},
    {"index", "*"}, {"pack", "*"}, {"rerere", "*"}, {"stash", "*"}, {"status", "*"}, {"grep", "*"},
    {"author", "name email"}, {"committer", "name email"}, {"user", "name email useconfigonly"},
    {"apply", "whitespace ignorewhitespace"},
    {"branch", "autosetupmerge autosetuprebase sort"},
    {"branch.*", "merge rebase description vscode-merge-base gh-merge-base"},
    {"checkout", "defaultremote guess workers"},
    {"commit", "cleanup status verbose gpgsign"},
    {"core", "repositoryformatversion filemode bare logallrefupdates ignorecase precomposeunicode symlinks "
             "autocrlf eol safecrlf whitespace quotepath abbrev compression commentchar commitgraph "
             "sparsecheckout sparsecheckoutcone untrackedcache preloadindex trustctime checkstat longpaths "
             "splitindex multipackindex bigfilethreshold fsync"},
    {"diff", "algorithm renames renamelimit context colormoved noprefix mnemonicprefix indentheuristic"},
    {"extensions", "objectformat worktreeconfig relativeworktrees preciousobjects"},
    {"fetch", "prune prunetags parallel writecommitgraph"},
    {"gc", "auto autodetach autopacklimit writecommitgraph"},
    {"init", "defaultbranch"},
    {"lfs", "repositoryformatversion"}, {"lfs.*", "access locksverify"},
    {"log", "date decorate follow abbrevcommit mailmap"},
    {"maintenance", "auto strategy"},
    {"merge", "ff conflictstyle renames renamelimit log stat autostash"},
    {"pull", "ff rebase"},
    {"push", "default autosetupremote followtags"},
    {"rebase", "autosquash autostash updaterefs stat abbreviatecommands"},
    {"receive", "denynonfastforwards denydeletes"},
    {"remote.*", "fetch push tagopt prune prunetags mirror promisor partialclonefilter skipdefaultupdate "
                 "skipfetchall followremotehead gh-resolved"},
    {"submodule", "active"}, {"submodule.*", "active branch ignore shallow"},
    {"tag", "sort gpgsign"},
});

// Safe if the value names a repository through one of git's built-in transports.
constexpr auto kRepositoryKeys = std::to_array<KeyGroup>({
    {"remote.*", "url pushurl"}, {"remote", "pushdefault"}, {"branch.*", "remote pushremote"},
    {"submodule.*", "url"}, {"extensions", "partialclone"},
});

// Commands that git runs implicitly during other operations. Aliases are omitted: like a Makefile, an alias
// runs only when the user invokes it.
constexpr auto kCommandKeys = std::to_array<KeyGroup>({
    {"core", "fsmonitor editor pager askpass sshcommand gitproxy alternaterefscommand"},
    {"credential", "helper"}, {"credential.*", "helper"}, {"diff", "external"}, {"diff.*", "command textconv"},
    {"difftool.*", "cmd path"}, {"filter.*", "clean smudge process"}, {"gc", "recentobjectshook"},
    {"gpg", "program"}, {"gpg.*", "program defaultkeycommand"}, {"hook.*", "command"},
    {"interactive", "difffilter"}, {"merge.*", "driver"}, {"mergetool.*", "cmd path"}, {"pager", "*"},
    {"remote.*", "uploadpack receivepack"}, {"sequence", "editor"}, {"submodule.*", "update"},
    {"tar.*", "command"}, {"trailer.*", "cmd command"}, {"uploadpack", "packobjectshook"},
    {"browser.*", "cmd path"}, {"man.*", "cmd path"}, {"guitool.*", "cmd"}, {"imap", "tunnel"},
    {"sendemail", "tocmd cccmd headercmd sendmailcmd"}, {"sendemail.*", "tocmd cccmd headercmd sendmailcmd"},
});
// clang-format on

bool is_in_key_groups(const GitSetting& setting, std::span<const KeyGroup> groups) {
  const std::string section = setting.subsection ? setting.section + ".*" : setting.section;
  return std::ranges::any_of(groups, [&](const KeyGroup& group) {
    return group.section == section &&
           (group.names == "*" || std::ranges::contains(split(group.names, ' '), setting.name));
  });
}

// Any other scheme, and the `NAME::` syntax, runs the program git-remote-NAME. A leading dash is parsed as an
// option.
bool is_safe_repository_url(std::string_view url) {
  if (url.starts_with('-') || url.find_first_of("\n\r") != std::string_view::npos) return false;
  const size_t colon = url.find_first_of(":/[");
  if (colon == std::string_view::npos || url[colon] != ':') return true;
  const std::string_view suffix = url.substr(colon);
  if (!suffix.starts_with("://")) return !suffix.starts_with("::");
  const std::string_view scheme = url.substr(0, colon);
  return !suffix.starts_with("://-") && (scheme == "https" || scheme == "http" || scheme == "ssh" ||
                                         scheme == "git" || scheme == "file" || scheme == "git+ssh");
}

bool is_safe_setting(const GitSetting& setting) {
  if (is_in_key_groups(setting, kRepositoryKeys)) return is_safe_repository_url(setting.value.value_or(""));
  if (setting.section == "submodule" && setting.name == "update") {
    return setting.value == "checkout" || setting.value == "rebase" || setting.value == "merge" ||
           setting.value == "none";
  }
  if (setting.section == "filter" && setting.subsection == "lfs")
    return is_standard_lfs_filter(setting.name, setting.value.value_or(""));
  // Any other value names the directory in which git writes refs.
  if (setting.key() == "extensions.refstorage")
    return setting.value == "files" || setting.value == "reftable";
  return is_in_key_groups(setting, kSafeKeys);
}

std::vector<GitSetting> filter_unsafe_settings(GitConfig config) {
  std::erase_if(config.settings, is_safe_setting);
  return std::move(config.settings);
}

std::string replace_substrings(const std::string& text, std::string_view pattern,
                               std::string_view replacement) {
  std::string result;
  for (const auto token : std::views::split(text, pattern))
    result.append(std::string_view(token)).append(replacement);
  return result.substr(0, result.size() - std::min(result.size(), replacement.size()));
}

Strings split_at_any(std::string text, std::string_view separators) {
  std::ranges::replace_if(text, [&](char c) { return separators.contains(c); }, '\0');
  const auto tokens = split(text, '\0');
  return {tokens.begin(), tokens.end()};
}

// Returns false for a word that can only be a directory: the dot in `jq .` would otherwise protect the whole
// worktree.
bool could_be_program_path(std::string_view word) {
  const std::string_view name = get_basename(word);
  return word.find_first_of("/.") != std::string_view::npos && !name.empty() && name != "." && name != ".." &&
         !word.starts_with('-') && word.find_first_of("$%<>*") == std::string_view::npos;
}

}  // namespace

std::optional<UnsafeConfigChange> validate_git_config(std::string_view old_text, std::string_view new_text) {
  GitConfig proposed = parse_git_config(new_text);
  if (!proposed.is_well_formed) return UnsafeConfigChange{"the new git config is malformed"};
  const auto before = filter_unsafe_settings(parse_git_config(old_text));
  const auto after = filter_unsafe_settings(std::move(proposed));
  const auto [old_setting, new_setting] = std::ranges::mismatch(before, after);
  if (old_setting == before.end() && new_setting == after.end()) return std::nullopt;
  const GitSetting& changed = after.size() < before.size() ? *old_setting : *new_setting;
  UnsafeConfigChange change{
      format_text("this {} is not on the allowlist of safe git settings", changed.key())};
  if (changed.key() == "core.hookspath" && after.size() >= before.size()) {
    // Hook installers only print a warning for this failure, and npm exits with status 0.
    const std::string hooks_directory = changed.value.value_or("");
    const std::string command = hooks_directory.ends_with(".husky/_")
                                    ? "npx husky"
                                    : "git config core.hooksPath " + quote_shell_word(hooks_directory);
    change.reason += ", so the hooks are NOT installed";
    change.remedy = format_text("review the hooks, then run `{}` outside the sandbox", command);
  }
  return change;
}

std::vector<GitReference> find_path_references(const GitSetting& setting) {
  using enum GitReference::Kind;
  if (!setting.value || setting.value->empty()) return {};
  const std::string key = setting.key();
  const std::string path = replace_substrings(*setting.value, ":(optional)", "");
  if (key == "core.hookspath" || key == "init.templatedir") return {{hooks, path}};
  if (key == "include.path" || (setting.section == "includeif" && setting.name == "path"))
    return {{include, path}};
  if (!is_in_key_groups(setting, kCommandKeys)) return {};
  std::vector<GitReference> references;
  std::string command = *setting.value;
  for (const char* home_expansion : {"\"$HOME\"", "${HOME}", "$HOME"})
    command = replace_substrings(command, home_expansion, "~");
  // Treat a path after an expansion such as $(git rev-parse --show-toplevel) as relative to the worktree.
  for (const char* root_expansion : {")\"/", ")/", "`/", "$PWD/"})
    command = replace_substrings(command, root_expansion, " ./");
  // Split into words as a shell would, and also at quotes only, because a path may contain spaces.
  for (const std::string_view separators : {"!\"'\t\n;|&() ", "!\"'"}) {
    for (std::string& word : split_at_any(command, separators)) {
      const bool is_new = !std::ranges::contains(references, word, &GitReference::path);
      if (is_new && could_be_program_path(word)) references.push_back({program, std::move(word)});
    }
  }
  return references;
}

}  // namespace cordon
