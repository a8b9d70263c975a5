#include "policy/net/resolver_overrides.h"

#include <sys/utsname.h>

#include <algorithm>
#include <array>

#include "base/files.h"
#include "base/format.h"
#include "policy/net/resolver_files.h"

namespace cordon {
namespace {

constexpr size_t kMaxResolverFileSize = 64 << 10;

// Returns the complete lines in the first `kMaxResolverFileSize` bytes of `path`, or an empty string if the
// file is hidden or unreadable.
std::string read_leading_lines(const Policy& policy, const std::string& path) {
  const Fd file(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  if (!file || policy.files.read_rules().is_hidden(resolve_path(path).real_path)) return "";
  std::array<char, kMaxResolverFileSize> bytes;
  const std::string_view text(bytes.data(),
                              std::max<ssize_t>(read(file.get(), bytes.data(), bytes.size()), 0));
  if (text.size() < bytes.size()) return std::string(text);
  // Append an invalid entry, so that a truncated file is never treated as needing no change.
  return std::string(text.substr(0, text.rfind('\n') + 1)) + "cut\n";
}

std::string get_machine_name() {
  utsname system_info{};
  uname(&system_info);
  return system_info.nodename;
}

}  // namespace

std::vector<std::pair<std::string, std::string>> build_resolver_overrides(const Policy& policy,
                                                                          DnsTransport transport) {
  std::vector<std::pair<std::string, std::string>> overrides{
      {"/etc/resolv.conf",
       std::string(kSandboxResolvConf) + (transport == DnsTransport::tcp ? "options use-vc\n" : "")}};
  if (auto hosts = rewrite_hosts_file(read_leading_lines(policy, "/etc/hosts"), get_machine_name())) {
    overrides.emplace_back("/etc/hosts", std::move(*hosts));
  }
  if (auto nsswitch = rewrite_nsswitch_file(read_leading_lines(policy, "/etc/nsswitch.conf"))) {
    overrides.emplace_back("/etc/nsswitch.conf", std::move(*nsswitch));
  }
  return overrides;
}

bool is_resolver_file(std::string_view path) {
  return path == "/etc/resolv.conf" || path == "/etc/hosts" || path == "/etc/nsswitch.conf";
}

Strings list_sandbox_loopback_names(const Policy& policy, const Address& sandbox_address) {
  const std::string sandbox_entries = format_text("127.0.0.1 localhost 127.0.0.1 {} {} 0.0.0.0\n",
                                                  get_machine_name(), sandbox_address.to_string());
  return parse_loopback_names(sandbox_entries + read_leading_lines(policy, "/etc/hosts"));
}

}  // namespace cordon
