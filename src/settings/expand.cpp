#include "settings/expand.h"

#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "base/error.h"
#include "base/files.h"
#include "base/format.h"
#include "base/paths.h"
#include "base/word_list.h"
#include "net/host_pattern.h"
#include "settings/host_pattern_parser.h"
#include "settings/parse.h"
#include "settings/presets.h"

namespace cordon {
namespace {

constexpr std::string_view kGlobCharacters = "*?[]{}\\";

// Returns the name that `component` spells, or nullopt if it is a glob. In a grant, a component whose
// wildcards are all escaped is a name. In a deny it stays a glob, which also matches a name that has the
// backslashes.
std::optional<std::string> parse_literal_component(std::string_view component, const Entry& entry) {
  const bool is_grant =
      entry.key == Key::allow_read || entry.key == Key::allow_write || entry.key == Key::allow_unix_sockets;
  std::string name;
  for (size_t index = 0; index < component.size(); ++index) {
    if (is_grant && component[index] == '\\' && index + 1 < component.size() &&
        kGlobCharacters.contains(component[index + 1])) {
      ++index;
    } else if (has_character("*?[{\\", component[index])) {
      return std::nullopt;
    }
    name += component[index];
  }
  return name;
}

// `rest` is user input and may contain wildcards; `base_directory` is always literal.
PathSpec make_path_spec(std::string_view base_directory, std::string_view rest, const Entry& entry,
                        const BaseDirectories& directories) {
  auto components = split(rest, '/');
  while (!components.empty() && components.back() == "**") components.pop_back();
  std::string literal(base_directory);
  Strings glob;
  for (const std::string_view component : components) {
    if (const auto name = glob.empty() ? parse_literal_component(component, entry) : std::nullopt) {
      literal = join_path(literal, *name);
    } else if (component == "..") {
      fail("{}: {} has .. after a wildcard", entry.origin.describe(), entry.describe());
    } else if (component != ".") {
      glob.emplace_back(component);
    }
  }
  auto resolved =
      resolve_path(literal, is_within(literal, directories.working) ? directories.working : directories.home);
  return {std::move(resolved.real_path), join(glob, "/"), std::move(resolved.symlinks)};
}

// Handles the "//" and home prefixes, which mean the same in every list. Returns nullopt for other paths.
std::optional<PathSpec> expand_root_or_home_path(const Entry& entry, const BaseDirectories& directories) {
  const std::string_view text = entry.value;
  if (text.starts_with("//")) return make_path_spec("/", text, entry, directories);
  for (const std::string_view home : {"~", "$HOME", "${HOME}"}) {
    if (is_within(text, home) && (text.size() == home.size() || text[home.size()] == '/')) {
      return make_path_spec(directories.home, text.substr(home.size()), entry, directories);
    }
  }
  const bool has_user_name =
      text.starts_with('~') && std::isalpha(static_cast<unsigned char>(entry.value[1])) != 0;
  if (text.starts_with('$') || text.starts_with("~\\") || text.starts_with("~.") || has_user_name) {
    fail("{}: {} starts with a variable, or a ~ with no / after it, and would match nothing; use ~/, / or ./",
         entry.origin.describe(), entry.describe());
  }
  return std::nullopt;
}

PathSpec expand_sandbox_path(const Entry& entry, std::string_view base, const BaseDirectories& directories) {
  if (auto spec = expand_root_or_home_path(entry, directories)) return std::move(*spec);
  return make_path_spec(entry.value.starts_with('/') ? "/" : base, entry.value, entry, directories);
}

PathSpec expand_rule_path(const Entry& entry, std::string_view base, const BaseDirectories& directories) {
  if (auto spec = expand_root_or_home_path(entry, directories)) return std::move(*spec);
  const std::string& text = entry.value;
  if (text.starts_with('/')) {
    return make_path_spec(entry.origin.source == Source::user || is_from_project(entry.origin.source)
                              ? base
                              : directories.project,
                          text, entry, directories);
  }
  // As in gitignore, a name with no slash before its end matches at any depth. In a deny rule, so does
  // `name/**`.
  std::string_view name = text;
  if (entry.key != Key::allow_write && name.ends_with("/**")) name.remove_suffix(2);
  const bool is_bare =
      name.find('/') >= name.size() - 1 && name != "." && name != "./" && !name.starts_with("..");
  return make_path_spec(directories.working, is_bare ? "**/" + text : text, entry, directories);
}

// Returns the name in `Tool(name:value)`, Claude Code's form for a rule about a tool's argument, or "".
std::string_view get_parameter_name(std::string_view pattern) {
  const size_t colon = pattern.find(':');
  if (colon == std::string_view::npos || pattern.substr(colon).starts_with("://")) return {};
  const std::string_view name = trim(pattern.substr(0, colon));
  const auto is_name_character = [](unsigned char c) { return std::isalpha(c) != 0 || c == '_'; };
  return std::ranges::all_of(name, is_name_character) ? name : std::string_view();
}

// Returns whether `rule` is for an unrelated tool, such as an MCP server's, and so does not affect commands
// even if malformed.
bool is_for_other_tool(std::string_view rule) {
  rule = trim(rule);
  const std::string tool = to_ascii_lower(rule.substr(0, rule.find_first_of("( :)")));
  const auto is_name_character = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '-'; };
  return std::ranges::all_of(tool, is_name_character) && !has_word("bash read edit write webfetch", tool);
}

// Returns false if the rule does not apply to cordon.
bool expand_rule(Entry& entry, std::string_view base, const BaseDirectories& directories) {
  if (is_for_other_tool(entry.value)) return false;
  const PermissionRule rule = parse_permission_rule(entry);
  // A wildcard in the tool name applies in ask and deny rules, but never in allow rules.
  if (rule.tool == "Bash" ||
      (entry.key != Key::allow_rules && fnmatch(std::string(rule.tool).c_str(), "Bash", 0) == 0)) {
    return true;
  }
  const std::string_view pattern = trim(rule.pattern.value_or(""));
  // A rule without a pattern applies to the agent's own tool, not to files or hosts.
  if (pattern.empty() || entry.key == Key::ask_rules) return false;
  const bool is_deny = entry.key == Key::deny_rules;
  const auto derive_entry = [&](Key key, std::string_view value) {
    return Entry{key,
                 validate_value(key, value, entry.origin),
                 entry.origin,
                 entry.value,
                 {},
                 entry.key,
                 SourceRule{entry.value}};
  };

  if (rule.tool == "WebFetch") {
    const std::string_view parameter = get_parameter_name(pattern);
    if (parameter == "domain") {
      entry = derive_entry(is_deny ? Key::denied_domains : Key::allowed_domains,
                           pattern.substr(pattern.find(':') + 1));
      return true;
    }
    // A rule on another argument, such as `prompt`, applies to the agent's own tool.
    if (is_deny && pattern != "*" && (parameter.empty() || equals_ignoring_case(parameter, "domain"))) {
      fail("{}: the rule {} would match nothing; write WebFetch(domain:HOST)", entry.origin.describe(),
           entry.value);
    }
    return false;
  }
  if (rule.tool != "Edit" && !(is_deny && (rule.tool == "Write" || rule.tool == "Read"))) return false;
  const Key deny_key = rule.tool == "Read" ? Key::deny_read : Key::deny_write;
  entry = derive_entry(is_deny ? deny_key : Key::allow_write, pattern);
  entry.path = expand_rule_path(entry, base, directories);
  return true;
}

void check_host_grant(const Entry& entry) {
  const std::string_view value = trim(entry.value);
  const HostPattern pattern =
      parse_host_pattern(is_request_rule(entry.key) ? value.substr(0, value.find('/')) : value, entry);
  if (entry.key == Key::uninspected_domains) return;
  // Rejected as in Claude Code: anyone can register a name that example.* would match.
  if (pattern.has_inner_wildcard()) {
    fail("{}: {} has a * inside a name, which allows nothing; list each host, or write *.example.com",
         entry.origin.describe(), entry.describe());
  }
  const auto host = Host::parse(pattern.name);
  if (entry.declared_key == Key::network_allow && host && host->is_local())
    fail("{}: {} does not allow connections to this machine; use allowLocalPorts", entry.origin.describe(),
         entry.describe());
}

const Preset& find_preset(const Entry& entry) {
  const auto preset = std::ranges::find(get_presets(), to_ascii_lower(trim(entry.value)), &Preset::name);
  if (preset != get_presets().end()) return *preset;
  Strings components;
  for (const Preset& known : get_presets()) components.emplace_back(known.name);
  fail("{}: there is no preset \"{}\"; choose from {}", entry.origin.describe(), entry.value,
       join(components, ", "));
}

bool expand_entry(Entry& entry, std::string_view base, const BaseDirectories& directories) {
  if (entry.key == Key::excluded_commands) return !entry.value.ends_with(kHookExclusionSuffix);
  if (entry.key == Key::allow_rules || entry.key == Key::ask_rules || entry.key == Key::deny_rules) {
    if (!expand_rule(entry, base, directories)) return false;
  } else if (entry.key == Key::additional_directories) {
    // Claude Code resolves additionalDirectories against its initial working directory, whichever file lists
    // them.
    entry.path = expand_sandbox_path(entry, entry.origin.source == Source::user ? directories.working : base,
                                     directories);
  } else if (constexpr std::array kOtherPaths{Key::credential_files, Key::masked_files, Key::ca_certificate,
                                              Key::ca_key};
             get_key_info(entry.key).type == ValueType::paths ||
             std::ranges::contains(kOtherPaths, entry.key)) {
    entry.path = expand_sandbox_path(entry, base, directories);
  }
  if (entry.key == Key::presets) find_preset(entry);
  if (entry.key == Key::allowed_domains || entry.key == Key::uninspected_domains ||
      entry.declared_key == Key::network_allow) {
    check_host_grant(entry);
  }
  if (entry.key == Key::additional_directories || entry.key == Key::credential_files) {
    entry.label = (entry.is_masked ? "masked " : "") + entry.describe();
    entry.declared_key =
        std::exchange(entry.key, entry.key == Key::credential_files ? Key::deny_read : Key::allow_write);
  }
  return true;
}

void expand_presets(std::vector<Entry>& entries) {
  for (size_t index = 0; index < entries.size(); ++index) {
    if (entries[index].key != Key::presets) continue;
    const Entry preset_entry = entries[index];
    const Preset& preset = find_preset(preset_entry);
    const std::string label = format_text("preset \"{}\"", preset.name);
    for (const std::string_view host : split(preset.hosts, ' '))
      entries.push_back(
          {Key::allowed_domains, std::string(host), preset_entry.origin, label, {}, Key::presets});
  }
  std::erase_if(entries, [](const Entry& entry) { return entry.key == Key::presets; });
}

}  // namespace

