#include "tools/secrets/config_document.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/paths.h"
#include "base/text.h"
#include "base/word_list.h"
#include "tools/secrets/characters.h"
#include "tools/secrets/placeholders.h"

namespace cordon {
namespace {

constexpr size_t kNoField = ConfigField::kNoParent;
constexpr size_t kMinLoginTokenLength = 20;
constexpr size_t kMinEmbeddedSecretLength = 4;
constexpr size_t kMinLocalVariableSecretLength = 8;

// Every value in these sections is a secret, under the name of its host or repository.
constexpr auto kSecretSections = std::to_array<std::string_view>(
    {"apikeys", "bearer", "github-oauth", "gitlab-oauth", "gitlab-token", "pypi-token"});

// Returns the part of `path` that is the same wherever the home or XDG directory is.
std::string_view get_location_independent_name(std::string_view path) {
  const std::string_view name = get_basename(path);
  const size_t length = name.size() + 1 + get_basename(get_parent_directory(path)).size();
  return name.starts_with('.') || length > path.size() ? name : path.substr(path.size() - length);
}

bool contains_view(std::string_view outer, std::string_view inner) {
  return std::less_equal()(outer.data(), inner.data()) && std::less_equal()(inner.end(), outer.end());
}

class SecretFinder {
 public:
  SecretFinder(ConfigDocument& document, ConfigFormat format, bool is_variable)
      : document_(document), fields_(document.fields), format_(format), is_variable_(is_variable) {}

  // `file_name` seeds the placeholders that no shell variable does.
  void find_all_secrets(std::string_view file_name) {
    for (size_t index = 0; index < fields_.size(); ++index) check_field(index);
    for (std::string_view rest = document_.text; const std::optional<UrlParts> url = find_url(rest);) {
      check_url(*url);
      rest = {url->rest.end(), rest.end()};
    }
    for (const std::string_view token : find_known_tokens(document_.text)) add_literal({token});
    remove_overlaps();
    assign_fields_and_seeds(file_name);
  }

 private:
  // In <name>Private-Token</name><value>...</value>, the name is the key.
  std::string_view get_effective_key(size_t index) const {
    const ConfigField& field = fields_[index];
    if (field.key == "value" && index > 0 && fields_[index - 1].key == "name")
      return fields_[index - 1].value;
    return field.key.substr(field.key.rfind(':') + 1);
  }

  bool is_in_secret_section(const ConfigField& field) const {
    return field.parent != kNoField && field.key != "username" &&
           std::ranges::contains(kSecretSections, fields_[field.parent].key);
  }

  // A script's local variables and options are often called "token" or "pass" for other reasons.
  bool is_plausible_secret(const ConfigField& field) const {
    if (field.is_option_argument) return is_opaque_value(field.value);
    // A completion function describes an option as --password=[TEXT] or --password=:TEXT.
    if (field.is_embedded)
      return field.value.size() >= kMinEmbeddedSecretLength && !has_character("[:", field.value[0]);
    if (format_ != ConfigFormat::shell || is_variable_ || field.parent != kNoField) return true;
    return std::ranges::any_of(field.key, is_upper_case) ||
           (field.value.size() >= kMinLocalVariableSecretLength &&
            field.value.find_first_of(" *(") == std::string_view::npos);
  }

  void check_field(size_t index) {
    const ConfigField& field = fields_[index];
    if (field.value.empty() || field.key == "COMPOSER_AUTH") return;
    const std::string_view key = get_effective_key(index);
    ConfigSecret secret{field.value, field.encoding, index};
    if (field.is_reference) {
      if (is_secret_name(key)) document_.references.push_back(secret);
      return;
    }
    const bool is_npm_login = key == "npmAuthIdent" || key == "YARN_NPM_AUTH_IDENT";
    if ((is_npm_login && field.value.contains(':')) || !get_bundler_source(field.key).empty()) {
      if (!is_npm_login) secret.encoding = ValueEncoding::percent;
      return add_login(secret, true);
    }
    if (format_ == ConfigFormat::spaced_ini && has_word("user --user -u proxy-user --proxy-user -U", key))
      return add_login(secret, false);

    // npm's keys, also in a variable: npm_config_//HOST/:_auth.
    const auto is_npm_key = [&](std::string_view name) {
      return key == name || (key.ends_with(name) && key.size() > name.size() &&
                             equals_ignoring_case(key.substr(0, key.size() - name.size()), "npm_config_"));
    };
    if (is_npm_login || is_npm_key("_auth") || is_npm_key("_AUTH")) {
      secret.encoding = ValueEncoding::base64_login;
    } else if (is_npm_key("_password") || is_npm_key("_PASSWORD")) {
      secret.encoding = ValueEncoding::base64;
    } else if (!is_in_secret_section(field) && (format_ != ConfigFormat::xml || key != "master") &&
               !(is_secret_assignment(key, field.value) && is_plausible_secret(field))) {
      return;
    }
    if (skip_prefix(secret.text, "Basic ")) secret.encoding = ValueEncoding::base64_login;
    skip_prefix(secret.text, "Bearer ");
    add_value(secret);
  }

