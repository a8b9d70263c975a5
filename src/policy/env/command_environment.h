// Builds the environment of a sandboxed command.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "policy/policy.h"

namespace cordon {

// Name-value pairs. An empty value removes the variable.
using Variables = std::vector<std::pair<std::string, std::string>>;

// Adds `name` to `variables`. If `name` holds a list of options, appends `value` as one more option.
void add_variable(Variables& variables, std::string_view name, std::string value);

// Returns `environment` without hidden variables and with `changes` applied. Sets git's core.excludesFile to
// `git_excludes` unless that is empty.
Strings build_command_environment(const Policy& policy, Strings environment, Variables changes,
                                  const std::string& git_excludes);

// Returns the socket path of the caller's SSH agent, or an empty string.
std::string get_host_ssh_agent_path();

// Returns false if the settings allow the agent's socket directly, hide SSH_AUTH_SOCK, or are srt settings.
bool should_filter_ssh_agent(const Policy& policy);

// Overwrites this process's arguments and hidden variables, which /proc would otherwise expose.
void erase_process_secrets(const Policy& policy);

}  // namespace cordon
