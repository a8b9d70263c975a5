// Reads every settings source and merges them.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "settings/settings.h"

namespace cordon {

struct CommandLineSettings {
  std::vector<Entry> options;   // Each has key, value and origin set.
  Strings documents;            // Each --settings argument: a file path or inline JSON.
  bool replaces_files = false;  // If true, managed settings are the only other source read.
  // The contents of each pipe in `documents`, cached so that a reload does not read EOF and drop the pipe's
  // rules.
  mutable std::map<std::string, std::string> pipe_contents;
};

Settings load_settings(const BaseDirectories& directories, const CommandLineSettings& command_line);

// Returns the grants in the project's files that are not yet trusted.
std::vector<Entry> get_untrusted_grants(const Settings& settings);

// Returns the notices about settings that do not take effect as written.
Strings get_settings_notices(const Settings& settings);

}  // namespace cordon
