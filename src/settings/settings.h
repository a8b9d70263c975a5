// The merged settings: a flat list of entries, each with its origin. `Config` is the typed interface.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/text.h"
#include "settings/keys.h"

namespace cordon {

// From highest to lowest precedence.
enum class Source { managed, command_line, local, project, user, built_in };
constexpr Source get_last_enumerator(Source) {
  return Source::built_in;
}

std::string_view get_source_name(Source source);

// Returns whether `source` is a file in the project, which a cloned repository controls.
bool is_from_project(Source source);

struct Origin {
  Source source = Source::built_in;
  std::string file;  // A path, or the name of a command-line option.
  int line = 0;

  // Returns "FILE:LINE", an option name, or "built in".
  std::string describe() const;
};

// The target of a path entry: a literal prefix, and a glob from the first component that contains a wildcard.
struct PathSpec {
  std::string real_path;  // The literal prefix: absolute, with symlinks resolved.
  std::string glob;
  Strings symlinks;  // The symlinks that were followed.
};

// The name of the object member that holds a value: see `ValueType::text_by_name`.
struct MemberName {
  std::string name;
  auto operator<=>(const MemberName&) const = default;
};

// The permission rule from which an entry was derived, such as Read(.env).
struct SourceRule {
  std::string text;
  auto operator<=>(const SourceRule&) const = default;
};

// The members "reason" and "unless" of an ask or deny rule for hosts or requests.
struct RuleOptions {
  std::string reason;
  Strings exceptions;
  auto operator<=>(const RuleOptions&) const = default;
};

// The members "extract" and "injectHosts" of a masked credential.
struct MaskOptions {
  std::string extract;
  std::optional<Strings> inject_hosts;
  auto operator<=>(const MaskOptions&) const = default;
};

using EntryDetails = std::variant<std::monostate, MemberName, SourceRule, RuleOptions, MaskOptions>;

// An entry of a request allowlist grants its requests, and also restricts its host to the listed requests.
enum class AllowlistEffect {
  grants,
  narrows,      // Keeps only the restriction, because the entry is untrusted or locked.
  unevaluated,  // Like `narrows`, and matches no request: cordon cannot evaluate the entry's condition.
};
constexpr AllowlistEffect get_last_enumerator(AllowlistEffect) {
  return AllowlistEffect::unevaluated;
}

// A scalar, or one item of a list.
struct Entry {
  Key key;
  std::string value;  // As written; "true" or "false" for a flag.
  Origin origin;
  std::string label;  // Display text that `cordon config` shows beside the value. No decision reads it.
  PathSpec path;
  // The key that the entry was written under, if different from `key`: for example, allow_rules for
  // Edit(build).
  std::optional<Key> declared_key;
  EntryDetails details;
  AllowlistEffect allowlist_effect = AllowlistEffect::grants;
  bool is_masked = false;  // The entry hides a credential whose mode is "mask".

  // Returns the absolute form of a path entry, else `value`.
  std::string get_resolved_value() const;
  // Returns text such as `denyWrite "*.pem"`, or the permission rule that the entry was derived from.
  std::string describe() const;
};

// The directories that contain settings files and against which relative paths are resolved. All are real,
// absolute paths.
struct BaseDirectories {
  std::string working;
  std::string project;  // The repository root, else the working directory.
  std::string home;
  std::string user_settings;  // $CLAUDE_CONFIG_DIR or ~/.claude.
  std::string managed_settings;
  std::string state;          // Holds cordon's trust records.
  std::string cache;          // Holds cordon's package caches.
  Strings outer_projects;     // Enclosing projects, innermost first.
  std::string main_worktree;  // Set if the project is a linked worktree.

  std::string get_local_settings_file() const;
};

// An entry that was read but has no effect.
struct IgnoredEntry {
  enum class Reason { untrusted, locked, overruled, wrong_source, sandbox_writable_symlink };
  Entry entry;
  Reason reason;
};
constexpr IgnoredEntry::Reason get_last_enumerator(IgnoredEntry::Reason) {
  return IgnoredEntry::Reason::sandbox_writable_symlink;
}

std::string_view describe_ignore_reason(IgnoredEntry::Reason reason);

struct Settings {
  BaseDirectories directories;
  std::vector<Entry> entries;  // Effective entries, highest precedence first. At most one per scalar key.
  std::vector<IgnoredEntry> ignored_entries;
  Strings files;  // Every file that was or would be read, whether or not it exists.
  Strings warnings;

  std::vector<const Entry*> find_all(Key key) const;
  const Entry* find(Key key) const;           // Returns the first entry for `key`, or null.
  std::string_view get_value(Key key) const;  // Returns a scalar's value, or its default.
  bool get_flag(Key key) const { return get_value(key) == "true"; }
};

}  // namespace cordon
