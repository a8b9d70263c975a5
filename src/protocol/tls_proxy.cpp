#include "protocol/tls_proxy.h"

#include <fnmatch.h>

#include <algorithm>

#include "base/error.h"
#include "ipc/codec.h"
#include "policy/fs/path_pattern.h"

namespace cordon {
namespace {

bool matches_variable_name(const Setting& setting, const std::string& name) {
  return fnmatch(setting.text().c_str(), name.c_str(), 0) == 0;
}

bool is_variable_denied(const Config& config, const std::string& name) {
  return std::ranges::any_of(config.credentials.list_hidden_variables(),
                             [&](const HiddenVariableSetting& deny) {
                               return !deny.is_masked() && matches_variable_name(deny, name);
                             });
}

// Like an allowRead entry, a mask is more specific than a deny rule for an ancestor directory of its file.
bool is_masked_file_denied(const Config& config, const PathSetting& mask) {
  const std::string& path = mask.path().real_path;
  if (const auto key = config.network.find_ca_key(); key && key->path().real_path == path) return true;
  return std::ranges::any_of(config.files.list_read_denies(), [&](const PathSetting& deny) {
    if (deny.is_masked()) return false;
    const size_t matched_length = make_path_pattern(deny.path(), deny).get_match_length(path);
    return matched_length == path.size() || (matched_length > 0 && deny.origin().source == Source::managed &&
                                             mask.origin().source != Source::managed);
  });
}

void require_single_file(const PathSetting& setting) {
  if (!setting.path().glob.empty())
    fail("{}: {} must name one file", setting.origin().describe(), setting.describe());
}

std::string get_environment_value(const Strings& environment, const std::string& name) {
  const auto found = std::ranges::find_if(
      environment, [&](const std::string& assignment) { return assignment.starts_with(name + "="); });
  return found == environment.end() ? "" : found->substr(name.size() + 1);
}

}  // namespace

std::vector<Mask> get_effective_masks(const Config& config, const Strings& environment) {
  std::vector<Mask> masks;
  for (const MaskSetting& mask : config.credentials.list_masks()) {
    const auto add_mask = [&](const std::string& subject, std::string value) {
      const auto is_duplicate = [&](const Mask& existing) {
        return existing.subject == subject && existing.extract == mask.extract;
      };
      if (std::ranges::any_of(masks, is_duplicate)) return;
      masks.push_back({mask.is_file, subject, std::move(value), mask.extract,
                       mask.subject.origin().describe(), mask.inject_hosts});
    };
    if (mask.is_file) {
      require_single_file(mask.subject);
      if (!is_masked_file_denied(config, mask.subject)) add_mask(mask.subject.path().real_path, "");
      continue;
    }
    for (const std::string& assignment : environment) {
      const std::string name = assignment.substr(0, assignment.find('='));
      if (name.size() + 1 < assignment.size() && matches_variable_name(mask.subject, name) &&
          !is_variable_denied(config, name))
        add_mask(name, assignment.substr(name.size() + 1));
    }
  }
  return masks;
}

InterceptionRequest InterceptionRequest::from_settings(const Config& config, const Strings& environment) {
  const std::optional<PathSetting> certificate = config.network.find_ca_certificate();
  const std::optional<PathSetting> key = config.network.find_ca_key();
  if (certificate.has_value() != key.has_value())
    fail("{}: caCertPath and caKeyPath must be set together", (key ? key : certificate)->origin().describe());
  for (const PathSetting& secret : config.files.list_proxy_secrets()) {
    if (config.files.is_disabled())
      fail("{}: {} cannot be kept secret with filesystem.disabled", secret.origin().describe(),
           secret.describe());
  }
  if (key) require_single_file(*key);

  const auto get_path_variable = [&](const char* variable) {
    const std::string path = get_environment_value(environment, variable);
    return path.empty() ? path : join_path(config.directories.working, path);
  };
  InterceptionRequest request{certificate ? certificate->get_resolved_path() : "",
                              key ? key->get_resolved_path() : "", get_path_variable("SSL_CERT_FILE")};
  for (const PathSetting& file : config.network.list_extra_ca_certificates())
    request.extra_roots_files.push_back(file.get_resolved_path());
  if (std::string node_roots_file = get_path_variable("NODE_EXTRA_CA_CERTS"); !node_roots_file.empty())
    request.extra_roots_files.push_back(std::move(node_roots_file));
  if (config.network.terminates_tls()) request.masks = get_effective_masks(config, environment);
  return request;
}

template struct Codec<InterceptionRequest>;
template struct Codec<InterceptionArtifacts>;

}  // namespace cordon
