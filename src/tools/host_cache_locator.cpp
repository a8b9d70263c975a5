#include "tools/host_cache_locator.h"

#include <algorithm>
#include <cstdlib>

#include "base/error.h"
#include "base/files.h"
#include "base/format.h"
#include "base/paths.h"
#include "settings/base_directories.h"

namespace cordon {
namespace {

std::string strip_xml_comments(std::string text) {
  for (size_t start = 0; (start = text.find("<!--", start)) != std::string::npos;) {
    const size_t end = text.find("-->", start);
    text.erase(start, end == std::string::npos ? end : end - start);
  }
  return text;
}

std::string_view find_config_value(std::string_view text, std::string_view key) {
  if (!text.contains(key)) return {};
  if (const size_t tag = text.find(format_text("<{}>", key)); tag != std::string_view::npos) {
    text.remove_prefix(tag + key.size() + 2);
    return trim(text.substr(0, text.find('<')));
  }
  std::string_view value;
  for (const std::string_view line : split(text, '\n')) {
    const size_t equals = line.find('=');
    if (equals != std::string_view::npos && trim(line.substr(0, equals)) == key)
      value = trim(line.substr(equals + 1));
  }
  if (!value.starts_with('"') && !value.starts_with('\'')) return value;
  return value.substr(1, value.find(value[0], 1) - 1);
}

// Returns "" if `value` contains a reference that only the tool could expand.
std::string expand_home_in_value(std::string_view value, const std::string& home) {
  for (const std::string_view name : {"~", "$HOME", "${HOME}", "${env.HOME}", "${user.home}"}) {
    if (is_below(value, name)) return home + std::string(value.substr(name.size()));
  }
  return !value.contains('$') ? std::string(value) : "";
}

}  // namespace

std::string HostCacheLocator::expand_path(std::string_view path) const {
  for (const auto& [default_directory, variable] :
       {std::pair("~/.cache", "XDG_CACHE_HOME"), std::pair("~/.config", "XDG_CONFIG_HOME"),
        std::pair("~/.local/share", "XDG_DATA_HOME")}) {
    if (is_below(path, default_directory))
      return join_path(get_xdg_directory(variable, directories_, get_relative_path(default_directory, "~")),
                       get_relative_path(path, default_directory));
  }
  return join_path(path.starts_with('~') ? directories_.home : directories_.working, path.substr(2));
}

const std::string& HostCacheLocator::read_config_file(std::string_view file) {
  const auto [cached, is_new] = config_contents_.try_emplace(file);
  // Skip masked files: the sandbox's first processes are forks of this process, and must not inherit a masked
  // secret.
  const auto matches_file = [&](const PathSetting& mask) {
    return mask.path().real_path == resolve_path(expand_path(file)).real_path;
  };
  try {
    if (is_new && std::ranges::none_of(masks_, matches_file))
      cached->second = strip_xml_comments(read_file(expand_path(file)).value_or(""));
  } catch (const Error&) {
    // The tool cannot read the file either.
  }
  return cached->second;
}

std::string HostCacheLocator::resolve_source(std::string_view source) {
  const bool is_variable = source.starts_with('$');
  const size_t separator = is_variable ? 0 : source.find(':');
  if (separator == std::string_view::npos) return expand_path(source);
  const std::string_view rest = source.substr(separator + 1);
  const std::string key(rest.substr(0, rest.find('/')));
  std::string value;
  if (!is_variable) {
    value = expand_home_in_value(find_config_value(read_config_file(source.substr(0, separator)), key),
                                 directories_.home);
  } else if (const char* variable_value = getenv(key.c_str())) {
    value = variable_value;
  }
  if (key == "GOPATH") value = value.substr(0, value.find(':'));  // A list; Go writes to its first entry.
  if (value.empty() || value.contains('\0')) return "";
  return join_path(join_path(directories_.working, value), get_relative_path(rest, key));
}

std::string HostCacheLocator::find_cache(const KnownTool& tool) {
  for (const std::string_view source : split(tool.host_cache_sources, ' ')) {
    const bool must_exist = source.ends_with('?');
    std::string path = resolve_source(source.substr(0, source.size() - (must_exist ? 1 : 0)));
    if (!path.empty() && (!must_exist || access(path.c_str(), F_OK) == 0)) return path;
  }
  return "";
}

}  // namespace cordon
