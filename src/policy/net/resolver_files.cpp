#include "policy/net/resolver_files.h"

#include <algorithm>

#include "net/host_name.h"

namespace cordon {
namespace {

// Ad-blocking lists map thousands of names to the loopback address.
constexpr size_t kMaxLoopbackNames = 64;

// Returns the whitespace-separated words of `line`, ignoring any comment.
Strings split_config_line(std::string_view line) {
  std::string text(line.substr(0, line.find('#')));
  std::replace_if(text.begin(), text.end(), [](char c) { return c == '\t' || c == '\r'; }, ' ');
  const auto words = split(text, ' ');
  return {words.begin(), words.end()};
}

bool contains_ignoring_case(const Strings& words, std::string_view word) {
  return std::any_of(words.begin(), words.end(),
                     [&](const std::string& candidate) { return equals_ignoring_case(candidate, word); });
}

}  // namespace

std::optional<std::string> rewrite_hosts_file(std::string_view hosts, std::string_view machine_name) {
  std::string output;
  bool is_changed = false;
  bool has_localhost = false;
  bool has_machine_name = !Host::parse(machine_name);
  for (const std::string_view line : split(hosts, '\n')) {
    const Strings words = split_config_line(line);
    if (words.empty()) continue;
    const auto address = Address::parse(words[0]);
    // Debian's hosts file lists IPv6 multicast groups, such as ip6-allnodes.
    if (address && words.size() == 2 && words[1].starts_with("ip6-") && !address->is_loopback()) continue;
    if (!address || !address->is_loopback()) {
      is_changed = true;
      continue;
    }
    output += join(words, " ") + "\n";
    has_localhost |= contains_ignoring_case(words, "localhost");
    has_machine_name |= contains_ignoring_case(words, machine_name);
  }
  if (!is_changed && has_localhost && has_machine_name) return std::nullopt;
  if (!has_localhost) output.insert(0, "127.0.0.1 localhost\n::1 localhost\n");
  if (!has_machine_name) output += "127.0.0.1 " + std::string(machine_name) + "\n";
  return output;
}

std::optional<std::string> rewrite_nsswitch_file(std::string_view nsswitch) {
  constexpr std::string_view kRequiredHostsLine = "hosts: files dns";
  std::string output;
  bool has_required_line = false;
  bool is_changed = false;
  for (const std::string_view line : split(nsswitch, '\n')) {
    if (trim(line.substr(0, line.find(':'))) != "hosts") {
      output.append(line).append("\n");
    } else {
      (join(split_config_line(line), " ") == kRequiredHostsLine ? has_required_line : is_changed) = true;
    }
  }
  if (has_required_line && !is_changed) return std::nullopt;
  return output.append(kRequiredHostsLine).append("\n");
}

Strings parse_loopback_names(std::string_view hosts) {
  Strings names;
  for (const std::string_view line : split(hosts, '\n')) {
    const Strings words = split_config_line(line);
    const auto address = words.empty() ? std::nullopt : Address::parse(words[0]);
    if (!address || !address->is_loopback()) continue;
    for (size_t index = 1; index < words.size(); ++index) {
      if (names.size() == kMaxLoopbackNames) return names;
      const auto host = Host::parse(words[index]);
      if (host && !contains_ignoring_case(names, host->name)) names.push_back(host->name);
    }
  }
  return names;
}

}  // namespace cordon
