#include "settings/access_lists.h"

#include <algorithm>

#include "base/error.h"
#include "base/format.h"
#include "base/word_list.h"
#include "settings/host_pattern_parser.h"
#include "settings/parse.h"

namespace cordon {
namespace {

using Type = Json::Type;

// Returns HOST or HOST/PATH for each combination.
Strings combine_hosts_and_paths(const Strings& hosts, const Strings& paths) {
  if (paths.empty()) return hosts;
  Strings patterns;
  for (const std::string& host : hosts) {
    for (const std::string& path : paths)
      patterns.push_back(host + (path.starts_with('/') ? "" : "/") + path);
  }
  return patterns;
}

class AccessRuleParser {
 public:
  AccessRuleParser(const Json& item, Key list_key, const Origin& origin, SkippedGrants* skipped)
      : item_(item), list_key_(list_key), origin_(origin), skipped_(skipped) {}

  std::vector<Entry> parse() {
    switch (list_key_) {
      case Key::filesystem_allow:
        parse_path_grant();
        break;
      case Key::network_allow:
        parse_host_grant();
        break;
      case Key::filesystem_ask:
      case Key::filesystem_deny:
        parse_path_restriction();
        break;
      default:
        parse_host_restriction();
    }
    return std::move(entries_);
  }

 private:
  std::string_view get_list_name() const { return get_key_info(list_key_).name.substr(sizeof "sandbox"); }

  [[noreturn]] void reject(const Json& value, std::string_view cause) const {
    fail("{}: {} {}", Origin{origin_.source, origin_.file, value.line}.describe(), get_list_name(), cause);
  }

  // Throws unless `object` has only `known_members`, each at most once.
  void check_members(const Json& object, std::string_view known_members) const {
    if (object.type == Type::string) return;
    if (object.type != Type::object) reject(object, "must hold strings or objects");
    for (const Json& member : object.items) {
      if (member.key.contains(' ') || !has_word(known_members, member.key))
        reject(member, format_text("has \"{}\", which cordon cannot enforce", member.key));
      if (object.find(member.key) != &member) reject(member, format_text("has \"{}\" twice", member.key));
    }
  }

  // Returns the member `name` of `object`, which must be a string or a non-empty list of strings. Returns an
  // empty list if the member is absent.
  Strings get_strings(const Json& object, std::string_view name) const {
    constexpr size_t kMaxItems = 1000;
    const Json* member = object.find(name);
    if (member == nullptr) return {};
    if (member->type == Type::string) return {member->text};
    const auto is_string = [](const Json& item) { return item.type == Type::string; };
    if (member->type != Type::array || member->items.empty() || member->items.size() > kMaxItems ||
        !std::ranges::all_of(member->items, is_string)) {
      reject(*member,
             format_text("needs a string, or a list of 1 to {} strings, for \"{}\"", kMaxItems, name));
    }
    Strings values;
    for (const Json& item : member->items) values.push_back(item.text);
    return values;
  }

  // Returns the item's paths or domains. A plain string item is shorthand for the member `name`.
  Strings get_subjects(std::string_view name) const {
    Strings subjects = item_.type == Type::string ? Strings{item_.text} : get_strings(item_, name);
    if (subjects.empty()) reject(item_, format_text("needs a \"{}\" in each object", name));
    return subjects;
  }

  Strings get_hosts() const {
    Strings hosts = get_subjects("domain");
    for (std::string& host : hosts) {
      host = to_ascii_lower(trim(host));
      if (host.contains('/')) reject(item_, format_text("has the domain \"{}\"; write the host alone", host));
    }
    return hosts;
  }

  // Returns whether the item has an "access" member, which must equal `expected`.
  bool has_access(std::string_view expected) const {
    const Json* access = item_.find("access");
    if (access != nullptr && access->text != expected)
      reject(*access, format_text(R"(takes only "{}" for "access")", expected));
    return access != nullptr;
  }

  std::string get_reason() const {
    const Json* reason = item_.find("reason");
    return reason != nullptr ? reason->text : "";
  }

  Entry& add_entry(Key key, const std::string& value) {
    const Origin origin{origin_.source, origin_.file, item_.line};
    return entries_.emplace_back(Entry{.key = key,
                                       .value = validate_value(key, value, origin),
                                       .origin = origin,
                                       .declared_key = list_key_});
  }

  void parse_path_grant() {
    check_members(item_, "path");
    for (const std::string& path : get_subjects("path")) add_entry(Key::allow_write, path);
  }

  // cordon has no prompt for paths, so `ask` is enforced as a deny, as Claude Code does when it cannot
  // prompt.
  void parse_path_restriction() {
    check_members(item_, list_key_ == Key::filesystem_ask ? "path access reason yesLasts" : "path access");
    const bool is_write_only = has_access("write");
    // A cloned repository must not inject text into a report.
    const std::string reason = is_from_project(origin_.source) ? "" : get_reason();
    for (const std::string& path : get_subjects("path")) {
      for (const Key key : {Key::deny_write, Key::deny_read}) {
        if (key == Key::deny_read && is_write_only) continue;
        Entry& entry = add_entry(key, path);
        if (!reason.empty()) entry.label = format_text("{}: {}", entry.describe(), reason);
      }
    }
  }

