#include "session/server/policy_matcher.h"

#include <algorithm>
#include <array>

#include "protocol/settings_encoding.h"

namespace cordon {
namespace {

// The client evaluates `kClientSideKeys` for each command. Agents add Bash rules frequently, which must not
// restart the session.
bool affects_sandbox(Key key) {
  using enum Key;
  constexpr std::array kClientSideKeys{
      enabled,           fail_if_unavailable, auto_allow_bash,    allow_unsandboxed_commands,
      excluded_commands, ignore_violations,   allow_rules,        ask_rules,
      deny_rules,        disable_bypass_mode, managed_rules_only, managed_exclusions_only};
  return !std::ranges::contains(kClientSideKeys, key);
}

bool is_saved_by_prompts(Key key) {
  return key == Key::allowed_domains || key == Key::allow_ssh_keys;
}

std::string normalize_for_comparison(Settings settings, const std::set<std::string>& excluded_values) {
  std::erase_if(settings.entries, [&](const Entry& entry) {
    return !affects_sandbox(entry.key) || (entry.key == Key::default_mode && entry.value != "dontAsk") ||
           (is_saved_by_prompts(entry.key) && excluded_values.contains(entry.value));
  });
  for (Entry& entry : settings.entries) entry.origin.line = 0;
  return encode_settings(settings);
}

}  // namespace

PolicyMatcher::PolicyMatcher(const std::string& encoded_settings) : encoded_settings_(encoded_settings) {}

bool PolicyMatcher::adopt_if_equivalent(const std::string& encoded_settings) {
  if (encoded_settings == encoded_settings_) return true;
  const Settings client_settings = decode_settings(encoded_settings);
  if (normalize_for_comparison(client_settings, saved_approvals_) !=
      normalize_for_comparison(decode_settings(encoded_settings_), {}))
    return false;
  // From now on, removing such an entry from the settings also counts as a change.
  for (const Entry& entry : client_settings.entries) {
    if (is_saved_by_prompts(entry.key)) saved_approvals_.erase(entry.value);
  }
  encoded_settings_ = encoded_settings;
  return true;
}

}  // namespace cordon
