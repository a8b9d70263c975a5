#include "permissions/bash_rules.h"

#include <algorithm>
#include <cstring>
#include <functional>
#include <span>

#include "base/word_list.h"
#include "permissions/dynamic_code.h"
#include "settings/expand.h"
#include "shell/script_builder.h"

namespace cordon {
namespace {

bool matches_glob(std::string_view pattern, std::string_view text) {
  const size_t first = pattern.find('*');
  if (first == std::string_view::npos) return pattern == text;
  const size_t last = pattern.rfind('*');
  const std::string_view tail = pattern.substr(last + 1);
  if (!text.starts_with(pattern.substr(0, first)) || !text.substr(first).ends_with(tail)) return false;
  text = text.substr(first, text.size() - first - tail.size());
  for (const std::string_view segment : split(pattern.substr(first, last - first), '*')) {
    // memmem runs in linear time, whereas string_view::find may be quadratic.
    const void* found = memmem(text.data(), text.size(), segment.data(), segment.size());
    if (found == nullptr) return false;
    text.remove_prefix(static_cast<const char*>(found) - text.data() + segment.size());
  }
  return true;
}

template <typename Formatter>
std::string join_command_words(const std::vector<Word>& words, Formatter format_word, std::string text = "") {
  for (const Word& word : words) {
    if (word.source.empty()) continue;
    if (!text.empty()) text += ' ';
    text += format_word(word);
  }
  return text;
}

const std::string& get_source_text(const Word& word) {
  return word.source;
}

const std::string& get_unquoted_text(const Word& word) {
  return word.text;
}

// Keeps the quotes of a word with special characters: "ls /../tool" is one word, and must not match as ls
// with an argument.
const std::string& unquote_if_plain(const Word& word) {
  const bool is_plain = word.is_literal() && !word.text.empty() &&
                        word.text.find_first_of(" \t\n'\"\\$`~?[{") == std::string::npos;
  return is_plain ? word.text : word.source;
}

// Removes git's global options, so that `git -C app push` matches `git push`.
std::string strip_git_options(const std::vector<Word>& words) {
  size_t subcommand_index = 1;
  while (subcommand_index < words.size() && words[subcommand_index].text.starts_with('-')) {
    subcommand_index +=
        has_word("-C -c --git-dir --work-tree --namespace --config-env", words[subcommand_index].text) ? 2
                                                                                                       : 1;
  }
  const auto rest = std::span(words).subspan(std::min(subcommand_index, words.size()));
  return join_command_words({rest.begin(), rest.end()}, get_unquoted_text, "git");
}

Strings list_command_forms(const SimpleCommand& command) {
  Strings forms{join_command_words(command.words, get_unquoted_text),
                join_command_words(command.words, get_source_text)};
  if (!command.assignments.empty()) {
    forms.push_back(join_command_words(command.words, get_unquoted_text,
                                       join_command_words(command.assignments, get_unquoted_text)));
  }
  if (!command.words.empty()) {
    forms.push_back(forms[0].substr(command.words[0].text.size() - command.program_name().size()));
  }
  if (command.program_name() == "git" && command.words.size() > 2)
    forms.push_back(strip_git_options(command.words));
  std::sort(forms.begin(), forms.end());
  forms.erase(std::unique(forms.begin(), forms.end()), forms.end());
  return forms;
}

// Returns whether `command` matches the literal words of `pattern` up to a word whose value depends on shell
// expansion.
bool can_expand_to_match(std::string_view pattern, const SimpleCommand& command) {
  if (command.words.size() < 2 || !pattern.starts_with(command.program_name())) return false;
  if (pattern.ends_with(":*")) pattern.remove_suffix(2);
  const auto names = split(pattern, ' ');
  if (names.empty() || names[0] != command.program_name()) return false;
  for (size_t i = 1; i < std::min(names.size(), command.words.size()); ++i) {
    const Word& word = command.words[i];
    if (!word.is_literal()) {
      const std::string start = word.text.substr(0, word.text.find_first_of("$`*?[{"));
      return get_identifier_length(names[i]) > 0 && names[i].starts_with(start);
    }
    if (word.text != names[i]) return false;
  }
  return false;
}

}  // namespace

bool matches_pattern(std::string_view pattern, std::string_view text) {
  if (!pattern.empty() && pattern[0] != '*' && !text.starts_with(pattern[0])) return false;
  if (!pattern.ends_with(" *") && !pattern.ends_with(":*")) return matches_glob(pattern, text);
  const std::string_view command = trim(pattern.substr(0, pattern.size() - 2));
  if (!has_character(command, '*')) {
    return text.starts_with(command) && (text.size() == command.size() || text[command.size()] == ' ');
  }
  return matches_glob(command, text) || matches_glob(std::string(command) + " *", text);
}

BashRules::BashRules(const Config& config, BashRuleList list) {
  for (const BashRule& rule : config.permissions.list_bash_rules(list)) {
    if (rule.pattern != "*") {
      rules_.push_back(rule);
    } else if (!match_all_rule_) {
      match_all_rule_ = rule.source;
    }
  }
}

const Setting* BashRules::find_deny_match(std::string_view line, const Script& script) const {
  if (rules_.empty()) return nullptr;
  Strings forms;
  for (const SimpleCommand& command : script.commands) {
    for (std::string& form : list_command_forms(command)) forms.push_back(std::move(form));
  }
  for (const BashRule& rule : rules_) {
    const auto matches = [&](std::string_view text) { return matches_pattern(rule.pattern, text); };
    if (std::any_of(forms.begin(), forms.end(), matches)) return &rule.source;
    // Only a pattern that contains shell operators, such as `curl * | sh`, is matched against the whole line.
    const bool spans_commands = rule.pattern.find_first_of("|;&<>(`") != std::string_view::npos;
    if (spans_commands && matches(trim(line))) return &rule.source;
  }
  return nullptr;
}

const Setting* BashRules::find_possible_match(const Script& script) const {
  for (const SimpleCommand& command : script.commands) {
    if (std::all_of(command.words.begin(), command.words.end(), std::mem_fn(&Word::is_literal))) continue;
    for (const BashRule& rule : rules_) {
      if (can_expand_to_match(rule.pattern, command)) return &rule.source;
    }
  }
  return nullptr;
}

const Setting* BashRules::find_unchecked_rule(std::string_view line, const Script& script,
                                              bool is_confined) const {
  if (script.unsupported_reason.empty() || rules_.empty()) return nullptr;
  if (!is_confined) return &rules_[0].source;
  const DynamicCode code(line, script);
  const auto found =
      std::ranges::find_if(rules_, [&](const BashRule& rule) { return code.could_match(rule.pattern); });
  return found == rules_.end() ? nullptr : &found->source;
}

const Setting* BashRules::find_argument_match(const ToolArguments& arguments) const {
  for (const BashRule& rule : rules_) {
    const size_t colon = rule.pattern.find(':');
    if (colon == std::string_view::npos) continue;
    for (const auto& [name, value] : arguments) {
      if (trim(rule.pattern.substr(0, colon)) == name &&
          matches_glob(trim(rule.pattern.substr(colon + 1)), value))
        return &rule.source;
    }
  }
  return nullptr;
}

const Setting* BashRules::find_allow_match(const SimpleCommand& command) const {
  if (match_all_rule_) return &*match_all_rule_;
  const std::string source_form = join_command_words(
      command.words, get_source_text, join_command_words(command.assignments, get_source_text));
  const std::string unquoted_form = join_command_words(
      command.words, unquote_if_plain, join_command_words(command.assignments, unquote_if_plain));
  for (const BashRule& rule : rules_) {
    // `ls*` must not match `ls=1 tool`.
    if (!command.assignments.empty() && get_assigned_name(rule.pattern).empty()) continue;
    if (matches_pattern(rule.pattern, unquoted_form) ||
        (source_form != unquoted_form && matches_pattern(rule.pattern, source_form))) {
      return &rule.source;
    }
  }
  return nullptr;
}

const Setting* BashRules::find_exact_match(std::string_view line) const {
  line = trim(line);
  const auto found =
      std::find_if(rules_.begin(), rules_.end(), [&](const BashRule& rule) { return rule.pattern == line; });
  return found == rules_.end() || has_character(line, '*') ? nullptr : &found->source;
}

}  // namespace cordon