  void parse_host_grant() {
    const Strings hosts = get_hosts();
    Strings paths;
    bool is_read_only = false;
    const bool is_valid = read_or_skip(skipped_, [&] {
      check_members(item_, "domain access path");
      paths = get_strings(item_, "path");
      is_read_only = has_access("read");
    });
    if (!is_valid) {
      for (const std::string& host : hosts) {
        Entry& entry = add_entry(Key::allow_read_requests, host);
        entry.label = entry.describe() + ", whose condition is not evaluated";
        entry.allowlist_effect = AllowlistEffect::unevaluated;
      }
    } else if (paths.empty() && !is_read_only) {
      for (const std::string& host : hosts) {
        Entry& entry = add_entry(Key::allowed_domains, host);
        entry.label = entry.describe();
      }
    } else {
      for (const std::string& pattern : combine_hosts_and_paths(hosts, paths))
        add_entry(is_read_only ? Key::allow_read_requests : Key::allow_write_requests, pattern);
    }
  }

  // An exception only relaxes its rule, so an exception with a condition can be skipped.
  Strings parse_exceptions(const Strings& rule_hosts) const {
    const Json* list = item_.find("unless");
    if (list == nullptr) return {};
    if (list->type != Type::array) reject(*list, "needs a list for \"unless\"");
    Strings patterns;
    for (const Json& exception : list->items) {
      read_or_skip(skipped_, [&] {
        check_members(exception, "domain path");
        const Strings hosts = get_strings(exception, "domain");
        const Strings paths =
            exception.type == Type::string ? Strings{exception.text} : get_strings(exception, "path");
        if (hosts.empty() && paths.empty()) reject(exception, "has an empty exception");
        patterns.append_range(combine_hosts_and_paths(hosts.empty() ? rule_hosts : hosts, paths));
      });
    }
    return patterns;
  }

  // yesLasts and yesCovers need no handling: an approval covers one request, or one host until the sandbox
  // exits.
  void parse_host_restriction() {
    check_members(item_, "domain access path unless reason yesLasts yesCovers");
    const bool is_ask = list_key_ == Key::network_ask;
    const Strings hosts = get_hosts();
    const Strings paths = get_strings(item_, "path");
    const Strings exceptions = parse_exceptions(hosts);
    const bool is_write_only = has_access("write");
    const std::string reason = get_reason();
    if (paths.empty() && exceptions.empty() && !is_write_only) {
      for (const std::string& host : hosts) {
        Entry& entry = add_entry(is_ask ? Key::asked_domains : Key::denied_domains, host);
        if (reason.empty()) continue;
        entry.label = format_text("{}: {}", entry.describe(), reason);
        entry.details = RuleOptions{reason};
      }
      return;
    }
    const Key write_key = is_ask ? Key::ask_write_requests : Key::deny_write_requests;
    const Key read_key = is_ask ? Key::ask_read_requests : Key::deny_read_requests;
    Json details = Json::object();
    if (!reason.empty()) details.add_member("reason", Json::string(reason));
    if (!exceptions.empty()) details.add_member("unless", Json::strings(exceptions));
    const std::string label = details.items.empty() ? "" : to_json(details);
    for (const std::string& pattern : combine_hosts_and_paths(hosts, paths)) {
      Entry& entry = add_entry(is_write_only ? write_key : read_key, pattern);
      entry.label = label;
      entry.details = RuleOptions{reason, exceptions};
    }
  }

  const Json& item_;
  Key list_key_;
  const Origin& origin_;
  SkippedGrants* skipped_;
  std::vector<Entry> entries_;
};

}  // namespace

std::vector<Entry> parse_access_rule(const Json& item, Key list_key, const Origin& origin,
                                     SkippedGrants* skipped) {
  return AccessRuleParser(item, list_key, origin, skipped).parse();
}

void deny_hosts_with_unenforceable_rules(Settings& settings) {
  if (settings.get_flag(Key::tls_terminate)) return;
  const Entry* first_denied_entry = nullptr;
  for (Entry& entry : settings.entries) {
    if (!entry.declared_key || !is_request_rule(entry.key)) continue;
    entry.label.clear();
    entry.label = entry.describe() + ", which needs sandbox.network.tlsTerminate";
    entry.key = Key::denied_domains;
    entry.value.resize(std::min(entry.value.find('/'), entry.value.size()));
    if (first_denied_entry == nullptr) first_denied_entry = &entry;
  }
  if (first_denied_entry == nullptr) return;
  settings.warnings.push_back(
      format_text("{}: denying each host that has a rule on single requests, such as {}",
                  first_denied_entry->origin.describe(), first_denied_entry->describe()));
}

}  // namespace cordon
