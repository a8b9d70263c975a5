// A rule for one operation overrides a rule for its wildcard family regardless of their order, so a later
// deny rule may have no effect. Each file operation therefore has one allow rule, whose filter excludes the
// denied paths.
#include "sandbox/macos/seatbelt/profile.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/format.h"
#include "sandbox/macos/seatbelt/hidden_paths.h"
#include "sandbox/macos/seatbelt/patterns.h"
#include "sandbox/macos/seatbelt/writable_paths.h"
#include "tools/devices.h"

namespace cordon::seatbelt {
namespace {

constexpr std::string_view kProcessRules = R"sb(
; "deny default" leaves these allowed.
(deny process-info* nvram* mach-priv-host-port)
(allow process-exec process-fork)
(allow signal process-info* mach-priv-task-port (target same-sandbox))
; These two commands of fcntl change a file through a descriptor that is open only for reading.
(deny system-fcntl (fcntl-command 80 110))

; Not kern.procargs2, which shows another process's environment.
(allow sysctl-read
  (sysctl-name-prefix "hw.") (sysctl-name-prefix "machdep.cpu.") (sysctl-name-prefix "kern.os")
  (sysctl-name-prefix "kern.max") (sysctl-name-prefix "kern.proc.pid.") (sysctl-name-prefix "kern.proc.pgrp.")
  (sysctl-name-prefix "net.routetable.") (sysctl-name-prefix "sysctl.proc_")
  (sysctl-name "kern.argmax" "kern.boottime" "kern.hostname" "kern.ngroups" "kern.secure_kernel"
               "kern.usrstack64" "kern.version" "machdep.ptrauth_enabled" "vm.loadavg"))

; A service acts outside the sandbox, so there is none for the keychain, the clipboard, opening
; applications, Apple events, DNS or certificate checks, which fetch what a certificate names.
(allow mach-lookup
  (global-name "com.apple.system.opendirectoryd.libinfo")     ; getpwuid and getgrgid
  (global-name "com.apple.system.opendirectoryd.membership")  ; groups and access lists
  (global-name "com.apple.system.notification_center")        ; the C library's caches and time zone
  (global-name "com.apple.bsd.dirhelper")                     ; confstr, which Xcode's tools call
  (global-name "com.apple.logd"))                             ; the system's log

; The notification centre's counters, and what Python's multiprocessing and OpenMP need.
(allow ipc-posix-shm-read* (ipc-posix-name "apple.shm.notification_center"))
(allow ipc-posix-shm* (ipc-posix-name-prefix "/psm_") (ipc-posix-name-prefix "/__KMP_REGISTERED_LIB_"))
(allow ipc-posix-sem)
(allow pseudo-tty)
(allow system-socket (socket-domain AF_UNIX))
(allow file-read-metadata)
)sb";

class ProfileBuilder {
 public:
  explicit ProfileBuilder(const std::string& sandbox_tag)
      : message_("(with message " + quote_sbpl_string(sandbox_tag) + ")"),
        text_(format_text("(version 1)\n(deny default {})\n{}(allow mach-lookup (global-name {}))\n",
                          message_, kProcessRules, quote_sbpl_string(sandbox_tag))) {}

  Filter define_filter(const char* name, const Filter& filter) {
    if (filter.never_matches()) return filter;
    text_ += format_text("\n(define {}\n  {})\n", name, filter.to_sbpl());
    return Filter(name);
  }

  void add_allow_rule(const char* operations, const Filter& filter) {
    if (!filter.never_matches()) text_ += format_text("\n(allow {}\n  {})\n", operations, filter.to_sbpl());
  }

  void add_deny_rule(const char* operations, const Filter& filter) {
    if (!filter.never_matches())
      text_ += format_text("\n(deny {}\n  {} {})\n", operations, filter.to_sbpl(), message_);
  }

  const std::string& text() const { return text_; }

