// Finds the hosts to which the user's configuration ties a secret.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "net/host_name.h"
#include "tools/secrets/config_document.h"
#include "tools/secrets/registry_sources.h"

namespace cordon {

struct RegistryDocument : ConfigDocument {
  RegistryTool tool;
  std::string_view path;  // Empty for a variable.
};

struct RegistryHost {
  Target target;
  bool is_plain_http = false;

  bool operator==(const RegistryHost&) const = default;
};

class RegistryHostFinder {
 public:
  // A URL in one of `documents` can apply to a secret in another.
  explicit RegistryHostFinder(std::span<const RegistryDocument> documents);

  // `secret` is one of the secrets or references of `document`.
  std::vector<RegistryHost> find_hosts(const RegistryDocument& document, const ConfigSecret& secret) const;

 private:
  void add_named_urls(const RegistryDocument& document, const ConfigField& field);
  void add_hosts_of_key(RegistryTool tool, std::string_view authority,
                        std::vector<RegistryHost>& hosts) const;

  std::multimap<std::pair<RegistryTool, std::string>, UrlParts> urls_by_name_;
  std::multimap<RegistryTool, std::string_view> plain_http_authorities_;
};

}  // namespace cordon
