// The two managed sources: the administrator's files, and Claude Code's cache of server-managed settings.
#pragma once

#include <string>
#include <vector>

#include "settings/settings.h"

namespace cordon {

// Returns the administrator's files from highest to lowest precedence. The last file need not exist.
Strings list_managed_files(const BaseDirectories& directories);

std::string get_server_managed_file(const BaseDirectories& directories);

enum class ServerPolicy {
  absent,
  replaces_files,  // managedSourcesBehavior is "first-wins", the default.
  merges_with_files,
};

ServerPolicy classify_server_policy(const std::string& text, const std::string& file);

// Throws if the managed `file` names a policyHelper, whose restrictions cordon cannot read.
void reject_policy_helper(const std::string& text, const std::string& file);

// Returns the managed entries in precedence order, and appends those without effect to `ignored`. The server
// cache is in a user-owned directory, so it overrides no restriction or lock in the administrator's files.
std::vector<Entry> combine_managed_sources(std::vector<Entry> file_entries, std::vector<Entry> server_entries,
                                           ServerPolicy policy, std::vector<IgnoredEntry>& ignored);

}  // namespace cordon
