// The user's configuration of package registries: which secret belongs to which host.
#pragma once

#include <list>
#include <string>
#include <vector>

#include "tools/secrets/registry_hosts.h"

namespace cordon {

struct RegistryCredential {
  ConfigSecret secret;        // `text` is the secret as written, also for a reference.
  std::string_view path;      // The file that holds or refers to `secret`, or empty.
  std::string_view variable;  // The variable that holds `secret`, if a file refers to it.
  std::vector<RegistryHost> hosts;
  std::string_view maven_master_password;  // Encrypted. Set if `secret` may be encrypted with it.

  std::string make_placeholder() const;
};

// Holds the only copy of the files' contents, and erases it on destruction, because the sandbox's processes
// are forks of a process that has created one.
class RegistryConfig {
 public:
  // Skips a file that is missing or unreadable. Both arguments must outlive this object.
  RegistryConfig(const Strings& files, const Strings& environment);
  RegistryConfig(const RegistryConfig&) = delete;
  ~RegistryConfig();

  // Returns the absolute paths in the `include` and `includeIf` sections of the git configuration read so
  // far.
  Strings list_git_includes(std::string_view home) const;
  void add_git_includes(const Strings& files);  // `files` must outlive this object.

  // `name` selects the format and the tool. `path` must outlive this object.
  void add_file(const std::string& path, std::string_view name);

  const std::vector<RegistryDocument>& documents() const { return documents_; }

  // Includes the secrets that are tied to no host. The result points into this object.
  std::vector<RegistryCredential> list_credentials() const;

  // Returns the CA files that the tools' configuration names, as written.
  std::vector<std::string_view> list_ca_files() const;

 private:
  const Strings& environment_;
  std::list<std::string> texts_;
  std::vector<RegistryDocument> documents_;
};

}  // namespace cordon
