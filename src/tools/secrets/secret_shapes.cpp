#include "tools/secrets/secret_shapes.h"

#include <algorithm>
#include <array>
#include <span>

#include "base/text.h"
#include "base/word_list.h"
#include "net/host_name.h"
#include "tools/secrets/characters.h"

namespace cordon {
namespace {

constexpr size_t kMaxNameLength = 128;
constexpr size_t kMinOpaqueLength = 16;
constexpr size_t kMinKnownTokenLength = 20;

// A word of a name matches if it ends with one of these, as PGPASSWORD and SSHPASS do.
constexpr auto kSecretSuffixes = std::to_array<std::string_view>(
    {"token", "secret", "password", "passwd", "passphrase", "apikey", "accesskey", "secretkey", "privatekey",
     "privkey", "authkey", "licensekey", "masterkey", "sshpass", "storepass", "keypass", "dbpass"});
// These name a secret as the last word, and otherwise only if the value is opaque.
constexpr auto kFinalSecretWords =
    std::to_array<std::string_view>({"pass", "pwd", "pw", "psw", "pat", "psk", "credential", "credentials",
                                     "creds", "authorization", "bearer", "mnemonic", "passcode", "secrets"});
// These name a secret only if the value is opaque.
constexpr auto kAmbiguousWords = std::to_array<std::string_view>(
    {"key", "keys", "tokens", "auth", "oauth", "session", "cookie", "jwt", "salt", "pepper", "webhook",
     "hmac", "sas", "signature", "skey", "api", "access"});
// Before "key", these make it a secret whatever the value.
constexpr std::string_view kSecretKeyKinds =
    "api access secret private priv master license licence encryption signing auth account app application "
    "admin client consumer deploy role service shared subscription write";
// Before an ambiguous word, these make it harmless.
constexpr std::string_view kHarmlessKinds =
    "public pub publishable anon site cache partition sort idempotency routing object gpg host config "
    "desktop "
    "xdg term shell instance";
// After a secret word, these name a property of the secret.
constexpr std::string_view kPropertyWords =
    "file files filename path dir directory folder location url uri endpoint host hostname server port "
    "domain "
    "address addr socket sock pid id ids name names user username email alias arn ref label prefix header "
    "field param type kind mode method provider providers backend driver store storage manager engine helper "
    "command cmd process program format encoding algorithm alg hasher scheme strategy policy scope scopes "
    "issuer audience region version length len size bits count limit budget min max ttl timeout lifetime "
    "expiry expiration expire expires age duration interval rounds enabled enable disabled disable required "
    "fingerprint prompt color foreground background symbol icon pattern regex bindings class desktop";
// A name with one of these suffixes holds a secret although its shape says otherwise.
constexpr auto kIrregularSuffixes = std::to_array<std::string_view>(
    {"ACCESS_KEY_ID", "DOCKER_AUTH_CONFIG", "GOOGLE_CREDENTIALS", "REDISCLI_AUTH", "VAULT_SECRET_ID"});

struct TokenPrefix {
  std::string_view prefix;
  size_t min_length;
  bool needs_upper_case = false;  // Identifiers start with `prefix` too.
};

// clang-format off
constexpr auto kTokenPrefixes = std::to_array<TokenPrefix>({
    {"ghp_", 24}, {"gho_", 24}, {"ghu_", 24}, {"ghs_", 24}, {"ghr_", 24}, {"github_pat_", 31},
    {"glpat-", 26}, {"gldt-", 25}, {"glrt-", 25}, {"glcbt-", 25}, {"glptt-", 25},
    {"npm_", 40, true}, {"pypi-Ag", 40}, {"rubygems_", 57}, {"dckr_pat_", 30}, {"AKCp", 60}, {"cmVmdGtu", 60},
    {"sk-ant-", 30}, {"sk-proj-", 30}, {"sk-or-", 30}, {"sk-", 32, true}, {"hf_", 36, true}, {"gsk_", 50},
    {"xai-", 60}, {"sk_live_", 24}, {"sk_test_", 24}, {"rk_live_", 24}, {"whsec_", 30},
    {"xoxb-", 24}, {"xoxp-", 24}, {"xoxa-", 24}, {"xoxe", 40}, {"xapp-", 40}, {"SG.", 66}, {"ATATT3", 40},
    {"AIzaSy", 39}, {"ya29.", 40}, {"GOCSPX-", 30}, {"dop_v1_", 60}, {"hvs.", 28, true}, {"shpat_", 38},
    {"sntrys_", 40}, {"lin_api_", 40}, {"tskey-", 30}, {"AGE-SECRET-KEY-", 60},
});
// clang-format on

// The words of a name in lower case, split at punctuation, digits and the humps of camel case.
class NameWords {
 public:
  explicit NameWords(std::string_view name) {
    name.remove_prefix(name.size() - std::min(name.size(), kMaxNameLength));
    for (size_t end = 0; end < name.size();) {
      const size_t start = end;
      for (; end < name.size() && is_letter(name[end]); ++end) {
        const bool precedes_lower_case = end + 1 < name.size() && is_lower_case(name[end + 1]);
        if (end > start && is_upper_case(name[end]) && (is_lower_case(name[end - 1]) || precedes_lower_case))
          break;
        letters_[end] = static_cast<char>(name[end] | ('a' - 'A'));
      }
      if (end == start) {
        ++end;
      } else {
        ranges_[count_++] = {static_cast<uint8_t>(start), static_cast<uint8_t>(end - start)};
      }
    }
  }

