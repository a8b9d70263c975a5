#include "policy/net/ssh_key_use.h"

#include <algorithm>
#include <cctype>

#include "base/error.h"
#include "base/format.h"
#include "net/host_name.h"

namespace cordon {

namespace {

bool is_fingerprint(std::string_view word) {
  constexpr std::string_view kPrefix = "SHA256:";
  const auto is_base64 = [](unsigned char character) {
    return std::isalnum(character) != 0 || character == '+' || character == '/';
  };
  return word.size() > kPrefix.size() && word.starts_with(kPrefix) &&
         std::ranges::all_of(word.substr(kPrefix.size()), is_base64);
}

}  // namespace

std::optional<KeyUse> KeyUse::parse(std::string_view text) {
  const auto words = split(text, ' ');
  KeyUse use;
  size_t word_index = 1;
  if (words.size() > 1 && words[0] == "login") {
    const auto host = Host::parse(words[word_index++]);
    if (!host) return std::nullopt;
    use.host = host->name;
  } else if (words.empty() || words[0] != "sign") {
    return std::nullopt;
  }
  if (word_index == words.size()) return use;
  if (!is_fingerprint(words[word_index])) return std::nullopt;
  use.fingerprint = words[word_index++];
  if (word_index < words.size()) use.comment = text.substr(words[word_index].data() - text.data());
  return use;
}

std::string KeyUse::to_string() const {
  return std::string(
      trim(format_text("{}{} {} {}", host.empty() ? "sign" : "login ", host, fingerprint, comment)));
}

std::string KeyUse::describe() const {
  return format_text("{}{} with your SSH key {}{}", host.empty() ? "a git signature" : "a login to ", host,
                     fingerprint, comment.empty() ? "" : " (" + escape_unprintable(comment) + ")");
}

bool KeyUse::includes(const KeyUse& other) const {
  return host == other.host && (fingerprint.empty() || fingerprint == other.fingerprint);
}

std::vector<KeyUse> parse_allowed_key_uses(const Config& config) {
  std::vector<KeyUse> uses;
  for (const Setting& setting : config.credentials.list_ssh_key_uses()) {
    auto use = KeyUse::parse(trim(setting.text()));
    if (!use) {
      fail(R"({}: {} is not "sign" or "login HOST", with or without SHA256:FINGERPRINT after it)",
           setting.origin().describe(), setting.describe());
    }
    uses.push_back(std::move(*use));
  }
  return uses;
}

Denial make_key_denial(const KeyUse& use, bool was_prompted) {
  const std::string entry = KeyUse{use.host, use.fingerprint}.to_string();
  AccessDecision decision = make_built_in_denial(
      RuleId::ssh_unlisted_key_use,
      format_text("not in allowSshKeys{}", was_prompted ? ", and denied at the prompt" : ""),
      format_text("add \"{}\" to sandbox.credentials.allowSshKeys", entry));
  decision.suggestion = {Suggestion::Kind::allow_ssh_key, entry};
  return {Access::create, use.describe(), std::move(decision)};
}

}  // namespace cordon
