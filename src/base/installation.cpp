#include "base/installation.h"

#include "base/paths.h"
#include "base/system.h"

namespace cordon {
namespace {

constexpr std::string_view kHelperSubdirectory = "libexec/cordon";

const std::string& get_cached_executable_path() {
  static const std::string kProgram = find_executable_path();
  return kProgram;
}

bool is_helper_executable() {
  return get_parent_directory(get_cached_executable_path()).ends_with(kHelperSubdirectory);
}

std::string_view get_install_prefix() {
  const std::string_view grandparent =
      get_parent_directory(get_parent_directory(get_cached_executable_path()));
  return is_helper_executable() ? get_parent_directory(grandparent) : grandparent;
}

}  // namespace

std::string get_cordon_path() {
  return is_helper_executable() ? join_path(get_install_prefix(), "bin/cordon")
                                : get_cached_executable_path();
}

std::string get_helper_directory() {
  return join_path(get_install_prefix(), kHelperSubdirectory);
}

std::string get_helper_path(std::string_view name) {
  return join_path(get_helper_directory(), name);
}

std::string get_helper_path(std::string_view name, std::string_view cordon_path) {
  return join_path(join_path(get_parent_directory(get_parent_directory(cordon_path)), kHelperSubdirectory),
                   name);
}

}  // namespace cordon