  size_t size() const { return count_; }
  std::string_view operator[](size_t index) const {
    return {&letters_[ranges_[index][0]], ranges_[index][1]};
  }

 private:
  std::array<char, kMaxNameLength> letters_{};
  std::array<std::array<uint8_t, 2>, kMaxNameLength> ranges_{};  // Start and length.
  size_t count_ = 0;
};

bool has_any_suffix(std::string_view text, std::span<const std::string_view> suffixes) {
  return std::ranges::any_of(suffixes, [&](std::string_view suffix) { return text.ends_with(suffix); });
}

constexpr size_t kEndingCount = size_t{1} << 10;

// Returns a number for the last two letters of `word`.
constexpr size_t get_word_ending(std::string_view word) {
  return (word.size() < 2 ? 0 : (word[word.size() - 2] & 0x1f) << 5) | (word.back() & 0x1f);
}

// Rejects most words without a comparison to each of the lists.
constexpr auto kSecretWordEndings = [] {
  std::array<bool, kEndingCount> table{};
  for (const auto words : std::to_array<std::span<const std::string_view>>(
           {kSecretSuffixes, kFinalSecretWords, kAmbiguousWords})) {
    for (const std::string_view word : words) table[get_word_ending(word)] = true;
  }
  return table;
}();

// Ordered by how much the name says.
enum class NameShape { harmless, secret_if_opaque, qualified_secret, secret };

NameShape get_word_shape(const NameWords& words, size_t index) {
  const std::string_view word = words[index];
  if (!kSecretWordEndings[get_word_ending(word)]) return NameShape::harmless;
  const std::string_view previous = index > 0 ? words[index - 1] : "";
  const bool is_last = index + 1 == words.size();
  if (has_any_suffix(word, kSecretSuffixes) || (word == "key" && has_word(kSecretKeyKinds, previous))) {
    if (has_word("public publishable per", previous)) return NameShape::harmless;
    return is_last ? NameShape::secret : NameShape::qualified_secret;
  }
  if (std::ranges::contains(kFinalSecretWords, word))
    return is_last ? NameShape::secret : NameShape::secret_if_opaque;
  const bool is_ambiguous = std::ranges::contains(kAmbiguousWords, word);
  return is_ambiguous && !has_word(kHarmlessKinds, previous) ? NameShape::secret_if_opaque
                                                             : NameShape::harmless;
}

// The last secret word decides, unless a property word follows it.
NameShape get_name_shape(std::string_view name) {
  if (name == "PWD" || name == "pwd") return NameShape::harmless;
  // The password of Java's trust store protects only public certificates.
  if (name.ends_with("trustStorePassword")) return NameShape::harmless;
  const NameWords words(name);
  NameShape shape = NameShape::harmless;
  for (size_t index = 0; index < words.size(); ++index) {
    const std::string_view word = words[index];
    // The URL of a webhook is its secret.
    if (word == "url" && index > 0 && words[index - 1] == "webhook") continue;
    if (shape != NameShape::harmless && has_word(kPropertyWords, word)) shape = NameShape::harmless;
    shape = std::max(shape, get_word_shape(words, index));
  }
  return shape;
}

bool is_flag_value(std::string_view value) {
  constexpr std::string_view kFlags = "0 1 true false yes no on off none null nil auto always never";
  return value.size() <= 6 && has_word(kFlags, to_ascii_lower(value));
}

// A base64 secret can start with a slash too.
bool is_path_value(std::string_view value) {
  for (const std::string_view prefix : {"~/", "./", "../", "/Users/", "/Library/", "/Volumes/"}) {
    if (value.starts_with(prefix)) return true;
  }
  const size_t directory_end = value.find('/', 1);
  if (!value.starts_with('/') || directory_end == std::string_view::npos) return false;
  const bool could_be_base64 =
      std::ranges::any_of(value, is_upper_case) && value.find_first_of("._-") == std::string_view::npos;
  return !could_be_base64 && std::ranges::all_of(value.substr(1, directory_end - 1), is_lower_case);
}

bool is_quantity_value(std::string_view value) {
  constexpr size_t kMaxQuantityLength = 10;
  return value.size() <= kMaxQuantityLength &&
         std::ranges::all_of(value, [](char character) { return is_digit(character) || character == '.'; });
}

bool is_known_token(std::string_view word) {
  if (word.starts_with("eyJ")) return word.contains(".eyJ");  // A JSON Web Token.
  if (word.size() == kMinKnownTokenLength && (word.starts_with("AKIA") || word.starts_with("ASIA")))
    return std::ranges::all_of(
        word, [](char character) { return is_upper_case(character) || is_digit(character); });
  return std::ranges::any_of(kTokenPrefixes, [&](const TokenPrefix& kind) {
    return word[0] == kind.prefix[0] && word.size() >= kind.min_length && word.starts_with(kind.prefix) &&
           (!kind.needs_upper_case || std::ranges::any_of(word, is_upper_case));
  });
}

void find_private_keys(std::string_view text, std::vector<std::string_view>& bodies) {
  constexpr std::string_view kDashes = "-----";
  while (skip_past(text, "-----BEGIN ")) {
    const std::string_view label = take_until(text, kDashes);
    if (!label.contains("PRIVATE KEY") || label.contains('\n') || !skip_past(text, kDashes)) continue;
    std::string_view rest = text;
    std::string_view body = take_until(rest, "-----END ");
    if (rest.empty()) return;
    text = rest;
    // Keep the line breaks around the body, also where they are escaped.
    while (body.starts_with("\\n") || (!body.empty() && !is_identifier_character(body.front())))
      body.remove_prefix(body.starts_with("\\n") ? 2 : 1);
    while (body.ends_with("\\n") || (!body.empty() && has_character(" \t\r\n\\", body.back())))
      body.remove_suffix(body.ends_with("\\n") ? 2 : 1);
    if (body.size() >= kMinOpaqueLength) bodies.push_back(body);
  }
}

}  // namespace

bool is_opaque_value(std::string_view value) {
  if (value.size() < kMinOpaqueLength || value.contains(' ') || is_path_value(value)) return false;
  // A name such as "release-2024-linux-x64" has no long run of letters and digits that mixes the two.
  constexpr size_t kMinRunLength = 8;
  while (!value.empty()) {
    const std::string_view run = take_while(value, is_alphanumeric);
    const auto upper_count = static_cast<size_t>(std::ranges::count_if(run, is_upper_case));
    const bool has_digit = std::ranges::any_of(run, is_digit);
    const bool has_random_case = upper_count * 4 > run.size() && upper_count < run.size();
    if (run.size() >= kMinRunLength &&
        ((has_digit && std::ranges::any_of(run, is_letter)) || has_random_case))
      return true;
    if (!value.empty()) value.remove_prefix(1);
  }
  return false;
}

bool is_secret_name(std::string_view name) {
  return get_name_shape(name) >= NameShape::qualified_secret || has_any_suffix(name, kIrregularSuffixes);
}

bool is_secret_assignment(std::string_view name, std::string_view value) {
  if (value.empty()) return false;
  if (has_any_suffix(name, kIrregularSuffixes)) return true;
  const NameShape shape = get_name_shape(name);
  if (shape == NameShape::harmless || is_flag_value(value) || is_path_value(value)) return false;
  if (shape != NameShape::secret_if_opaque) return shape == NameShape::secret || !is_quantity_value(value);
  const std::optional<UrlParts> url = find_url(value);
  return url ? !url->is_local() && is_opaque_value(url->rest.substr(url->rest.rfind('/') + 1))
             : is_opaque_value(value);
}

std::vector<std::string_view> find_known_tokens(std::string_view text) {
  std::vector<std::string_view> tokens;
  find_private_keys(text, tokens);
  while (text.size() >= kMinKnownTokenLength) {
    // No token starts before the last delimiter of a window of the minimum length.
    size_t start = kMinKnownTokenLength;
    while (start > 0 && is_key_character(text[start - 1])) --start;
    text.remove_prefix(start);
    if (start > 0) continue;
    std::string_view word = take_while(text, is_key_character);
    while (word.ends_with('.')) word.remove_suffix(1);
    while (word.starts_with('-')) word.remove_prefix(1);  // As in ${NAME:-DEFAULT}.
    if (word.size() >= kMinKnownTokenLength && is_known_token(word)) tokens.push_back(word);
  }
  return tokens;
}

bool UrlParts::is_local() const {
  const std::optional<HostAndPort> parts = split_port(authority);
  const std::optional<Host> host = parts ? Host::parse(parts->host) : std::nullopt;
  return authority.empty() || (host && host->is_local());
}

std::optional<UrlParts> find_url(std::string_view text) {
  constexpr std::string_view kSeparator = "://";
  const size_t separator = text.find(kSeparator);
  if (separator == std::string_view::npos) return std::nullopt;
  const auto remove_scheme = [](std::string_view prefix) {
    while (!prefix.empty() && is_alphanumeric(prefix.back())) prefix.remove_suffix(1);
    return prefix;
  };
  UrlParts url;
  url.scheme = text.substr(0, separator).substr(remove_scheme(text.substr(0, separator)).size());
  text.remove_prefix(separator + kSeparator.size());
  if (const size_t next = text.find(kSeparator); next != std::string_view::npos)
    text = remove_scheme(text.substr(0, next));
  text = take_while(text, [](char character) { return !has_character(" \t\r\n\"'`<>", character); });

  size_t at_sign = text.substr(0, text.find('/')).rfind('@');
  // A password may hold an unescaped slash. It then follows a colon that starts no port.
  if (const std::string_view start = text.substr(0, text.find('/'));
      at_sign == std::string_view::npos && start.contains(':') && !split_port(start))
    at_sign = text.find('@');
  if (at_sign != std::string_view::npos) {
    url.login = text.substr(0, at_sign);
    text.remove_prefix(at_sign + 1);
  }
  url.authority = take_while(text, [](char character) { return !has_character("/?#,;|)\\", character); });
  url.rest = text;
  return url;
}

}  // namespace cordon