 private:
  std::string message_;
  std::string text_;
};

// Reading the user's other terminals would reveal what is typed there.
Filter match_terminals() {
  return Filter::regex("^/dev/[pt]ty[^/]");
}

Filter match_sandbox_devices(const LaunchParameters& launch) {
  // The kernel grants this extension to the creator of the pseudo-terminal.
  Filter devices = match_terminals() & Filter("(extension \"com.apple.sandbox.pty\")");
  for (const std::string_view path : kStandardDevices) devices |= Filter::literal(path);
  devices |= Filter::literal("/dev/ptmx") | Filter::literal("/dev/dtracehelper") | Filter::subpath("/dev/fd");
  return launch.terminal.empty() ? devices : devices | Filter::literal(launch.terminal);
}

void add_file_rules(const Policy& policy, const LaunchParameters& launch, ProfileBuilder& profile) {
  const PinnedAncestors pinned_ancestors(policy.files);
  const HiddenPaths hidden_paths = find_hidden_paths(policy.files.read_rules(), pinned_ancestors);
  const WritablePaths writable = policy.files.is_disabled()
                                     ? WritablePaths{Filter::subpath("/")}
                                     : find_writable_paths(policy, pinned_ancestors, launch.derived_rules);
  const Filter everything = Filter::subpath("/");
  const Filter devices = profile.define_filter("own-devices", match_sandbox_devices(launch));
  const Filter hidden = profile.define_filter(
      "hidden-paths", hidden_paths.paths | match_terminals() | Filter::subpath(launch.sessions_directory));
  const Filter writable_paths = profile.define_filter("writable-paths", writable.paths.without(hidden));
  const Filter pinned_paths = profile.define_filter(
      "anchored-paths", writable.pinned | hidden_paths.ancestors |
                            pinned_ancestors.match_path_and_ancestors(launch.sessions_directory));
  const Filter changeable =
      profile.define_filter("changeable-paths", writable_paths.without(writable.deny_filters.modification));
  const Filter creatable = profile.define_filter(
      "creatable-paths", writable_paths.without(pinned_paths | writable.deny_filters.creation));
  const Filter removable = profile.define_filter(
      "removable-paths", writable_paths.without(pinned_paths | writable.deny_filters.removal));
  const Filter unrestricted = profile.define_filter("free-paths", changeable & creatable & removable);

  // Every program reads "/" at startup.
  profile.add_allow_rule("file-read*", everything.without(hidden) | Filter::literal("/") | devices);
  profile.add_allow_rule("file-write*", unrestricted);
  profile.add_allow_rule("file-write-create", creatable);
  profile.add_allow_rule("file-write-unlink", removable);
  profile.add_allow_rule("file-write-data", changeable | devices);
  profile.add_allow_rule(
      "file-write-mode file-write-owner file-write-times file-write-flags file-write-xattr", changeable);
  // A hard link or clone would escape the path rules. "deny default" does not cover these operations either.
  profile.add_deny_rule("file-link", everything.without(unrestricted));
  profile.add_deny_rule("file-clone", hidden);

  profile.add_allow_rule("file-ioctl", devices | changeable);
  profile.add_deny_rule("file-ioctl", Filter("(ioctl-command TIOCSTI)"));
}

// A connection that Seatbelt allows bypasses the proxy, and Seatbelt's "localhost" matches both IPv4 and
// IPv6.
bool can_bypass_proxy(uint16_t port, const HostRules& rules) {
  return std::ranges::all_of(std::array{"localhost", "127.0.0.1", "[::1]"}, [&](const char* host) {
    return rules.check_target(Target::parse(host, port).value()).allowed;
  });
}

void check_no_local_port_is_denied(const NetworkConfig& network) {
  for (const HostSetting& deny : network.list_denied_hosts()) {
    const auto target = Target::parse(trim(deny.source.text()), 1);
    if (target && target->host.is_local()) {
      fail(
          "on macOS allowLocalBinding opens every port of localhost, so {} cannot be enforced; turn it off, "
          "and use --publish",
          deny.source.describe());
    }
  }
}

void add_network_rules(const Policy& policy, const LaunchParameters& launch, ProfileBuilder& profile) {
  const auto match_loopback = [](const char* side, const std::string& port) {
    return Filter(format_text("({} tcp {})", side, quote_sbpl_string("localhost:" + port)));
  };
  // Only the temp directory is guaranteed to contain no host socket.
  Filter outbound = Filter::subpath(policy.host_paths.temp);
  for (const PathRule& rule : policy.unix_sockets.allows())
    outbound |= match_subtree(rule.pattern, Approximation::subset);
  outbound = outbound.without(Filter::subpath(launch.sessions_directory));
  Filter inbound = outbound;
  outbound |= match_loopback("remote", std::to_string(launch.proxy_port));

  const NetworkConfig network = policy.config().network;
  for (const PortSetting& setting : network.list_local_ports()) {
    const uint16_t port = setting.get_port();
    if (can_bypass_proxy(port, policy.hosts)) outbound |= match_loopback("remote", std::to_string(port));
  }
  for (const PortSetting& setting : network.list_published_ports()) {
    const std::string port = std::to_string(setting.get_port());
    outbound |= match_loopback("remote", port);
    inbound |= match_loopback("local", port);
  }
  if (network.allows_local_binding()) {
    check_no_local_port_is_denied(network);
    inbound |= match_loopback("local", "*");
    outbound |= match_loopback("remote", "*");
  }
  profile.add_allow_rule("network-outbound", outbound);
  profile.add_allow_rule("network-bind network-inbound", inbound);
}

}  // namespace

std::string make_profile(const Policy& policy, const LaunchParameters& launch) {
  if (policy.config().files.find_private_tmp())
    fail("macOS cannot give a command a /tmp of its own; turn privateTmp off");
  ProfileBuilder profile(launch.sandbox_tag);
  add_file_rules(policy, launch, profile);
  add_network_rules(policy, launch, profile);
  return profile.text();
}

}  // namespace cordon::seatbelt
