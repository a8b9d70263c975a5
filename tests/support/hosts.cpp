#include "support/hosts.h"

#include <algorithm>
#include <cstdlib>

#include "base/linux/landlock.h"

namespace cordon::test {
namespace {

// Read before any TestEnvironment clears the environment variables.
const char* const kHostVariable = getenv("CORDON_TEST_HOST");
const std::string kSuiteHost = kHostVariable != nullptr && *kHostVariable != '\0' ? kHostVariable : "native";
std::string current_host = kSuiteHost;

std::string get_host_kind() {
  return current_host.substr(0, current_host.find(':'));
}

}  // namespace

Strings wrap_for_host(const std::string& host, const Strings& argv) {
  Strings wrapped_argv{"/opt/probe/emulate_host", host};
  wrapped_argv.insert(wrapped_argv.end(), argv.begin(), argv.end());
  return wrapped_argv;
}

Strings wrap_for_current_host(const Strings& argv) {
  return current_host == "native" ? argv : wrap_for_host(current_host, argv);
}

void select_host(const std::string& host) {
  current_host = host.empty() ? kSuiteHost : host;
}

void select_landlock_abi(int version) {
  current_host = get_host_kind() + ":" + std::to_string(std::min(version, landlock::get_abi_version()));
}

bool host_has_namespaces() {
  return get_host_kind() != "ubuntu" && get_host_kind() != "docker";
}

bool host_has_listener() {
  return get_host_kind() != "wsl-mirrored" && !get_host_kind().ends_with("-5.15");
}

int get_host_landlock_abi() {
  if (get_host_kind() == "no-landlock" || get_host_kind() == "bare-5.15") return 0;
  return current_host == get_host_kind() ? landlock::get_abi_version()
                                         : std::stoi(current_host.substr(get_host_kind().size() + 1));
}

}  // namespace cordon::test
