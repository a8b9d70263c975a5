// Derives a command's changes from its operation log and from the files as they are now.
#pragma once

#include <map>
#include <set>

#include "journal/categories.h"

namespace cordon::journal {

struct ReplayResult {
  Changes changes;
  std::map<BlobId, std::string> save_errors;
};

// `blob_names` are the files in `segment`. If the command ended at an unknown time, `last_activity_ns`
// is when it last wrote to the log.
ReplayResult replay_operations(std::vector<Operation> operations, const Fd& segment,
                               const std::set<std::string>& blob_names, PathClassifier classifier,
                               std::optional<int64_t> last_activity_ns);

}  // namespace cordon::journal
