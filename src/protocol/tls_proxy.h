// The request that the TLS proxy receives before a sandbox is built, and its reply. The reply contains no
// secret.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "net/host_pattern.h"
#include "settings/config/config.h"

namespace cordon {

struct Mask {
  bool is_file = false;
  std::string subject;  // A canonical path, or the name of an environment variable.
  std::string value;    // Only for a variable. The proxy reads a masked file itself.
  std::string extract;
  std::string origin;
  std::vector<HostPattern> hosts;
};

// Returns the masks that no deny rule overrides, with variable values from `environment`. Throws for a
// malformed host pattern.
std::vector<Mask> get_effective_masks(const Config& config, const Strings& environment);

// The user's configuration of private registries. The proxy reads the files itself.
struct RegistrySources {
  Strings files;
  Strings git_includes;  // The files that git's configuration includes.
  Strings environment;   // The variables that configure a registry, or that `files` refer to.
};

struct JavaTrustStore {
  std::string path;
  std::string password;
  bool is_named_by_option = false;  // By -Djavax.net.ssl.trustStore, as opposed to the JDK's default.
};

struct InterceptionRequest {
  std::string certificate_file;  // The user's CA certificate, or empty.
  std::string key_file;
  std::string roots_file;  // Replaces the system's root certificates. May be empty.
  Strings extra_roots_files;
  std::vector<JavaTrustStore> java_trust_stores;  // More roots.
  std::vector<Mask> masks;
  RegistrySources registries;
  bool is_for_registries_only = false;  // tlsTerminate is off, so only hosts with a credential are inspected.
  std::string output_directory;         // If not empty, the proxy saves the CA that it generates there.

  // Throws if `config` cannot be enforced.
  static InterceptionRequest from_settings(const Config& config, const Strings& environment);
};

// The CA bundles, and the placeholder credentials that a command receives instead of the real ones.
struct InterceptionArtifacts {
  using StringPairs = std::vector<std::pair<std::string, std::string>>;

  // All root certificates as PEM, including the proxy's CA. Empty if TLS is not inspected.
  std::string all_roots;
  std::string added_roots;              // The subset of `all_roots` that the system's bundle lacks.
  std::string java_roots;               // `all_roots` as a Java key store.
  bool overrides_java_options = false;  // `java_roots` must replace a trust store that an option names.
  StringPairs variables;                // Keyed by variable name.
  StringPairs files;                    // Keyed by canonical path.
  Strings warnings;
};

}  // namespace cordon
