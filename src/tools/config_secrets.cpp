#include "tools/config_secrets.h"

#include "tools/secrets/config_document.h"

namespace cordon {

std::string mask_config_secrets(std::string_view path, std::string_view text) {
  return ConfigDocument::parse_file(path, text).mask_secrets();
}

}  // namespace cordon
