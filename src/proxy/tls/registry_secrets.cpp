#include "proxy/tls/registry_secrets.h"

#include "proxy/tls/maven_password.h"
#include "tools/secrets/placeholders.h"
#include "tools/secrets/registry_config.h"

namespace cordon::tls {
namespace {

// Scrubbing a password such as "1234" or "test" would corrupt lengths and URLs in responses.
constexpr size_t kMinScrubbedLength = 8;

// Returns each form in which a tool may send `credential`.
proxy::Secrets list_credential_forms(const RegistryCredential& credential) {
  const auto& [text, encoding] = std::pair(credential.secret.text, credential.secret.encoding);
  const std::string placeholder = credential.make_placeholder();
  const std::string decoded = decode_value(text, encoding);
  proxy::Secrets forms{{decrypt_maven_password(decoded, credential.maven_master_password).value_or(decoded),
                        decode_value(placeholder, encoding)}};
  if (encoding == ValueEncoding::base64_login) forms.push_back({std::string(text), placeholder});
  // A line break would end the header field.
  std::erase_if(forms, [](const proxy::Secret& form) {
    return form.real.empty() || escape_unprintable(form.real) != form.real;
  });
  for (proxy::Secret& form : forms) form.is_scrubbed = form.real.size() >= kMinScrubbedLength;
  return forms;
}

}  // namespace

RegistrySecrets::RegistrySecrets(const RegistrySources& sources) {
  RegistryConfig config(sources.files, sources.environment);
  config.add_git_includes(sources.git_includes);
  for (const RegistryCredential& credential : config.list_credentials()) {
    for (const RegistryHost& host : credential.hosts) {
      for (proxy::Secret& form : list_credential_forms(credential))
        items_.emplace_back(host, std::move(form));
    }
  }
}

proxy::Secrets RegistrySecrets::get_secrets(const RegistryHost& destination) const {
  const Target& target = destination.target;
  proxy::Secrets secrets;
  for (const auto& [host, secret] : items_) {
    if (proxy::is_same_recipient(host.target.host, target.host) && host.target.port == target.port &&
        host.is_plain_http == destination.is_plain_http)
      secrets.push_back(secret);
  }
  return secrets;
}

}  // namespace cordon::tls