  void check_url(const UrlParts& url) {
    if (std::string_view path = url.rest; skip_prefix(path, "/t/")) {  // A conda channel's token.
      if (const std::string_view token = take_until(path, "/"); is_opaque_value(token)) add_literal({token});
    }
    if (!url.login.empty() && !url.is_local())
      add_login({url.login, ValueEncoding::percent, kNoField, url}, false);
  }

  // `login.text` is USER:PASSWORD, or one word that is a secret if `is_word_secret` or if it is opaque.
  void add_login(ConfigSecret login, bool is_word_secret) {
    std::string_view password = login.text;
    if (password.starts_with("${")) take_until(password, "}");  // ${NAME:-DEFAULT} holds a colon.
    take_until(password, ":");
    login.text.remove_suffix(password.size());
    skip_prefix(password, ":");
    const bool has_password = !password.empty() && password != "x-oauth-basic";
    const bool is_user_secret =
        (login.text.size() >= kMinLoginTokenLength && is_opaque_value(login.text) &&
         !login.text.contains('.')) ||
        (!has_password && (is_word_secret || !password.empty() || login.text.contains('$')));
    if (is_user_secret) add_value(login);
    login.text = password;
    if (has_password) add_value(login);
  }

  // Adds a literal secret or a reference. A value that the tool computes, such as $(pass show x), is neither.
  void add_value(ConfigSecret secret) {
    const std::string_view value = secret.text;
    if (is_variable_) return add_literal(secret);
    const bool expands_dollar = secret.field != kNoField
                                    ? fields_[secret.field].expands_dollar
                                    : format_ == ConfigFormat::shell || format_ == ConfigFormat::code ||
                                          format_ == ConfigFormat::toml || format_ == ConfigFormat::yaml;
    std::string_view rest = value;
    if (skip_past(rest, "${")) {
      skip_prefix(rest, "env.");
      secret.text = take_while(rest, is_identifier_character);
      if (skip_prefix(rest, ":-") && !rest.contains('$'))
        add_literal({take_until(rest, "}"), {}, secret.field});
    } else if (format_ == ConfigFormat::xml && value.size() > 2 && value.starts_with('%') &&
               value.ends_with('%')) {
      secret.text = value.substr(1, value.size() - 2);
    } else if (expands_dollar && is_dollar_reference(value)) {
      secret.text = value.substr(1);
    } else {
      if (!is_computed_value(value, expands_dollar)) add_literal(secret);
      return;
    }
    document_.references.push_back(secret);
  }

  // In TOML only bun expands $NAME, so a password that merely starts with a dollar sign must not count.
  bool is_dollar_reference(std::string_view value) const {
    return skip_prefix(value, "$") && std::ranges::all_of(value, is_identifier_character) &&
           (format_ != ConfigFormat::toml || value.contains('_'));
  }

  bool is_computed_value(std::string_view value, bool expands_dollar) const {
    if (value.starts_with("op://") || value.starts_with("{{") || value.starts_with("$(") ||
        value.starts_with('`'))
      return true;
    return format_ == ConfigFormat::shell && expands_dollar &&
           (value.starts_with('(') || value.starts_with('%') || value.contains('`') ||
            (value.contains('$') && !value.contains("\\$")));
  }

  void add_literal(const ConfigSecret& secret) {
    if (!secret.text.empty()) document_.secrets.push_back(secret);
  }

  // Of two secrets with the same extent the first found stays, which has the most context.
  void remove_overlaps() {
    std::vector<ConfigSecret>& secrets = document_.secrets;
    std::ranges::stable_sort(secrets, [](const ConfigSecret& left, const ConfigSecret& right) {
      return left.text.data() != right.text.data() ? left.text.data() < right.text.data()
                                                   : left.text.size() > right.text.size();
    });
    std::vector<ConfigSecret> kept;
    for (const ConfigSecret& secret : secrets) {
      if (kept.empty() || secret.text.begin() >= kept.back().text.end()) {
        kept.push_back(secret);
      } else if (secret.text.end() > kept.back().text.end()) {
        kept.back().text = {kept.back().text.begin(), secret.text.end()};
      }
    }
    secrets = std::move(kept);
  }

