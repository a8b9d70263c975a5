#include "session/server/session_grants.h"

#include <algorithm>

#include "base/error.h"
#include "protocol/settings_encoding.h"
#include "settings/grants.h"

namespace cordon {

void SessionGrants::add_grants(const std::vector<session::Grant>& grants) {
  // Leaves room for the other members of a message, and for each grant's length fields.
  constexpr size_t kMaxTotalBytes = Channel::kMaxBytes / 2;
  std::vector<session::Grant> merged = grants_;
  for (const session::Grant& grant : grants) {
    if (!std::ranges::contains(merged, grant)) merged.push_back(grant);
  }
  size_t total_bytes = 0;
  for (const auto& [key_name, value] : merged) total_bytes += key_name.size() + value.size();
  if (total_bytes > kMaxTotalBytes)
    fail("a session's grants are limited to {} bytes; use --scope project", kMaxTotalBytes);
  grants_ = std::move(merged);
}

void SessionGrants::remove_grants(const std::vector<session::Grant>& grants) {
  std::erase_if(grants_, [&](const session::Grant& grant) { return std::ranges::contains(grants, grant); });
}

std::string SessionGrants::apply_to_settings(const std::string& encoded_settings) const {
  if (grants_.empty()) return encoded_settings;
  std::vector<Entry> entries;
  for (const auto& [key_name, value] : grants_) {
    const auto key_info = std::ranges::find(get_all_keys(), key_name, &KeyInfo::name);
    if (key_info != get_all_keys().end())
      entries.push_back({key_info->key, value, {Source::command_line, session::kGrantOrigin}});
  }
  Settings settings = decode_settings(encoded_settings);
  cordon::add_grants(settings, std::move(entries));
  return encode_settings(settings);
}

}  // namespace cordon
