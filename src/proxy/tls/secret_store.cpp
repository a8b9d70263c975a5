#include "proxy/tls/secret_store.h"

#include <sys/random.h>

#include <algorithm>
#include <boost/regex.hpp>
#include <set>

#include "base/error.h"
#include "base/files.h"
#include "base/format.h"

namespace cordon::tls {
namespace {

constexpr size_t kMinPlaceholderLength = 16;
constexpr size_t kMaxSecretLength = 16 << 10;
constexpr size_t kMaxSecrets = 256;  // Per mask.

// Uses letters and digits, which need no escaping in a URL, header or configuration file. Matching the
// secret's `size` lets a body be scrubbed without changing its length.
std::string generate_placeholder(size_t size) {
  constexpr std::string_view kAlphabet = "abcdefghijklmnopqrstuvwxyz234567";
  std::string text = "cordon";
  while (text.size() < std::max(size, kMinPlaceholderLength)) {
    unsigned char byte = 0;
    check_syscall(getentropy(&byte, 1), "get random bytes");
    text += kAlphabet[byte % kAlphabet.size()];
  }
  return text;
}

boost::regex compile_extract_pattern(const Mask& mask) {
  boost::regex pattern(mask.extract, boost::regex::perl | boost::regex::no_mod_s | boost::regex::no_except);
  if (pattern.status() != 0 || pattern.mark_count() == 0)
    fail("{}: extract must be a regular expression with a group, such as token=(\\S+)", mask.origin);
  return pattern;
}

// Throws `Error` with the reason if the credential cannot be masked.
Strings extract_secrets(const std::string& text, const std::optional<boost::regex>& extract) {
  Strings secrets;
  const auto add_secret = [&](std::string_view found) {
    const std::string secret(trim(found));
    if (secret.empty() || std::ranges::contains(secrets, secret)) return;
    if (secret.size() > kMaxSecretLength || escape_unprintable(secret) != secret)
      fail(
          "its secret is too long or not printable, so it would not fit in a header; select the token with "
          "extract");
    if (secrets.size() == kMaxSecrets) fail("extract matches more than {} values", kMaxSecrets);
    secrets.push_back(secret);
  };
  if (!extract) add_secret(text);
  for (auto match = extract ? boost::sregex_iterator(text.begin(), text.end(), *extract)
                            : boost::sregex_iterator();
       match != boost::sregex_iterator(); ++match) {
    // If the pattern has alternatives, the secret may be in a later capture group.
    const auto group =
        std::find_if(match->begin() + 1, match->end(), [](const auto& submatch) { return submatch.matched; });
    if (group != match->end()) add_secret(group->str());
  }
  if (secrets.empty()) fail("{}", extract ? "extract matches nothing in it" : "it is empty");
  return secrets;
}

}  // namespace

SecretStore::SecretStore(const std::vector<Mask>& masks, InterceptionArtifacts& artifacts) : masks_(masks) {
  std::vector<std::pair<const Mask*, std::string>> texts;
  // If one mask of a subject fails, the output of another mask could expose its secret.
  std::set<std::string> hidden_subjects;
  for (const Mask& mask : masks_) {
    const auto extract = mask.extract.empty() ? std::nullopt : std::optional(compile_extract_pattern(mask));
    try {
      std::optional<std::string> text = mask.is_file ? read_file(mask.subject) : mask.value;
      if (!text) continue;
      if (mask.hosts.empty()) fail("its mask has no injectHosts");
      for (const std::string& secret : extract_secrets(*text, extract))
        items_.push_back({{secret, generate_placeholder(secret.size())}, &mask});
      texts.emplace_back(&mask, std::move(*text));
    } catch (const std::runtime_error& error) {
      artifacts.warnings.push_back(
          format_text("{}: {} is hidden: {}", mask.origin, mask.subject, error.what()));
      hidden_subjects.insert(mask.subject);
    }
  }
  for (auto& [mask, text] : texts) {
    InterceptionArtifacts::StringPairs& list = mask->is_file ? artifacts.files : artifacts.variables;
    if (!hidden_subjects.contains(mask->subject) &&
        !std::ranges::contains(list, mask->subject, &InterceptionArtifacts::StringPairs::value_type::first))
      list.emplace_back(mask->subject, mask_secrets(text, *mask));
  }
}

// Replaces every known secret anywhere in `text`. The longest match wins, because one secret may contain
// another; ties go to a secret of `mask`, then to the earliest. Placeholders are not rescanned, or a short
// secret could corrupt them.
std::string SecretStore::mask_secrets(std::string_view text, const Mask& mask) const {
  std::vector<StoredSecret> sorted_items = items_;
  std::ranges::stable_sort(sorted_items, std::greater(), [&](const StoredSecret& item) {
    return std::pair(item.secret.real.size(), item.mask == &mask);
  });
  std::string result;
  for (std::string_view rest = text; !rest.empty();) {
    const auto found = std::ranges::find_if(
        sorted_items, [&](const StoredSecret& item) { return rest.starts_with(item.secret.real); });
    result += found != sorted_items.end() ? std::string_view(found->secret.placeholder) : rest.substr(0, 1);
    rest.remove_prefix(found != sorted_items.end() ? found->secret.real.size() : 1);
  }
  return result;
}

proxy::Secrets SecretStore::get_secrets(const Target& target) const {
  proxy::Secrets secrets;
  for (const StoredSecret& item : items_) {
    if (std::ranges::any_of(item.mask->hosts, [&](const HostPattern& host) { return host.matches(target); }))
      secrets.push_back(item.secret);
  }
  return secrets;
}

}  // namespace cordon::tls
