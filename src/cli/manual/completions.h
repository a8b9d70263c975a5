// Generates completion scripts for bash, zsh and fish.
#pragma once

#include <string>
#include <vector>

#include "cli/usage.h"

namespace cordon {

std::string generate_bash_completion(const std::vector<SubcommandUsage>& subcommands);
std::string generate_zsh_completion(const std::vector<SubcommandUsage>& subcommands);
std::string generate_fish_completion(const std::vector<SubcommandUsage>& subcommands);

}  // namespace cordon
