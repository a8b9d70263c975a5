#include "tools/pnpm_store.h"

#include "base/error.h"
#include "base/files.h"
#include "base/paths.h"

namespace cordon {

std::optional<bool> is_installed_from_pnpm_store(const std::string& project, const std::string& store) try {
  const Fd record = open_no_symlinks(AT_FDCWD, join_path(project, "node_modules/.modules.yaml"),
                                     O_RDONLY | O_NONBLOCK | O_NOCTTY);
  if (!record) return std::nullopt;
  return read_all(record.get(), "pnpm's record").contains(store + "/v");
} catch (const Error&) {
  return std::nullopt;
}

Strings list_pnpm_store_variables(const std::string& project, const std::string& store) {
  const std::optional<bool> uses_store = is_installed_from_pnpm_store(project, store);
  if (uses_store == false) return {};
  // Versions before 11 read only npm's form, about which npm itself warns.
  if (uses_store.has_value() || might_exist(join_path(project, "pnpm-lock.yaml")))
    return {"pnpm_config_store_dir", "npm_config_store_dir"};
  return {"pnpm_config_store_dir"};
}

}  // namespace cordon
