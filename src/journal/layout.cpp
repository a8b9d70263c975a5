#include "journal/layout.h"

#include "base/format.h"
#include "settings/base_directories.h"

namespace cordon::journal {

std::string get_store_directory(const BaseDirectories& directories) {
  return format_text("{}/{}", get_journal_root(directories), kFormatDirectory);
}

std::string get_project_journal(const BaseDirectories& directories) {
  return get_per_project_directory(get_store_directory(directories), directories.project);
}

// With the filesystem rules disabled, a command could read and forge the journal. There is no cache under
// sudo, where root would leave its files in another user's home directory.
bool is_enabled(const Policy& policy) {
  return policy.config().sandbox.has_journal() && !policy.files.is_disabled() &&
         !policy.host_paths.cache.empty();
}

std::string get_blob_name(BlobId blob, Category category) {
  return (category == Category::regenerable ? kRegenerableBlobPrefix : 'b') + std::to_string(blob);
}

}  // namespace cordon::journal
