#include "tools/secrets/config_fields.h"

#include <array>

#include "base/paths.h"
#include "base/text.h"
#include "tools/secrets/characters.h"

namespace cordon {
namespace {

// A file has the first format one of whose suffixes ends its path.
constexpr auto kFormatSuffixes = std::to_array<std::pair<ConfigFormat, std::string_view>>({
    {ConfigFormat::shell,
     "sh shrc shenv profile login logout aliases functions exports shrc.local env.local /.env /.envrc "
     "/.extra "
     "/.secrets /.mavenrc /fish_variables"},
    {ConfigFormat::xml, ".xml /nuget.config"},
    {ConfigFormat::json, ".json .jsonc"},
    {ConfigFormat::toml, ".toml /.cargo/config"},
    {ConfigFormat::yaml, ".yml .yaml condarc mambarc gemrc bundle/config"},
    {ConfigFormat::properties, ".properties"},
    {ConfigFormat::code, ".gradle .kts .groovy .sbt .lua .js .py .rb .nu .ps1 /.terraformrc"},
    {ConfigFormat::spaced_ini, "curlrc /.yarnrc"},
});

}  // namespace

ConfigFormat get_config_format(std::string_view path) {
  const std::string lower_path = to_ascii_lower(path);
  for (auto [format, suffixes] : kFormatSuffixes) {
    for (; !suffixes.empty(); skip_prefix(suffixes, " ")) {
      if (lower_path.ends_with(take_until(suffixes, " "))) return format;
    }
  }
  const std::string_view name = get_basename(path);
  return name.starts_with(".bash") || name.starts_with(".zsh") ? ConfigFormat::shell : ConfigFormat::ini;
}

ConfigFields scan_config(std::string_view text, ConfigFormat format) {
  ConfigFields fields;
  skip_prefix(text, "\ufeff");
  if (format == ConfigFormat::shell) {
    scan_assignments(text, ConfigField::kNoParent, fields);
  } else {
    if (format == ConfigFormat::xml)
      scan_xml(text, fields);
    else if (format == ConfigFormat::json || format == ConfigFormat::toml || format == ConfigFormat::code)
      scan_tokens(text, format, ConfigField::kNoParent, fields);
    else
      scan_lines(text, format, fields);
    for (size_t index = 0, count = fields.size(); index < count; ++index)
      scan_assignments(fields[index].value, index, fields);
  }
  return fields;
}

}  // namespace cordon
