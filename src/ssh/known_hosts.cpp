#include "ssh/known_hosts.h"

#include <algorithm>

#include "base/format.h"
#include "ssh/agents.h"
#include "ssh/messages.h"

namespace cordon::ssh {
namespace {

constexpr uint16_t kSshPort = 22;

// Host names in `files` may be hashed, so ssh-keygen performs the lookup.
std::string find_known_hosts_entries(const std::string& name, const Strings& files) {
  std::string lines;
  for (const std::string& file : files)
    lines += run_openssh_tool({"ssh-keygen", "-F", name, "-f", file}).value_or("");
  return lines;
}

bool is_key_trusted(std::string entries, const PublicKey& key) {
  // A server may present a certificate for a key that is listed as a plain key.
  const std::string certified_fingerprint =
      key.format_line().find("-cert-") == std::string::npos ? "" : compute_fingerprint(key);
  std::ranges::replace(entries, '\t', ' ');
  bool is_listed = false;
  for (const std::string_view line : split(entries, '\n')) {
    const auto words = split(line, ' ');
    if (words.size() < 3 || words[0].starts_with('#')) continue;
    const bool is_revoked = words[0] == "@revoked";
    const auto listed_key = PublicKey::parse(line.substr(words[is_revoked ? 2 : 1].data() - line.data()));
    if (!listed_key ||
        (listed_key->blob != key.blob &&
         (certified_fingerprint.empty() || compute_fingerprint(*listed_key) != certified_fingerprint)))
      continue;
    if (is_revoked) return false;
    is_listed = true;
  }
  return is_listed;
}

}  // namespace

std::optional<std::string> find_host_by_key(const std::string& key, const std::vector<Target>& targets,
                                            const Strings& files) {
  for (const Target& target : targets) {
    const std::string name = target.host.address ? target.host.address->to_string() : target.host.name;
    // Like ssh, also look up the name without a port.
    std::string entries = find_known_hosts_entries(name, files);
    if (target.port != kSshPort)
      entries += find_known_hosts_entries(format_text("[{}]:{}", name, target.port), files);
    if (is_key_trusted(std::move(entries), {key})) return target.host.name;
  }
  return std::nullopt;
}

}  // namespace cordon::ssh
