#include "settings/parse.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/format.h"
#include "base/json.h"
#include "base/quantity.h"
#include "base/word_list.h"
#include "settings/access_lists.h"
#include "settings/key_suggester.h"

namespace cordon {
namespace {

using Type = Json::Type;

constexpr std::array<std::string_view, 6> kModes{"default", "acceptEdits", "plan",
                                                 "dontAsk", "auto",        "bypassPermissions"};

size_t count_values(const Json& value) {
  size_t count = 1;
  for (const Json& item : value.items) count += count_values(item);
  return count;
}

// A null means an absent value, both in an object and in a list.
void remove_nulls(Json& value) {
  std::erase_if(value.items, [](const Json& item) { return item.type == Type::null; });
  for (Json& item : value.items) remove_nulls(item);
}

struct KnownMember {
  std::string_view name;
  const KeyInfo* key = nullptr;  // Null for a section that is not itself a key.
  bool is_section = false;
};

// `prefix` is a section's dotted name with a final dot, or "" for the top level.
std::vector<KnownMember> list_known_members(std::string_view prefix) {
  std::vector<KnownMember> members;
  for (const KeyInfo& key : get_all_keys()) {
    if (key.scope == Scope::option || !key.name.starts_with(prefix)) continue;
    const std::string_view rest = key.name.substr(prefix.size());
    const std::string_view name = rest.substr(0, rest.find('.'));
    const auto found = std::ranges::find(members, name, &KnownMember::name);
    KnownMember& member = found != members.end() ? *found : members.emplace_back(name);
    if (name == rest) member.key = &key;
    member.is_section |= name != rest;
  }
  if (prefix == "permissions.")
    members.emplace_back(get_key_info(Key::managed_rules_only).name, &get_key_info(Key::managed_rules_only));
  return members;
}

bool is_known_name(const std::string& dotted_name) {
  return std::ranges::any_of(get_all_keys(), [&](const KeyInfo& key) {
    return key.name.starts_with(dotted_name) &&
           (key.name.size() == dotted_name.size() || key.name[dotted_name.size()] == '.');
  });
}

// Text pasted from a web page or a chat may contain no-break spaces, zero-width spaces or byte-order marks.
bool has_invisible_space(std::string_view text) {
  const auto is_present = [&](const char* space) { return text.contains(space); };
  return std::ranges::any_of(std::array{"\u00a0", "\u200b", "\u2060", "\ufeff"}, is_present);
}

bool has_windows_separator(std::string_view path) {
  const size_t backslash = path.rfind('\\');
  return backslash != std::string_view::npos &&
         path.find_first_of("*?[]{}\\ ", backslash + 1) != backslash + 1;
}

// The optional members of a mask or a request rule.
struct OptionalMembers {
  std::string text;             // A mask's "extract", or a rule's "reason".
  std::optional<Strings> list;  // A mask's "injectHosts", or a rule's "unless".
  std::string json;             // Both as written, for the entry's label.
};

class DocumentReader {
 public:
  DocumentReader(const Origin& origin, Strings& warnings, SkippedGrants* skipped)
      : origin_(origin), warnings_(warnings), skipped_(skipped) {}

  std::vector<Entry> read(Json root) {
    if (root.type == Type::null) return {};
    remove_nulls(root);
    expect_type(root, Type::object, "the settings", "an object, in { }");
    entries_.reserve(count_values(root));
    read_section(root, "");
    if (!unknown_keys_.empty()) {
      warnings_.push_back(format_text("{}: ignoring unknown {}", origin_.file, join(unknown_keys_, ", ")));
    }
    return std::move(entries_);
  }

 private:
  Origin get_origin(const Json& value) const { return {origin_.source, origin_.file, value.line}; }

  void expect_type(const Json& value, Type type, std::string_view name,
                   std::string_view expected_description) const {
    if (value.type != type)
      fail("{}: {} must be {}", get_origin(value).describe(), name, expected_description);
  }

