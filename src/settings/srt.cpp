#include "settings/srt.h"

#include <algorithm>

#include "base/error.h"
#include "base/files.h"
#include "base/format.h"
#include "base/json.h"
#include "base/paths.h"
#include "settings/load.h"
#include "settings/named_file.h"
#include "settings/parse.h"

namespace cordon {
namespace {

// An srt document has the schema of the `sandbox` object.
std::vector<Entry> parse_document(std::string_view text, const std::string& name, Strings& warnings) {
  const Json root = parse_json(text, name);
  if (root.line == 0) fail("{} is empty; give it rules, or remove it to have srt's defaults", name);
  if (root.type != Json::Type::object)
    fail("{}:{}: the settings must be an object, in {{ }}", name, root.line);
  constexpr std::string_view kByteOrderMark = "\ufeff";
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  auto entries =
      parse_settings(format_text("{{\"sandbox\": {}\n}}", text), {Source::command_line, name}, warnings);
  // On Linux srt ignores allowUnixSockets, so an existing file that lists Docker's socket has never exposed
  // the host.
  std::erase_if(entries, [](const Entry& entry) { return entry.key == Key::allow_unix_sockets; });
  return entries;
}

void add_srt_defaults(const BaseDirectories& directories, std::vector<Entry>& entries) {
  const auto add_default = [&](Key key, std::string value) {
    entries.push_back({key, std::move(value), {Source::command_line, "srt's defaults"}});
  };
  for (const Key key : {Key::only_listed_writes, Key::only_listed_secrets, Key::strict_allowlist}) {
    if (!std::ranges::contains(entries, key, &Entry::key)) add_default(key, "true");
  }
  add_default(Key::deny_write, ".gitmodules");
  // Use lstat: any user can create a symlink in /tmp.
  for (const std::string& directory :
       Strings{"/tmp/claude", directories.home + "/.npm/_logs", directories.home + "/.claude/debug"}) {
    struct stat status{};
    if (lstat(directory.c_str(), &status) == 0 && S_ISDIR(status.st_mode))
      add_default(Key::allow_write, directory);
  }
}

// In srt, a path granted for writing is readable even inside a hidden directory.
std::vector<Entry> get_implied_read_grants(const Settings& settings, const std::string& name) {
  std::vector<Entry> read_grants;
  for (const Entry* grant : settings.find_all(Key::allow_write)) {
    const auto hides_ancestor = [&](const Entry* deny) {
      return deny->path.glob.empty() && is_below(grant->path.real_path, deny->path.real_path);
    };
    if (grant->origin.file == name &&
        std::ranges::any_of(settings.find_all(Key::deny_read), hides_ancestor)) {
      read_grants.push_back({Key::allow_read, grant->value, grant->origin});
    }
  }
  return read_grants;
}

}  // namespace

Settings parse_srt_settings(const BaseDirectories& directories, std::string_view document,
                            const std::string& name) {
  Strings warnings;
  CommandLineSettings source{.options = parse_document(document, name, warnings), .replaces_files = true};
  add_srt_defaults(directories, source.options);
  Settings settings = load_settings(directories, source);
  if (const auto read_grants = get_implied_read_grants(settings, name); !read_grants.empty()) {
    source.options.insert(source.options.end(), read_grants.begin(), read_grants.end());
    settings = load_settings(directories, source);
  }
  settings.warnings.insert(settings.warnings.end(), warnings.begin(), warnings.end());
  return settings;
}

Settings load_srt_settings(const BaseDirectories& directories, const std::string& file) {
  const std::string default_path = join_path(directories.home, ".srt-settings.json");
  const std::string path = file.empty() ? default_path : join_path(directories.working, file);
  std::string document = "{}";
  if (!file.empty() || get_file_status(path)) document = read_named_file(path).text;
  Settings settings = parse_srt_settings(directories, document, path);
  // The settings files of cordon's own subcommands stay protected, although they are not read.
  for (const std::string& source :
       {path, default_path, directories.get_local_settings_file(),
        directories.user_settings + "/settings.json", join_path(directories.project, ".claude/settings.json"),
        join_path(directories.working, ".claude/settings.json")}) {
    if (!is_within(source, "/dev") && !is_within(source, "/proc")) settings.files.push_back(source);
  }
  return settings;
}

}  // namespace cordon
