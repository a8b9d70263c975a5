// Distribution-specific remedies for a host on which a sandbox cannot start.
#pragma once

#include <string>

namespace cordon {

struct HostInfo {
  std::string distribution;  // ID and ID_LIKE from os-release, separated by spaces.
  std::string kernel;        // As printed by `uname -r`.
  std::string program;       // The path of the cordon executable.
  int landlock_version = 0;
  bool is_in_cordon = false;
  bool is_in_container = false;
  bool apparmor_restricts_namespaces = false;
  bool namespaces_need_privilege = false;
  bool namespace_limit_is_zero = false;
};

HostInfo read_host_info();

// Returns the contents of /proc/sys/`name`, or "" if it cannot be opened.
std::string read_sysctl(const std::string& name);

// Remedies for a host that lacks Landlock, namespaces or a free seccomp listener, respectively. Pure
// functions.
std::string get_kernel_remedy(const HostInfo& host);
std::string get_namespace_remedy(const HostInfo& host);
std::string get_listener_remedy(const HostInfo& host);

std::string get_install_remedy(const HostInfo& host, const std::string& package);

}  // namespace cordon
