#include "tools/secrets/registry_hosts.h"

#include <algorithm>
#include <ranges>

#include "base/word_list.h"
#include "tools/secrets/characters.h"

namespace cordon {
namespace {

constexpr uint16_t kRegistryHttpPort = 80;
constexpr uint16_t kRegistryHttpsPort = 443;
constexpr size_t kMaxSiblingDistance = 64;  // Bounds the work for each secret.
constexpr size_t kMaxSectionDepth = 8;

// Tools compare a repository's name in a variable without regard to case and punctuation.
std::string normalize_repository_name(std::string_view name) {
  std::string normalized;
  while (!name.empty()) {
    // NuGet writes a space in an element's name as _x0020_.
    normalized += take_while(name, is_alphanumeric);
    if (!skip_prefix(name, "_x0020_")) take_prefix(name, 1);
  }
  return to_ascii_lower(normalized);
}

// Returns the text between one of the space-separated `prefixes` and one of `suffixes` in the normalized
// `key`.
std::optional<std::string> extract_repository_name(std::string_view key, std::string_view prefixes,
                                                   std::string_view suffixes) {
  const std::string normalized = normalize_repository_name(key);
  std::string_view name = normalized;
  for (const std::string_view prefix : split(prefixes, ' ')) skip_prefix(name, prefix);
  for (const std::string_view suffix : split(suffixes, ' ')) {
    if (name.ends_with(suffix)) return std::string(name.substr(0, name.size() - suffix.size()));
  }
  return suffixes.empty() ? std::optional(std::string(name)) : std::nullopt;
}

const ConfigField* find_parent_field(const ConfigDocument& document, const ConfigField* field) {
  return field == nullptr || field->parent == ConfigField::kNoParent ? nullptr
                                                                     : &document.fields[field->parent];
}

std::string_view get_parent_key(const ConfigDocument& document, const ConfigField* field) {
  const ConfigField* parent = find_parent_field(document, field);
  return parent == nullptr ? "" : parent->key;
}

// Returns the value of the field beside `field` that has one of the space-separated `keys`, or "".
std::string_view find_sibling_value(const ConfigDocument& document, const ConfigField& field,
                                    std::string_view keys) {
  const auto index = static_cast<size_t>(&field - document.fields.data());
  for (const ConfigField& other : document.fields | std::views::take(index + kMaxSiblingDistance) |
                                      std::views::drop(index - std::min(index, kMaxSiblingDistance))) {
    if (other.parent == field.parent && !other.is_comment && has_word(keys, other.key)) return other.value;
  }
  return {};
}

void add_url_host(const UrlParts& url, std::vector<RegistryHost>& hosts) {
  const bool is_plain_http = equals_ignoring_case(url.scheme, "http");
  if (!is_plain_http && !equals_ignoring_case(url.scheme, "https")) return;
  const auto target = Target::parse(url.authority, is_plain_http ? kRegistryHttpPort : kRegistryHttpsPort);
  if (target && !std::ranges::contains(hosts, RegistryHost{*target, is_plain_http}))
    hosts.push_back({*target, is_plain_http});
}

// A URL in a comment, or in a key that names a proxy, is no registry's.
bool is_registry_url(const ConfigDocument& document, const ConfigSecret& secret, const ConfigField* field) {
  if (field != nullptr) {
    const std::string key = normalize_repository_name(field->key);
    return !key.ends_with("proxy") || key == "goproxy";
  }
  const std::string_view before(document.text.begin(), secret.text.begin());
  const std::string_view line = trim(before.substr(before.rfind('\n') + 1));
  return !line.starts_with('#') && !line.starts_with(';') && !line.starts_with("//") &&
         !line.contains("<!--");
}

// Returns the name under which the tool looks up the URL for the secret in `field`.
std::optional<std::string> find_repository_name(const RegistryDocument& document, const ConfigField& field) {
  const ConfigField* parent = find_parent_field(document, &field);
  const std::string_view variable = document.path.empty() ? document.fields[0].key : "";
  switch (document.tool) {
    case RegistryTool::npm:  // A secret outside any scope belongs to the default registry.
      return parent == nullptr ? std::optional<std::string>("") : std::nullopt;
    case RegistryTool::uv:
      return extract_repository_name(variable, "uvindex", "password username");
    case RegistryTool::poetry:
      if (!variable.empty()) return extract_repository_name(variable, "poetryhttpbasic", "password username");
      return extract_repository_name(get_parent_key(document, &field), "httpbasic", "");
    case RegistryTool::maven:
      for (const ConfigField* child = &field; child != nullptr; child = find_parent_field(document, child)) {
        if (get_parent_key(document, child) == "server")
          return std::string(find_sibling_value(document, *child, "id"));
      }
      return std::nullopt;
    case RegistryTool::gradle:
      return extract_repository_name(field.key, "orggradleproject",
                                     "password accesstoken authtoken token apikey authheadervalue");
    case RegistryTool::nuget:
      if (!variable.empty()) return extract_repository_name(variable, "nugetpackagesourcecredentials", "");
      if (get_parent_key(document, parent) != "packageSourceCredentials") return std::nullopt;
      return normalize_repository_name(parent->key);
    case RegistryTool::git:
      return variable.empty() ? std::nullopt : extract_repository_name(variable, "gitconfigvalue", "");
    default:
      return std::nullopt;
  }
}

// Returns the URL in the same table or block as `field`.
std::optional<UrlParts> find_enclosing_url(const RegistryDocument& document, const ConfigField& field) {
  const ConfigField* parent = find_parent_field(document, &field);
  if (parent == nullptr) return std::nullopt;
  if (document.tool == RegistryTool::npm)
    return find_url(find_sibling_value(document, field, "url registry npmRegistryServer"));
  if (document.tool == RegistryTool::other) return find_url(find_sibling_value(document, field, "index"));
  if (document.tool != RegistryTool::gradle) return std::nullopt;
  // maven { url "URL"; credentials { ... } }, or maven("URL") { credentials { ... } }
  const ConfigField* repository = find_parent_field(document, parent);
  const std::optional<UrlParts> url = find_url(find_sibling_value(document, *parent, "url setUrl"));
  return url || repository == nullptr ? url : find_url(repository->value);
}

}  // namespace

RegistryHostFinder::RegistryHostFinder(std::span<const RegistryDocument> documents) {
  for (const RegistryDocument& document : documents) {
    for (const ConfigField& field : document.fields) {
      if (!field.is_comment && !field.is_embedded) add_named_urls(document, field);
    }
    // An init script may take its password from a Gradle property.
    for (const ConfigSecret& reference : document.references) {
      if (document.tool != RegistryTool::gradle || reference.field == ConfigField::kNoParent) continue;
      const ConfigField& field = document.fields[reference.field];
      if (const auto url = field.is_comment ? std::nullopt : find_enclosing_url(document, field))
        urls_by_name_.emplace(std::pair(document.tool, "=" + std::string(reference.text)), *url);
    }
  }
}

void RegistryHostFinder::add_named_urls(const RegistryDocument& document, const ConfigField& field) {
  const std::optional<UrlParts> url = find_url(field.value);
  if (!url) return;
  const RegistryTool tool = document.tool;
  const std::string key = normalize_repository_name(field.key);
  if (url->scheme == "http" && !key.ends_with("proxy")) plain_http_authorities_.emplace(tool, url->authority);
  const auto add_name = [&](const std::optional<std::string>& name, const UrlParts& named_url) {
    if (name) urls_by_name_.emplace(std::pair(tool, *name), named_url);
  };
  const std::string_view section = get_parent_key(document, &field);
  if (tool == RegistryTool::npm && section.empty() &&
      has_word("registry npmregistryserver npmconfigregistry yarnnpmregistryserver bunconfigregistry", key)) {
    add_name("", *url);
  } else if (tool == RegistryTool::maven && key == "url" &&
             has_word("mirror repository pluginRepository", section)) {
    add_name(std::string(find_sibling_value(document, field, "id")), *url);
  } else if (key == "url" &&
             (((tool == RegistryTool::uv || tool == RegistryTool::gradle) && !section.empty()) ||
              (tool == RegistryTool::poetry && section.ends_with("poetry.source")))) {
    if (const std::string_view name = find_sibling_value(document, field, "name"); !name.empty())
      add_name(normalize_repository_name(name), *url);
  } else if (tool == RegistryTool::uv && document.path.empty()) {
    for (std::string_view index : split(field.value, ' ')) {  // UV_INDEX="NAME=URL ..."
      const std::string_view name = take_until(index, "=");
      if (const auto index_url = find_url(index)) add_name(normalize_repository_name(name), *index_url);
    }
  } else if (tool == RegistryTool::poetry) {
    add_name(extract_repository_name(std::string(section) + key, "poetry repositories", "url"), *url);
  } else if (tool == RegistryTool::gradle && section.empty()) {
    add_name(extract_repository_name(key, "orggradleproject", "contexturl url uri"), *url);
  } else if (tool == RegistryTool::nuget && section == "packageSources") {
    add_name(key, *url);
  } else if (tool == RegistryTool::git && key.starts_with("gitconfigkey")) {
    add_name(extract_repository_name(key, "gitconfigkey", ""), *url);
  }
}

// `authority` has no scheme. The secret is sent unencrypted only to this machine, or if another key has an
// http:// URL for the host.
void RegistryHostFinder::add_hosts_of_key(RegistryTool tool, std::string_view authority,
                                          std::vector<RegistryHost>& hosts) const {
  const UrlParts url{.scheme = "https", .authority = authority};
  add_url_host(url, hosts);
  const auto [first, last] = plain_http_authorities_.equal_range(tool);
  if (url.is_local() ||
      std::ranges::contains(std::ranges::subrange(first, last) | std::views::values, authority))
    add_url_host({.scheme = "http", .authority = authority}, hosts);
  // Composer files the token for GitHub's API under the site's name.
  if (tool == RegistryTool::composer && authority == "github.com")
    add_url_host({.scheme = "https", .authority = "api.github.com"}, hosts);
}

std::vector<RegistryHost> RegistryHostFinder::find_hosts(const RegistryDocument& document,
                                                         const ConfigSecret& secret) const {
  std::vector<RegistryHost> hosts;
  const ConfigField* field =
      secret.field == ConfigField::kNoParent ? nullptr : &document.fields[secret.field];
  if (field != nullptr && field->is_comment) return hosts;
  if (secret.url && is_registry_url(document, secret, field)) add_url_host(*secret.url, hosts);
  if (secret.url || field == nullptr) return hosts;

  // The key, or that of a section around it, may name the host.
  size_t depth = 0;
  for (const ConfigField* level = field; level != nullptr && depth < kMaxSectionDepth;
       level = find_parent_field(document, level), ++depth) {
    const std::string source = document.tool == RegistryTool::bundler ? get_bundler_source(level->key) : "";
    std::string_view key = source.empty() ? level->key : source;
    const bool is_host_name =
        !source.empty() || (document.tool == RegistryTool::composer && key.contains('.'));
    if (const std::optional<UrlParts> url = find_url(key)) {
      add_url_host(*url, hosts);
    } else if (is_host_name || skip_past(key, "//")) {
      add_hosts_of_key(document.tool, take_until(key, "/"), hosts);
    } else {
      continue;
    }
    return hosts;
  }
  if (const std::optional<UrlParts> url = find_enclosing_url(document, *field)) {
    add_url_host(*url, hosts);
    return hosts;
  }
  std::string_view property = field->key;
  skip_prefix(property, "ORG_GRADLE_PROJECT_");
  for (const auto& name :
       {find_repository_name(document, *field), std::optional("=" + std::string(property))}) {
    if (!name) continue;
    const auto [first, last] = urls_by_name_.equal_range({document.tool, *name});
    for (const UrlParts& url : std::ranges::subrange(first, last) | std::views::values)
      add_url_host(url, hosts);
  }
  return hosts;
}

}  // namespace cordon
