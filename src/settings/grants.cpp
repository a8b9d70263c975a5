#include "settings/grants.h"

#include "settings/expand.h"
#include "settings/home_deny.h"
#include "settings/merge.h"
#include "settings/outside_reads.h"

namespace cordon {

std::vector<IgnoredEntry> add_grants(Settings& settings, std::vector<Entry> grants) {
  const BaseDirectories& directories = settings.directories;
  // These entries depend on the write grants, so they are derived again below.
  std::erase_if(settings.entries,
                [](const Entry& entry) { return entry.declared_key == Key::block_outside_reads; });
  std::vector<IgnoredEntry> ignored_grants;
  for (Entry& grant : expand_entries(std::move(grants), directories.project, directories)) {
    if (const auto reason = find_grant_ignore_reason(settings, grant)) {
      ignored_grants.push_back({std::move(grant), *reason});
    } else {
      settings.entries.push_back(std::move(grant));
    }
  }
  exempt_work_paths_from_home_deny(settings);
  block_outside_reads(settings);
  return ignored_grants;
}

}  // namespace cordon
