#include "tools/secrets/registry_config.h"

#include <cstring>

#include "base/files.h"
#include "base/paths.h"
#include "base/word_list.h"
#include "tools/secrets/characters.h"
#include "tools/secrets/placeholders.h"

namespace cordon {
namespace {

// In lower case. npm, yarn, pip, conda, git, cargo, composer and bundler each have their own.
constexpr std::string_view kCaFileKeys =
    "cafile cafilepath httpscafilepath cert ssl_verify sslcainfo cainfo bundle_ssl_ca_cert :ssl_ca_cert";

std::string_view find_maven_master_password(std::span<const RegistryDocument> documents) {
  for (const RegistryDocument& document : documents) {
    for (const ConfigField& field : document.fields) {
      if (document.tool == RegistryTool::maven && field.key == "master" && !field.is_comment)
        return field.value;
    }
  }
  return {};
}

}  // namespace

std::string RegistryCredential::make_placeholder() const {
  return cordon::make_placeholder(secret.seed, secret.text, secret.encoding);
}

RegistryConfig::RegistryConfig(const Strings& files, const Strings& environment) : environment_(environment) {
  for (const std::string& path : files) add_file(path, path);
  for (std::string_view value : environment) {
    const std::string_view name = take_until(value, "=");
    if (const auto tool = find_variable_tool(name); tool && skip_prefix(value, "="))
      documents_.push_back({ConfigDocument::parse_variable(name, value), *tool, {}});
  }
}

RegistryConfig::~RegistryConfig() {
  for (std::string& text : texts_) explicit_bzero(text.data(), text.size());
}

// `read_file` would leave copies in its buffer and in reallocated strings.
void RegistryConfig::add_file(const std::string& path, std::string_view name) {
  const Fd file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
  struct stat status{};
  if (!file || fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode) ||
      static_cast<size_t>(status.st_size) > kMaxFileSize)
    return;
  std::string& text = texts_.emplace_back(status.st_size, '\0');
  if (read(file.get(), text.data(), text.size()) == status.st_size)
    documents_.push_back({ConfigDocument::parse_file(name, text), get_file_tool(name), path});
}

Strings RegistryConfig::list_git_includes(std::string_view home) const {
  Strings files;
  for (const RegistryDocument& document : documents_) {
    if (document.tool != RegistryTool::git || document.path.empty()) continue;
    for (const ConfigField& field : document.fields) {
      if (field.key != "path" || field.is_comment || field.parent == ConfigField::kNoParent ||
          !document.fields[field.parent].key.starts_with("include"))
        continue;
      std::string_view path = field.value;
      const std::string_view directory = skip_prefix(path, "~/") ? home : get_parent_directory(document.path);
      files.push_back(join_path(directory, path));
    }
  }
  return files;
}

void RegistryConfig::add_git_includes(const Strings& files) {
  for (const std::string& path : files) add_file(path, "/git/.gitconfig");
}

std::vector<RegistryCredential> RegistryConfig::list_credentials() const {
  const auto has_secrets = [](const ConfigDocument& document) {
    return !document.secrets.empty() || !document.references.empty();
  };
  if (std::ranges::none_of(documents_, has_secrets)) return {};
  const RegistryHostFinder finder(documents_);
  const std::string_view master_password = find_maven_master_password(documents_);
  std::vector<RegistryCredential> credentials;
  for (const RegistryDocument& document : documents_) {
    const std::string_view tool_master_password = document.tool == RegistryTool::maven ? master_password : "";
    for (const ConfigSecret& secret : document.secrets)
      credentials.push_back(
          {secret, document.path, {}, finder.find_hosts(document, secret), tool_master_password});
    for (const ConfigSecret& reference : document.references) {
      if (reference.field != ConfigField::kNoParent && document.fields[reference.field].is_comment) continue;
      for (std::string_view value : environment_) {
        if (!skip_prefix(value, reference.text) || !skip_prefix(value, "=") || value.empty()) continue;
        // A tool substitutes the variable after it has parsed the file, so the file's escapes do not apply.
        const bool is_file_escape =
            reference.encoding == ValueEncoding::backslashes || reference.encoding == ValueEncoding::xml;
        const ConfigSecret secret{.text = value,
                                  .encoding = is_file_escape ? ValueEncoding::plain : reference.encoding,
                                  .seed = make_placeholder_seed(reference.text, 0)};
        credentials.push_back({secret, document.path, reference.text, finder.find_hosts(document, reference),
                               tool_master_password});
      }
    }
  }
  return credentials;
}

std::vector<std::string_view> RegistryConfig::list_ca_files() const {
  std::vector<std::string_view> paths;
  for (const RegistryDocument& document : documents_) {
    for (const ConfigField& field : document.fields) {
      const bool is_path = field.value.starts_with('/') || field.value.starts_with("~/");
      if (is_path && !field.is_comment && has_word(kCaFileKeys, to_ascii_lower(field.key)))
        paths.push_back(field.value);
    }
  }
  return paths;
}

}  // namespace cordon
