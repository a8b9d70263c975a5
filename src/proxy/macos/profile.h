// The proxy's Seatbelt profile: allows the network and the system resolver, but none of the user's files.
#pragma once

namespace cordon::proxy {

inline constexpr const char* kProfile = R"sb((version 1)
(deny default)
(deny process-info* nvram* mach-priv-host-port file-link file-clone)
(allow process-info* (target self))
(allow network-outbound (remote ip) (literal "/private/var/run/mDNSResponder"))
(allow network-inbound network-bind (local ip))
(allow system-socket)
(allow sysctl-read (sysctl-name-prefix "hw.") (sysctl-name-prefix "net.") (sysctl-name-prefix "kern.os"))
(allow file-read-metadata)
(allow file-read* (subpath "/usr/lib") (subpath "/System/Library") (literal "/private/etc/hosts")
  (literal "/private/var/run/resolv.conf") (literal "/Library/Preferences/com.apple.networkd.plist"))
(allow mach-lookup (global-name "com.apple.dnssd.service") (global-name "com.apple.system.opendirectoryd.libinfo")
  (global-name "com.apple.system.notification_center") (global-name "com.apple.SystemConfiguration.DNSConfiguration"))
(allow ipc-posix-shm-read* (ipc-posix-name "apple.shm.notification_center"))
)sb";

}  // namespace cordon::proxy
