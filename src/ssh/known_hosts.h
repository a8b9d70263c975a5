// Maps an SSH server's host key to a host name, using known_hosts files.
#pragma once

#include <optional>

#include "base/text.h"
#include "net/host_name.h"

namespace cordon::ssh {

// Returns the host name of the first of `targets` for which `files` list `key` and do not revoke it.
std::optional<std::string> find_host_by_key(const std::string& key, const std::vector<Target>& targets,
                                            const Strings& files);

}  // namespace cordon::ssh