  // Returns where an invalid entry of `key` is recorded, or null if such an entry is fatal.
  SkippedGrants* get_skip_list(const KeyInfo& key) const {
    const bool is_opt_in_flag =
        key.permissiveness == Permissiveness::when_true && key.default_value == "false";
    // A managed `false` is also a lock.
    return is_grant_list(key.key) || (is_opt_in_flag && origin_.source != Source::managed) ? skipped_
                                                                                           : nullptr;
  }

  void read_section(const Json& section, const std::string& section_name) {
    const std::string prefix = section_name.empty() ? "" : section_name + ".";
    const std::vector<KnownMember> known_members = list_known_members(prefix);
    std::optional<KeySuggester> suggester;
    Strings seen;
    for (const Json& member : section.items) {
      const std::string name = prefix + member.key;
      if (member.key.contains('.') && is_known_name(name)) {
        fail("{}: write {} as nested objects, not with dots", get_origin(member).describe(), member.key);
      }
      const auto known = std::ranges::find(known_members, member.key, &KnownMember::name);
      if (known == known_members.end()) {
        if (!suggester) suggester.emplace(section_name);
        read_unknown(member, name, *suggester);
        continue;
      }
      if (std::ranges::contains(seen, name)) {
        fail("{}: {} appears twice; merge the two", get_origin(member).describe(), name);
      }
      seen.push_back(name);
      if (known->is_section) expect_type(member, Type::object, name, "an object, in { }");
      if (const KeyInfo* key = known->key) read_or_skip(get_skip_list(*key), [&] { read_key(member, *key); });
      if (known->is_section) read_section(member, name);
    }
  }

  void read_unknown(const Json& member, const std::string& name, const KeySuggester& suggester) {
    if (std::ranges::contains(get_ignored_keys(), name)) return;
    if (const std::string_view suggestion = suggester.suggest_key(member); !suggestion.empty()) {
      const auto key = std::ranges::find(get_all_keys(), suggestion, &KeyInfo::name);
      read_or_skip(key == get_all_keys().end() ? nullptr : get_skip_list(*key), [&] {
        fail("{}: unknown key {}; did you mean {}?", get_origin(member).describe(), name, suggestion);
      });
      return;
    }
    constexpr size_t kMaxListed = 10;
    if (name.starts_with("sandbox.") && unknown_keys_.size() < kMaxListed) unknown_keys_.push_back(name);
  }

  Entry& add_entry(const KeyInfo& key, const Json& value, Type type, std::string_view expected_description) {
    // Claude Code accepts a quoted Boolean in managed settings only.
    const bool is_quoted_flag = type == Type::boolean && origin_.source == Source::managed &&
                                (value.text == "true" || value.text == "false");
    if (!is_quoted_flag) expect_type(value, type, key.short_name(), expected_description);
    entries_.push_back({key.key, validate_value(key.key, value.text, get_origin(value)), get_origin(value)});
    check_suspicious_value(entries_.back());
    return entries_.back();
  }

  // Reports an `entry` that is well-formed but most likely matches nothing.
  void check_suspicious_value(const Entry& entry) {
    const KeyInfo& key = get_key_info(entry.key);
    const auto format_warning = [&](std::string_view cause) {
      return format_text("{}: {} {}", entry.origin.describe(), entry.describe(), cause);
    };
    if (key.type != ValueType::text_by_name && has_invisible_space(entry.value)) {
      warnings_.push_back(format_warning("has a no-break or invisible space; retype it, or match it with *"));
      if (key.permissiveness == Permissiveness::never) fail("{}", warnings_.back());
    }
    const bool is_deny = entry.key == Key::deny_read || entry.key == Key::deny_write;
    if (is_deny && origin_.source == Source::user && entry.value.find_first_of("/~$") != 0) {
      warnings_.push_back(format_warning(
          format_text("is relative to this file's directory; start it with ~/, or deny {}({}) in permissions",
                      entry.key == Key::deny_read ? "Read" : "Edit", entry.value)));
    }
    if (entry.key == Key::deny_rules &&
        (entry.value.starts_with("Read(!") || entry.value.starts_with("Edit(!")))
      warnings_.push_back(
          format_warning("makes no exception for commands; sandbox.filesystem.allowRead can, for reading"));
    if (key.type == ValueType::paths && has_windows_separator(entry.value)) {
      warnings_.push_back(format_warning("looks like a Windows path; use / as the path separator"));
    }
  }

