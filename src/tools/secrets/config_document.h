// The fields and the secrets of one configuration file or environment variable.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tools/secrets/config_fields.h"
#include "tools/secrets/secret_shapes.h"

namespace cordon {

struct ConfigSecret {
  std::string_view text;  // As written; for a reference, the name of the variable or property.
  ValueEncoding encoding = ValueEncoding::plain;
  size_t field = ConfigField::kNoParent;  // The field whose value holds the secret, if any.
  std::optional<UrlParts> url;            // The URL whose login holds the secret.
  uint64_t seed = 0;                      // For `make_placeholder`.
};

// Every view points into the text or the name that was parsed, which must outlive the document.
struct ConfigDocument {
  std::string_view text;
  ConfigFields fields;
  std::vector<ConfigSecret> secrets;     // In the order of `text`, without overlaps.
  std::vector<ConfigSecret> references;  // What stands where a secret would, as ${NPM_TOKEN} does.

  // The last components of `path` select the format.
  static ConfigDocument parse_file(std::string_view path, std::string_view text);
  // The first field is the variable itself. Its placeholders equal those of its export in a shell script.
  static ConfigDocument parse_variable(std::string_view name, std::string_view value);

  // Returns `text` with a placeholder for each secret.
  std::string mask_secrets() const;
};

bool is_secret_variable(std::string_view name, std::string_view value);

// Returns the host or URL of a bundler credential such as BUNDLE_GEMS__EXAMPLE__COM, or "" for any other key.
std::string get_bundler_source(std::string_view key);

}  // namespace cordon
