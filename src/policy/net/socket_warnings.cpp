#include "policy/net/socket_warnings.h"

#include <array>

#include "base/format.h"
#include "base/paths.h"
#include "policy/fs/path_pattern.h"

namespace cordon {
namespace {

struct PrivilegedService {
  std::string_view socket;  // The default path. A socket at another path is recognized by its basename.
  std::string_view name;
};

constexpr std::array<PrivilegedService, 11> kRootServices{{
    {"/run/docker.sock", "Docker"},
    {"/run/containerd/containerd.sock", "containerd"},
    {"/run/podman/podman.sock", "Podman"},
    {"/run/crio/crio.sock", "CRI-O"},
    {"/run/buildkit/buildkitd.sock", "BuildKit"},
    {"/run/libvirt/libvirt-sock", "libvirt"},
    {"/run/snapd.socket", "snapd"},
    {"/run/dbus/system_bus_socket", "the system bus"},
    {"/var/lib/lxd/unix.socket", "LXD or Incus"},
    {"/var/lib/incus/unix.socket", "LXD or Incus"},
    {"/var/snap/lxd/common/lxd/unix.socket", "LXD or Incus"},
}};

std::string_view find_root_service(const PathSetting& grant) {
  const PathPattern pattern = make_path_pattern(grant.path(), grant);
  for (const auto& [socket, name] : kRootServices) {
    const std::string_view socket_name = get_basename(socket);
    if (pattern.matches_subtree(socket) || get_basename(grant.get_resolved_path()) == socket_name ||
        get_basename(grant.text()) == socket_name)
      return name;
  }
  return {};
}

// The D-Bus session bus and systemd's user manager start programs as the user.
bool allows_user_services(const PathSetting& grant) {
  constexpr std::string_view kUserRuntimeRoot = "/run/user";
  if (!is_within(grant.path().real_path, kUserRuntimeRoot)) return false;
  const auto components = split(get_relative_path(grant.path().real_path, kUserRuntimeRoot), '/');
  const std::string runtime_directory = join_path(kUserRuntimeRoot, components.empty() ? "0" : components[0]);
  const PathPattern pattern = make_path_pattern(grant.path(), grant);
  return pattern.matches_subtree(runtime_directory + "/bus") ||
         pattern.matches_subtree(runtime_directory + "/systemd/private");
}

}  // namespace

Strings list_socket_warnings(const Config& config) {
  Strings warnings;
  const auto add_warning = [&](const Setting& setting, std::string_view message) {
    warnings.push_back(format_text("{}: {} {}", setting.origin().describe(), setting.describe(), message));
  };
  if (const std::optional<Setting> grant = config.network.find_all_unix_sockets_grant()) {
    add_warning(*grant,
                "allows every Unix socket on this machine, and a socket such as Docker's is equivalent to "
                "root access");
  }
  for (const PathSetting& grant : config.network.list_unix_sockets()) {
    if (const std::string_view service = find_root_service(grant); !service.empty()) {
      add_warning(
          grant,
          format_text("lets the command control {}, which is equivalent to root access on this machine",
                      service));
    } else if (allows_user_services(grant)) {
      add_warning(grant,
                  "lets the command start programs outside the sandbox, through your session's services");
    }
  }
  return warnings;
}

}  // namespace cordon