  void add_list_entries(const KeyInfo& key, const Json& list, Type type,
                        std::string_view expected_description) {
    expect_type(list, Type::array, key.short_name(), expected_description);
    for (const Json& item : list.items)
      read_or_skip(get_skip_list(key), [&] { add_entry(key, item, type, expected_description); });
  }

  // Calls `read_member`, and attaches the name of `member` to each entry that it adds.
  template <typename ReadMember>
  void add_member_entries(const Json& member, const ReadMember& read_member) {
    const size_t first_index = entries_.size();
    read_member();
    for (Entry& entry : std::span(entries_).subspan(first_index)) {
      entry.label = member.key;
      entry.details = MemberName{member.key};
    }
  }

  void read_key(const Json& value, const KeyInfo& key) {
    switch (key.type) {
      case ValueType::flag:
        add_entry(key, value, Type::boolean, "true or false, without quotes");
        return;
      case ValueType::text:
        add_entry(key, value, Type::string, "a string");
        return;
      case ValueType::port:
        add_entry(key, value, Type::number, "a port number");
        return;
      case ValueType::texts:
        return add_list_entries(key, value, Type::string, "a list of strings");
      case ValueType::paths:
        return add_list_entries(key, value, Type::string, "a list of paths");
      case ValueType::ports:
        return add_list_entries(key, value, Type::number, "a list of port numbers");
      case ValueType::text_by_name:
        expect_type(value, Type::object, value.key, "an object of strings");
        for (const Json& item : value.items)
          add_member_entries(item, [&] { add_entry(key, item, Type::string, "an object of strings"); });
        return;
      case ValueType::texts_by_name:
        expect_type(value, Type::object, value.key, "an object of lists");
        for (const Json& item : value.items)
          add_member_entries(item, [&] { add_list_entries(key, item, Type::string, "an object of lists"); });
        return;
      case ValueType::section:
        return entries_.push_back({key.key, "true", get_origin(value)});
      case ValueType::requests:
        expect_type(value, Type::array, value.key, "a list");
        for (const Json& item : value.items) read_request_rule(item, key);
        return;
      case ValueType::credentials:
        expect_type(value, Type::array, value.key, "a list of objects");
        for (const Json& item : value.items) read_credential(item, key);
        return;
      case ValueType::access_rules:
        expect_type(value, Type::array, key.name, "a list");
        for (const Json& item : value.items)
          read_or_skip(get_skip_list(key), [&] { read_access_rule(item, key); });
        return;
    }
  }

  void read_access_rule(const Json& item, const KeyInfo& key) {
    for (Entry& entry : parse_access_rule(item, key.key, origin_, skipped_)) {
      check_suspicious_value(entry);
      entries_.push_back(std::move(entry));
    }
  }

  void read_credential(const Json& item, const KeyInfo& key) {
    const std::string_view field = key.key == Key::credential_files ? "path" : "name";
    const std::string expected_description =
        format_text(R"(a list of {{"{}": "...", "mode": "deny" or "mask"}})", field);
    const Json* subject = item.find(field);
    const Json* mode = item.find("mode");
    if (subject == nullptr || (mode != nullptr && mode->text != "deny" && mode->text != "mask")) {
      fail("{}: {} must be {}", get_origin(item).describe(), key.short_name(), expected_description);
    }
    Entry& entry = add_entry(key, *subject, Type::string, expected_description);
    entry.is_masked = mode != nullptr && mode->text == "mask";
    entry.label = entry.is_masked ? "mask" : "deny";
    if (!entry.is_masked) return;
    // The other members are mask options that cordon does not implement. Ignoring them reveals nothing more.
    const OptionalMembers options = read_options(
        item, "extract", "injectHosts", "path name mode onExtractNoMatch maskDuplicates decode maskClaims");
    entries_.push_back({.key = key.key == Key::credential_files ? Key::masked_files : Key::masked_variables,
                        .value = subject->text,
                        .origin = get_origin(*subject),
                        .label = options.json,
                        .details = MaskOptions{options.text, options.list}});
  }

