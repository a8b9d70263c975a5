#include "settings/config/credential_config.h"

#include "base/error.h"
#include "settings/host_pattern_parser.h"

namespace cordon {
namespace {

std::vector<HostPattern> get_inject_hosts(const Entry& mask, const std::optional<Strings>& listed_hosts,
                                          const Settings& settings) {
  std::vector<HostPattern> hosts;
  for (const std::string& text : listed_hosts.value_or(Strings())) {
    if (hosts.emplace_back(parse_host_pattern(trim(text), mask)).name == "*")
      fail("{}: injectHosts \"{}\" would give {} to any host", mask.origin.describe(), text, mask.value);
  }
  if (listed_hosts) return hosts;
  // A host that a project, an option or a prompt answer adds later must not receive the secret.
  for (const Entry* entry : settings.find_all(Key::allowed_domains)) {
    if (entry->origin.file != mask.origin.file || entry->declared_key) continue;
    if (HostPattern host = parse_host_pattern(entry->value, *entry); host.name != "*")
      hosts.push_back(std::move(host));
  }
  return hosts;
}

}  // namespace

bool CredentialConfig::hides_built_in_files() const {
  return !hides_only_listed_secrets() && settings().get_value(Key::credential_preset) != "none";
}

Strings CredentialConfig::list_passed_variables() const {
  Strings names;
  for (const Entry* entry : settings().find_all(Key::pass_variables)) names.push_back(entry->value);
  return names;
}

std::vector<MaskSetting> CredentialConfig::list_masks() const {
  std::vector<MaskSetting> masks;
  for (const Entry& entry : settings().entries) {
    if (!is_mask(entry.key)) continue;
    const auto& options = std::get<MaskOptions>(entry.details);
    masks.push_back({entry.key == Key::masked_files, entry, options.extract,
                     get_inject_hosts(entry, options.inject_hosts, settings())});
  }
  return masks;
}

}  // namespace cordon