std::string escape_glob(std::string_view text) {
  std::string escaped;
  for (const char character : text) {
    if (kGlobCharacters.contains(character)) escaped += '\\';
    escaped += character;
  }
  return escaped;
}

std::string format_literal_path(std::string_view path, std::string_view home) {
  // A value that ends with a space would be rejected as a typing mistake.
  return escape_glob(abbreviate_home(path, home)) + (trim(path) == path ? "" : "/");
}

PermissionRule parse_permission_rule(const Entry& entry) {
  const std::string_view text = trim(entry.value);
  const size_t open_parenthesis = text.find('(');
  PermissionRule rule{trim(text.substr(0, open_parenthesis)), std::nullopt};
  if (open_parenthesis != std::string_view::npos) {
    if (!text.ends_with(')')) fail("{}: the rule {} lacks its closing )", entry.origin.describe(), text);
    rule.pattern = text.substr(open_parenthesis + 1, text.size() - open_parenthesis - 2);
    if (rule.tool == "Bash" && trim(*rule.pattern).empty()) {
      fail("{}: the rule {} has no pattern; Bash alone means every command", entry.origin.describe(), text);
    }
  } else if (const size_t end = text.find_first_of(" :)");
             text.substr(0, end) == "Bash" && end != text.npos) {
    fail("{}: the rule {} lacks its opening (", entry.origin.describe(), text);
  }
  for (const std::string_view tool : {"Bash", "Read", "Edit", "Write", "WebFetch"}) {
    if (rule.tool != tool && equals_ignoring_case(rule.tool, tool)) {
      fail("{}: unknown tool in the rule {}; did you mean {}?", entry.origin.describe(), text, tool);
    }
  }
  return rule;
}

std::vector<Entry> expand_entries(std::vector<Entry> entries, std::string_view base,
                                  const BaseDirectories& directories, SkippedGrants* skipped) {
  size_t kept_count = 0;
  for (Entry& entry : entries) {
    bool is_kept = false;
    read_or_skip(is_grant_list(entry.declared_key.value_or(entry.key)) ? skipped : nullptr,
                 [&] { is_kept = expand_entry(entry, base, directories); });
    if (!is_kept) continue;
    if (&entry != &entries[kept_count]) entries[kept_count] = std::move(entry);
    ++kept_count;
  }
  entries.resize(kept_count);
  expand_presets(entries);
  return entries;
}

}  // namespace cordon