  void read_request_rule(const Json& item, const KeyInfo& key) {
    constexpr std::string_view kExpectedDescription =
        R"(a list of patterns, or of {"path": "...", "unless": [...]})";
    const Json* path = item.find("path");
    const OptionalMembers options =
        path != nullptr ? read_options(item, "reason", "unless", "path") : OptionalMembers();
    Entry& entry = add_entry(key, path != nullptr ? *path : item, Type::string, kExpectedDescription);
    entry.label = options.json;
    entry.details = RuleOptions{options.text, options.list.value_or(Strings())};
  }

  // Returns the `string_member` and `list_member` of `item`. Throws for an unknown member, because
  // dropping it could relax the entry.
  OptionalMembers read_options(const Json& item, std::string_view string_member, std::string_view list_member,
                               std::string_view other_members) const {
    OptionalMembers options;
    Json members = Json::object();
    for (const Json& member : item.items) {
      if (item.find(member.key) != &member)
        fail("{}: {} appears twice", get_origin(member).describe(), member.key);
      if (has_word(other_members, member.key)) continue;
      if (member.key == string_member) {
        expect_type(member, Type::string, string_member, "a string");
        options.text = member.text;
      } else if (member.key == list_member) {
        expect_type(member, Type::array, list_member, "a list of strings");
        options.list.emplace();
        for (const Json& element : member.items) {
          expect_type(element, Type::string, list_member, "a list of strings");
          options.list->push_back(element.text);
        }
      } else {
        fail("{}: cordon cannot enforce {} here; the supported members are {} and {}",
             get_origin(member).describe(), member.key, list_member, string_member);
      }
      members.add_member(member.key, member);
    }
    if (!members.items.empty()) options.json = to_json(members);
    return options;
  }

  const Origin& origin_;
  Strings& warnings_;
  SkippedGrants* skipped_;
  Strings unknown_keys_;
  std::vector<Entry> entries_;
};

}  // namespace

std::string validate_value(Key key, std::string_view value, const Origin& origin) {
  const auto reject = [&](std::string_view cause) {
    fail("{}: \"{}\" in {} {}", origin.describe(), value, get_key_info(key).short_name(), cause);
  };
  const ValueType key_type = get_key_info(key).type;
  if (value.contains('\0')) fail("{}: a value has a NUL character", origin.describe());
  if (key_type == ValueType::port || key_type == ValueType::ports) {
    const auto port = parse_number(value);
    if (!port || *port == 0 || *port > 65535) reject("is not a port from 1 to 65535");
  }
  if (key_type == ValueType::paths || key_type == ValueType::credentials || key == Key::ca_certificate ||
      key == Key::ca_key) {
    if (trim(value).empty()) reject("is empty");
    if (trim(value) != value) reject("starts or ends with a space");
  }
  if ((key == Key::pass_variables || key == Key::credential_variables) && value.contains('=')) {
    reject("is not a variable's name");
  }
  if (key == Key::default_mode && value == "manual") return "default";
  if (key == Key::default_mode && std::find(kModes.begin(), kModes.end(), value) == kModes.end()) {
    reject("is not one of default, acceptEdits, plan, dontAsk, auto and bypassPermissions");
  }
  if (key == Key::disable_bypass_mode && value != "disable") reject("is not \"disable\", its only value");
  if (key == Key::credential_preset && value != "standard" && value != "none")
    reject(R"(is neither "standard" nor "none")");
  if (key == Key::journal_max_size && !parse_size(value))
    reject(R"(is not a size of at least 1M, such as "10G")");
  // A bare number would count seconds.
  if (key == Key::journal_max_age && (!parse_duration(value) || parse_number(trim(value))))
    reject(R"(is not a time with a unit, such as "30d" or "12h")");
  if (key == Key::allowed_domains || key == Key::denied_domains) return to_ascii_lower(trim(value));
  return std::string(value);
}

std::vector<Entry> parse_settings(std::string_view text, const Origin& origin, Strings& warnings,
                                  SkippedGrants* skipped) {
  return DocumentReader(origin, warnings, skipped).read(parse_json(text, origin.file));
}

}  // namespace cordon