  void assign_fields_and_seeds(std::string_view file_name) {
    if (document_.secrets.empty() && document_.references.empty()) return;
    std::vector<size_t> outer_fields;  // The fields with a value that no other value holds, in text order.
    for (size_t index = 0; index < fields_.size(); ++index) {
      const ConfigField& field = fields_[index];
      if (!field.value.empty() &&
          (field.parent == kNoField || (format_ != ConfigFormat::shell && !field.is_embedded)))
        outer_fields.push_back(index);
    }
    const auto get_start = [&](size_t index) { return fields_[index].value.data(); };
    std::ranges::sort(outer_fields, {}, get_start);
    const auto find_outer_field = [&](std::string_view text) {
      const auto next = std::ranges::upper_bound(outer_fields, text.data(), {}, get_start);
      return next != outer_fields.begin() && contains_view(fields_[next[-1]].value, text) ? next[-1]
                                                                                          : kNoField;
    };

    const char* previous_end = document_.text.data();
    size_t file_ordinal = 0;
    size_t field_ordinal = 0;
    size_t previous_field = kNoField;
    for (ConfigSecret& secret : document_.secrets) {
      const size_t outer_field = find_outer_field(secret.text);
      if (secret.field == kNoField) secret.field = outer_field;
      field_ordinal = outer_field == std::exchange(previous_field, outer_field) ? field_ordinal + 1 : 0;
      // The files that git includes share one name, so the text before a secret distinguishes them.
      const char* public_start = std::exchange(previous_end, secret.text.data() + secret.text.size());
      const std::string_view public_text(public_start, secret.text.data() - public_start);
      const size_t line_hash = std::hash<std::string_view>()(public_text.substr(public_text.rfind('\n') + 1));
      secret.seed = format_ == ConfigFormat::shell && outer_field != kNoField
                        ? make_placeholder_seed(fields_[outer_field].key, field_ordinal)
                        : make_placeholder_seed(file_name, line_hash + file_ordinal++);
    }
    for (ConfigSecret& reference : document_.references) {
      if (reference.field == kNoField) reference.field = find_outer_field(reference.text);
    }
  }

  ConfigDocument& document_;
  const ConfigFields& fields_;
  ConfigFormat format_;
  bool is_variable_;  // The value is final, so it holds no reference.
};

}  // namespace

ConfigDocument ConfigDocument::parse_file(std::string_view path, std::string_view text) {
  const ConfigFormat format = get_config_format(path);
  ConfigDocument document{text, scan_config(text, format)};
  SecretFinder(document, format, false).find_all_secrets(get_location_independent_name(path));
  return document;
}

ConfigDocument ConfigDocument::parse_variable(std::string_view name, std::string_view value) {
  // bash exports a function as BASH_FUNC_NAME%%.
  if (name.starts_with("BASH_FUNC_")) return parse_file("/function.sh", value);
  ConfigDocument document{.text = value, .fields = {{name, value}}};
  if (value.starts_with('{'))
    scan_tokens(value, ConfigFormat::json, 0, document.fields);
  else
    scan_assignments(value, 0, document.fields);
  SecretFinder(document, ConfigFormat::shell, true).find_all_secrets(name);
  return document;
}

std::string ConfigDocument::mask_secrets() const {
  std::string masked;
  masked.reserve(text.size());
  std::string_view rest = text;
  for (const ConfigSecret& secret : secrets) {
    masked.append(rest.begin(), secret.text.begin());
    masked += make_placeholder(secret.seed, secret.text, secret.encoding);
    rest = {secret.text.end(), rest.end()};
  }
  masked += rest;
  return masked;
}

bool is_secret_variable(std::string_view name, std::string_view value) {
  if (ConfigDocument::parse_variable(name, value).secrets.empty()) return false;
  // Frameworks publish these in a web page, even if they hold a token.
  const bool is_published = name.starts_with("NEXT_PUBLIC_") || name.starts_with("EXPO_PUBLIC_") ||
                            name.starts_with("NUXT_PUBLIC_");
  return !is_published;
}

std::string get_bundler_source(std::string_view key) {
  if (!skip_prefix(key, "BUNDLE_") || !key.contains("__")) return "";
  const std::string_view setting = key.substr(0, key.find("__"));
  const bool is_gem_setting = setting == "GEM" && key.rfind("__") == setting.size();
  if (is_gem_setting || key == "GITHUB__HTTPS" || has_word("BUILD LOCAL MIRROR", setting)) return "";
  std::string source;
  while (!key.empty()) {
    source += skip_prefix(key, "___") ? "-" : skip_prefix(key, "__") ? "." : take_prefix(key, 1);
  }
  return to_ascii_lower(source);
}

}  // namespace cordon
