#include "unit/seatbelt_model.h"

#include <algorithm>

#include "base/error.h"
#include "base/format.h"
#include "base/paths.h"
#include "base/text.h"
#include "base/word_list.h"

namespace cordon::seatbelt {
namespace {

constexpr std::string_view kExactNameFilters = "literal global-name sysctl-name ipc-posix-name";
constexpr std::string_view kPrefixFilters = "sysctl-name-prefix ipc-posix-name-prefix";
constexpr std::string_view kOtherFilters =
    "subpath vnode-type remote local target extension ioctl-command fcntl-command socket-domain";

void skip_whitespace_and_comments(std::string_view& text) {
  while (!text.empty() && std::string_view(" \n;").contains(text[0]))
    text.remove_prefix(text[0] == ';' ? text.find('\n') : 1);
}

}  // namespace

Model::Expression Model::parse_expression(std::string_view& text) {
  Expression expression;
  if (text.at(0) == '(') {
    text.remove_prefix(1);
    for (skip_whitespace_and_comments(text); text.at(0) != ')'; skip_whitespace_and_comments(text))
      expression.items.push_back(parse_expression(text));
    text.remove_prefix(1);
  } else if (text[0] == '"') {
    expression.is_string = true;
    size_t index = 1;
    for (; text.at(index) != '"'; expression.atom += text[index++]) {
      if (text[index] == '\\' && text.at(++index) != '\\' && text[index] != '"')
        fail("unknown escape sequence in an SBPL string");
    }
    text.remove_prefix(index + 1);
  } else {
    expression.atom = text.substr(0, text.find_first_of(" \n()\";"));
    if (expression.atom.empty()) fail("unmatched parenthesis in the profile");
    text.remove_prefix(expression.atom.size());
  }
  return expression;
}

void Model::validate_filter(Expression& filter) {
  if (filter.items.empty()) {
    if (filter.is_string || !definitions_.contains(filter.atom)) fail("{} is not defined", filter.atom);
    return;
  }
  const std::string& kind = filter.items[0].atom;
  if (filter.items.size() < 2) fail("{} has no operand", kind);
  if (kind == "require-any" || kind == "require-all" || kind == "require-not") {
    for (size_t index = 1; index < filter.items.size(); ++index) validate_filter(filter.items[index]);
  } else if (kind == "regex") {
    regex_t compiled;
    if (regcomp(&compiled, filter.items[1].atom.c_str(), REG_EXTENDED | REG_NOSUB) != 0)
      fail("{} is not a valid regular expression", filter.items[1].atom);
    filter.compiled.reset(new regex_t(compiled), [](regex_t* regex) {
      regfree(regex);
      delete regex;
    });
  } else if (!has_word(kExactNameFilters, kind) && !has_word(kPrefixFilters, kind) &&
             !has_word(kOtherFilters, kind)) {
    fail("{} is not a known filter", kind);
  }
}

Model::Model(std::string_view profile) {
  for (const char* operation : {"file-link", "file-clone", "process-info*", "system-fcntl"})
    rules_[operation].push_back({true});
  for (skip_whitespace_and_comments(profile); !profile.empty(); skip_whitespace_and_comments(profile)) {
    std::vector<Expression> items = parse_expression(profile).items;
    const std::string verb = items.at(0).atom;
    if (verb == "version") continue;
    if (verb == "define") {
      validate_filter(items.at(2));
      definitions_.emplace(items[1].atom, items[2]);
      continue;
    }
    if (verb != "allow" && verb != "deny") fail("{} is not a rule action; expected allow or deny", verb);
    Rule rule{verb == "allow"};
    Strings operations;
    for (size_t index = 1; index < items.size(); ++index) {
      if (items[index].items.empty() && !definitions_.contains(items[index].atom)) {
        operations.push_back(items[index].atom);
      } else if (items[index].items.empty() || items[index].items[0].atom != "with") {
        validate_filter(rule.filters.emplace_back(items[index]));
      }
    }
    for (const std::string& operation : operations) rules_[operation].push_back(rule);
  }
}

bool Model::matches(const Expression& filter, const Request& request) const {
  if (filter.items.empty()) return matches(definitions_.at(filter.atom), request);
  const std::string& kind = filter.items[0].atom;
  const std::string& subject = request.subject;
  const auto any_operand = [&](const auto& predicate) {
    return std::any_of(filter.items.begin() + 1, filter.items.end(), predicate);
  };
  if (kind == "require-any")
    return any_operand([&](const Expression& child) { return matches(child, request); });
  if (kind == "require-all")
    return !any_operand([&](const Expression& child) { return !matches(child, request); });
  if (kind == "require-not") return !matches(filter.items[1], request);
  const std::string& operand = filter.items[1].atom;
  if (kind == "regex") return regexec(filter.compiled.get(), subject.c_str(), 0, nullptr, 0) == 0;
  if (kind == "subpath") return is_within(subject, operand);
  if (kind == "vnode-type" || kind == "ioctl-command" || kind == "extension") return request.type == operand;
  if (has_word(kPrefixFilters, kind)) return subject.starts_with(operand);
  if (kind != "remote" && kind != "local")
    return any_operand([&](const Expression& child) { return child.atom == subject; });
  if (operand == "ip") return subject.starts_with(kind);
  const std::string address = format_text("{} {} {}", kind, operand, filter.items.at(2).atom);
  return address.ends_with('*') ? subject.starts_with(address.substr(0, address.size() - 1))
                                : subject == address;
}

bool Model::allows(const Request& request) const {
  Strings families{request.operation};
  for (std::string name = request.operation; name.contains('-');) {
    name.resize(name.rfind('-'));
    families.push_back(name + "*");
  }
  families.emplace_back("default");
  for (const std::string& family : families) {
    const auto found = rules_.find(family);
    if (found == rules_.end()) continue;
    const auto last_match = std::find_if(found->second.rbegin(), found->second.rend(), [&](const Rule& rule) {
      return rule.filters.empty() || std::ranges::any_of(rule.filters, [&](const Expression& filter) {
               return matches(filter, request);
             });
    });
    if (last_match != found->second.rend()) return last_match->allows;
  }
  return true;
}

}  // namespace cordon::seatbelt
