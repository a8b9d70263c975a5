#include "settings/trust.h"

#include "base/error.h"
#include "base/files.h"
#include "base/format.h"
#include "base/json.h"
#include "base/paths.h"
#include "settings/base_directories.h"
#include "settings/expand.h"

namespace cordon {
namespace {

constexpr long kTrustFormat = 1;

std::pair<std::string, std::string> get_grant_identity(const Entry& grant) {
  // Trusting a name with an escaped wildcard must not trust the glob of the same spelling.
  const std::string resolved_value = grant.value.contains('\\') && !grant.path.real_path.empty()
                                         ? join_path(escape_glob(grant.path.real_path), grant.path.glob)
                                         : grant.get_resolved_value();
  // JSON cannot represent invalid UTF-8 in a path. Escaping backslashes first keeps distinct paths distinct.
  std::string value;
  for (const char c : resolved_value) value += c == '\\' ? std::string("\\\\") : std::string(1, c);
  return {std::string(get_key_info(grant.key).name), escape_unprintable(value)};
}

}  // namespace

std::string get_trust_record_path(const BaseDirectories& directories) {
  return get_per_project_directory(directories.state, directories.project) + "/trust.json";
}

std::string describe_grant(const Entry& grant) {
  const std::string target = grant.get_resolved_value();
  return format_text("{}{}  ({})", grant.describe(), target == grant.value ? "" : " = " + target,
                     grant.origin.describe());
}

TrustRecord TrustRecord::load(const BaseDirectories& directories) {
  const std::string path = get_trust_record_path(directories);
  TrustRecord record;
  const auto text = read_file(path);
  if (!text) return record;
  const Json root = parse_json(*text, path);
  if (root.items.empty()) return record;
  const Json* format = root.find("format");
  if (format == nullptr || format->text != std::to_string(kTrustFormat)) {
    fail("{}: unsupported trust record format; upgrade cordon, or run `cordon trust --revoke`", path);
  }
  const auto read_grants = [&](std::string_view name, Grants& grants) {
    const Json* list = root.find(name);
    if (list == nullptr) return;
    for (const Json& item : list->items) {
      const Json* key = item.find("key");
      const Json* value = item.find("value");
      if (key != nullptr && value != nullptr) grants.emplace(key->text, value->text);
    }
  };
  read_grants("accepted", record.accepted_);
  read_grants("declined", record.declined_);
  return record;
}

bool TrustRecord::is_accepted(const Entry& grant) const {
  return accepted_.contains(get_grant_identity(grant));
}

bool TrustRecord::was_declined(const Entry& grant) const {
  return declined_.contains(get_grant_identity(grant));
}

void TrustRecord::accept(const BaseDirectories& directories, const std::vector<Entry>& grants) {
  update_record(directories, [&](TrustRecord& record) {
    for (const Entry& grant : grants) record.accepted_.insert(get_grant_identity(grant));
  });
}

bool TrustRecord::withdraw(const BaseDirectories& directories, const Entry& grant) {
  if (!load(directories).is_accepted(grant)) return false;
  update_record(directories, [&](TrustRecord& record) { record.accepted_.erase(get_grant_identity(grant)); });
  return true;
}

void TrustRecord::decline(const BaseDirectories& directories, const std::vector<Entry>& grants) {
  update_record(directories, [&](TrustRecord& record) {
    for (const Entry& grant : grants) record.declined_.insert(get_grant_identity(grant));
  });
}

void TrustRecord::revoke(const BaseDirectories& directories) {
  const std::string path = get_trust_record_path(directories);
  if (unlink(path.c_str()) != 0 && !is_missing_path_errno()) fail_errno("remove", path);
}

void TrustRecord::update_record(const BaseDirectories& directories,
                                const std::function<void(TrustRecord&)>& change) {
  const std::string path = get_trust_record_path(directories);
  create_directories(std::string(get_parent_directory(path)), 0700);
  const Fd lock = acquire_settings_lock(directories);
  TrustRecord record = load(directories);
  change(record);
  const auto to_list = [](const Grants& grant_set) {
    Json items = Json::array();
    for (const auto& [key, value] : grant_set) {
      items.items.push_back(Json::object({{"key", Json::string(key)}, {"value", Json::string(value)}}));
    }
    return items;
  };
  const Json root = Json::object({{"format", Json::number(kTrustFormat)},
                                  {"project", Json::string(directories.project)},
                                  {"accepted", to_list(record.accepted_)},
                                  {"declined", to_list(record.declined_)}});
  replace_file(path, to_json(root, 2) + "\n", 0600);
}

}  // namespace cordon
