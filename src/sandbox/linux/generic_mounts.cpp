#include "sandbox/linux/generic_mounts.h"

#include <sched.h>

#include <array>

#include "base/files.h"
#include "base/paths.h"
#include "sandbox/linux/init/mount_api.h"
#include "sandbox/linux/init/temp_overlay.h"
#include "sandbox/temp_directory.h"
#include "tools/devices.h"

namespace cordon {
namespace {

void mount_standard_devices(const Fd& host_dev) {
  for (const std::string_view device : kStandardDevices) {
    const std::string path(device);
    const Fd tree = clone_mount_tree(std::string(get_basename(device)), host_dev.get());
    check_syscall(mknod(path.c_str(), S_IFREG, 0), "create the mount point", path);
    attach_mounts(tree, path);
  }
}

void mount_dev() {
  const Fd host_dev = open_canonical_path("/dev");
  // MS_STRICTATIME, because mask mounts detect an access attempt by its atime.
  check_syscall(mount("dev", "/dev", "tmpfs", MS_NOSUID | MS_NODEV | MS_STRICTATIME, "mode=755"), "mount",
                "/dev");
  constexpr std::array<std::pair<const char*, mode_t>, 4> kDirectories{
      {{"/dev/shm", 01777}, {"/dev/pts", 0755}, {kMaskSourceDirectory, 0111}, {kTempLayersDirectory, 0700}}};
  for (const auto& [path, mode] : kDirectories) check_syscall(mkdir(path, mode), "create", path);
  check_syscall(mount("devpts", "/dev/pts", "devpts", MS_NOSUID | MS_NOEXEC, "ptmxmode=666,mode=620"),
                "mount", "/dev/pts");
  constexpr std::array<std::pair<const char*, const char*>, 5> kDeviceSymlinks{
      {{"/dev/ptmx", "pts/ptmx"},
       {"/dev/fd", "/proc/self/fd"},
       {"/dev/stdin", "/proc/self/fd/0"},
       {"/dev/stdout", "/proc/self/fd/1"},
       {"/dev/stderr", "/proc/self/fd/2"}}};
  for (const auto& [path, target] : kDeviceSymlinks) check_syscall(symlink(target, path), "create", path);
  mount_standard_devices(host_dev);
}

}  // namespace

GenericMounts build_generic_mounts() {
  GenericMounts mounts;
  mounts.failure = message::catch_failure([&] {
    check_syscall(unshare(CLONE_NEWNS), "create a mount namespace");
    umask(0);
    mount_dev();
    mounts.dev = clone_mount_tree("/dev");
    for (const std::string path : {"/tmp", "/var/tmp"}) {
      const Fd host = open_no_symlinks(AT_FDCWD, path, O_PATH | O_DIRECTORY);
      // Not mounted at `path`, since `build_home_tree` may need the host's files there.
      const std::string layer_directory = get_temp_layer_directory(kTempLayersDirectory, path);
      if (host && try_mount_temp_overlay(layer_directory, host, layer_directory))
        mounts.temp_overlays.emplace(path, clone_mount_tree(layer_directory));
    }
  });
  return mounts;
}

}  // namespace cordon
