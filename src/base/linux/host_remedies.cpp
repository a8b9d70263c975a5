#include "base/linux/host_remedies.h"

#include <sys/utsname.h>

#include <cstdlib>

#include "base/files.h"
#include "base/format.h"
#include "base/installation.h"
#include "base/linux/landlock.h"
#include "base/word_list.h"

namespace cordon {
namespace {

// Returns "" if `path` cannot be opened.
std::string read_trimmed_file(const char* path) {
  const Fd file(open(path, O_RDONLY | O_CLOEXEC));
  return file ? std::string(trim(read_all(file.get(), path))) : "";
}

bool is_distribution_like(const HostInfo& host, std::string_view name) {
  return has_word(host.distribution, name);
}

bool has_recent_kernel(const HostInfo& host) {
  char* rest = nullptr;
  const long major = std::strtol(host.kernel.c_str(), &rest, 10);
  return major > 5 || (major == 5 && *rest == '.' && std::strtol(rest + 1, nullptr, 10) >= 19);
}

std::string format_sysctl_remedy(std::string_view assignment) {
  return format_text("run `echo {} | sudo tee -a /etc/sysctl.d/99-cordon.conf && sudo sysctl --system`",
                     assignment);
}

std::string format_apparmor_remedy(const HostInfo& host) {
  const std::string profile =
      format_text(R"(abi <abi/4.0>, profile cordon "{}" flags=(unconfined) {{ userns, }})", host.program);
  return format_text(
      "run `echo {} | sudo tee /etc/apparmor.d/cordon && sudo apparmor_parser -r /etc/apparmor.d/cordon`",
      quote_shell_word(profile));
}

}  // namespace

std::string read_sysctl(const std::string& name) {
  return read_trimmed_file(("/proc/sys/" + name).c_str());
}

HostInfo read_host_info() {
  HostInfo host;
  const std::string release = read_trimmed_file("/etc/os-release");
  for (const std::string_view line : split(release, '\n')) {
    if (!line.starts_with("ID=") && !line.starts_with("ID_LIKE=")) continue;
    host.distribution.append(line.substr(line.find('=') + 1)).append(" ");
  }
  std::erase_if(host.distribution, [](char c) { return c == '"' || c == '\''; });
  utsname system{};
  uname(&system);
  host.kernel = system.release;
  host.program = get_cordon_path();
  host.landlock_version = landlock::get_abi_version();
  host.is_in_cordon = getenv("CORDON_SANDBOX") != nullptr;
  host.is_in_container = access("/.dockerenv", F_OK) == 0 || access("/run/.containerenv", F_OK) == 0;
  host.apparmor_restricts_namespaces = read_sysctl("kernel/apparmor_restrict_unprivileged_userns") == "1";
  host.namespaces_need_privilege = read_sysctl("kernel/unprivileged_userns_clone") == "0";
  host.namespace_limit_is_zero = read_sysctl("user/max_user_namespaces") == "0";
  return host;
}

std::string get_kernel_remedy(const HostInfo& host) {
  // WSL1 has no Linux kernel, and reports the release 4.4.0-BUILD-Microsoft.
  if (host.kernel.ends_with("-Microsoft"))
    return "WSL1 cannot confine a command; run `wsl --set-version DISTRIBUTION 2` in Windows";
  if (to_ascii_lower(host.kernel).contains("microsoft")) return "run `wsl --update` in Windows";
  if (host.is_in_container)
    return "upgrade the container's host to Linux 5.19 or later, with Landlock enabled";
  if (!has_recent_kernel(host)) {
    if (!is_distribution_like(host, "ubuntu")) return "boot Linux 5.19 or later";
    return "on Ubuntu 22.04, run `sudo apt-get install linux-generic-hwe-22.04` and reboot";
  }
  const std::string option = "lsm=landlock,$(cat /sys/kernel/security/lsm)";
  if (is_distribution_like(host, "fedora") || is_distribution_like(host, "rhel")) {
    return format_text("run `sudo grubby --update-kernel=ALL --args={}` and reboot", option);
  }
  return format_text(
      "add the output of `echo {}` to GRUB_CMDLINE_LINUX in /etc/default/grub, run `sudo {}` and reboot",
      option, is_distribution_like(host, "debian") ? "update-grub" : "grub-mkconfig -o /boot/grub/grub.cfg");
}

std::string get_listener_remedy(const HostInfo& host) {
  if (host.is_in_cordon) return "this is already a cordon sandbox, and they do not nest; run it outside";
  if (!has_recent_kernel(host)) return get_kernel_remedy(host);
  if (to_ascii_lower(host.kernel).find("microsoft") == std::string::npos)
    return "run cordon outside the program that holds the seccomp listener";
  return "remove networkingMode=mirrored from .wslconfig, and run `wsl --shutdown` in Windows";
}

std::string get_namespace_remedy(const HostInfo& host) {
  if (host.namespace_limit_is_zero) return format_sysctl_remedy("user.max_user_namespaces=10000");
  if (host.namespaces_need_privilege) return format_sysctl_remedy("kernel.unprivileged_userns_clone=1");
  if (host.is_in_container) {
    return "start the container with `--security-opt seccomp=unconfined --security-opt apparmor=unconfined "
           "--security-opt systempaths=unconfined`, which weakens the container's own isolation";
  }
  if (host.apparmor_restricts_namespaces) return format_apparmor_remedy(host);
  return "allow user namespaces and mounting /proc in whatever confines this process";
}

std::string get_install_remedy(const HostInfo& host, const std::string& package) {
  if (is_distribution_like(host, "debian")) return "run `sudo apt-get install " + package + "`";
  if (is_distribution_like(host, "fedora") || is_distribution_like(host, "rhel"))
    return "run `sudo dnf install " + package + "`";
  if (is_distribution_like(host, "arch")) return "run `sudo pacman -S " + package + "`";
  if (is_distribution_like(host, "suse")) return "run `sudo zypper install " + package + "`";
  return is_distribution_like(host, "alpine") ? "run `apk add " + package + "`" : "install " + package;
}

}  // namespace cordon
