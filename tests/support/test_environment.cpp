#include "support/test_environment.h"

#include <grp.h>
#include <linux/capability.h>
#include <sched.h>
#include <sys/fsuid.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <array>
#include <csignal>

#include "base/error.h"
#include "base/files.h"
#include "base/format.h"
#include "support/disk.h"
#include "support/hosts.h"
#include "support/network.h"

namespace cordon::test {
namespace {

constexpr uid_t kTesterId = 4242;

// The mount point of the on-disk scratch directory, which other users cannot see here.
const std::string kScratchDirectory = "/run/scratch";
constexpr std::array kPerTestDirectories = {"/home", "/tmp", "/var/tmp", "/dev/shm"};

bool started_as_root = false;
thread_local int privileged_depth = 0;

void set_capabilities(bool effective, bool inheritable) {
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  std::array<__user_cap_data_struct, 2> sets{};
  syscall(SYS_capget, &header, sets.data());
  for (auto& set : sets) {
    set.effective = effective ? set.permitted : 0;
    set.inheritable = inheritable ? set.permitted : 0;
  }
  syscall(SYS_capset, &header, sets.data());
}

void mount_filesystem(const char* type, const std::string& target, const std::string& options = "") {
  check_syscall(mount(type, target.c_str(), type, MS_NOSUID | MS_NODEV, options.c_str()), "mount", target);
}

void bind_mount(const std::string& source, const std::string& target) {
  check_syscall(mount(source.c_str(), target.c_str(), nullptr, MS_BIND, nullptr), "mount", target);
}

void enter_user_namespace() {
  const uid_t user = getuid();
  const gid_t group = getgid();
  check_syscall(unshare(CLONE_NEWUSER), "create a user namespace");
  write_text("/proc/self/setgroups", "deny");
  write_text("/proc/self/uid_map", format_text("{0} {0} 1", user));
  write_text("/proc/self/gid_map", format_text("{0} {0} 1", group));
}

// The capabilities stay in the permitted set for ScopedPrivileges. Every exec drops them.
void switch_to_test_user() {
  if (started_as_root) {
    check_syscall(prctl(PR_SET_KEEPCAPS, 1), "keep capabilities");
    check_syscall(setgroups(0, nullptr), "drop groups");
    check_syscall(setresgid(kTesterId, kTesterId, kTesterId), "change group");
    check_syscall(setresuid(kTesterId, kTesterId, kTesterId), "change user");
  }
  set_capabilities(false, false);
  prctl(PR_SET_DUMPABLE, 1);
}

// Reaps children until `child` exits, and returns its exit status.
int wait_for_child(pid_t child) {
  int status = 0;
  while (check_syscall(wait(&status), "wait") != child) continue;
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

[[noreturn]] void supervise_init(pid_t init, const std::string& scratch_directory, const sigset_t& signals) {
  int signal = 0;
  sigwait(&signals, &signal);
  if (signal != SIGCHLD) kill(init, SIGKILL);
  const int status = wait_for_child(init);
  remove_tree(scratch_directory);
  _exit(status);
}

void mount_suite_directories(const std::string& scratch_directory) {
  check_syscall(unshare(CLONE_NEWNS | CLONE_NEWIPC), "create mount and IPC namespaces");
  check_syscall(mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr), "make mounts private");
  mount_filesystem("proc", "/proc");
  check_syscall(chdir(scratch_directory.c_str()), "enter", scratch_directory);
  // The machine's compiler may be under the real /opt, and the staging directory has symlinks to it. One
  // mount per directory would slow bubblewrap's startup and bias the benchmarks toward cordon.
  const Fd host_opt_fd(check_syscall(open("/opt", O_PATH | O_CLOEXEC), "open", "/opt"));
  bind_mount(CORDON_STAGE, "/opt");
  if (const char* install_override = getenv("CORDON_TEST_INSTALL"))
    bind_mount(install_override, "/opt/cordon");
  bind_mount(format_text("/proc/self/fd/{}", host_opt_fd.get()), "/opt/machine");
  mount_filesystem("tmpfs", "/run", "mode=755");
  create_directories(kScratchDirectory, 0755);
  bind_mount(".", kScratchDirectory);
  check_syscall(chdir("/"), "enter /");
}

// Mounts an overlay on /etc. Without real root, only entries that already exist in the upper layer can be
// modified.
void mount_etc() {
  const std::string upper = "/run/etc/upper";
  create_directories("/run/etc", 0755);
  mount_filesystem("tmpfs", "/run/etc", "mode=755");
  for (const char* directory : {"../work", "ssh/ssh_config.d", "ssl/certs", "profile.d"}) {
    create_directories(upper + "/" + directory, 0755);
  }
  write_text(upper + "/passwd", format_text("root:x:0:0::/root:/bin/bash\ntester:x:{}:{}::{}:/bin/bash\n"
                                            "nobody:x:65534:65534::/nonexistent:/usr/sbin/nologin\n",
                                            getuid(), getgid(), kHome));
  write_text(upper + "/group", format_text("root:x:0:\ntester:x:{}:\nnogroup:x:65534:\n", getgid()));
  write_text(upper + "/hosts",
             "127.0.0.1 localhost\n::1 localhost\n" + kServiceAddress + " " + kService + "\n");
  write_text(upper + "/resolv.conf", "nameserver 127.0.0.1\n");
  write_text(upper + "/nsswitch.conf", "passwd: files\ngroup: files\nhosts: files dns\n");
  for (const char* name : {"claude-code", "gitconfig", "pip.conf", "npmrc"}) {
    check_syscall(mknod((upper + "/" + name).c_str(), S_IFCHR, 0), "create a whiteout for", name);
  }
  mount_filesystem(
      "overlay", "/etc",
      "lowerdir=/etc,upperdir=" + upper + ",workdir=/run/etc/work" + (started_as_root ? "" : ",userxattr"));
}

void set_environment() {
  clearenv();
  setenv("HOME", kHome.c_str(), 1);
  setenv("PATH", "/opt/cordon/bin:/opt/probe:/opt/toolchain:/usr/bin:/bin:/usr/sbin:/sbin", 1);
  setenv("USER", "tester", 1);
  setenv("SHELL", "/bin/bash", 1);
  setenv("LANG", "C.UTF-8", 1);
  setenv("TERM", "xterm", 1);
}

}  // namespace

void enter_test_namespaces() {
  started_as_root = geteuid() == 0;
  umask(022);
  if (!started_as_root) enter_user_namespace();
  std::string scratch_directory = "/var/tmp/cordon-test-XXXXXX";
  if (mkdtemp(scratch_directory.data()) == nullptr) fail_errno("make", scratch_directory);

  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGCHLD, SIGTERM, SIGINT, SIGHUP}) sigaddset(&signals, signal);
  sigprocmask(SIG_BLOCK, &signals, nullptr);
  check_syscall(unshare(CLONE_NEWPID), "create a PID namespace");
  if (const pid_t init = check_syscall(fork(), "fork")) supervise_init(init, scratch_directory, signals);

  prctl(PR_SET_PDEATHSIG, SIGKILL);
  sigprocmask(SIG_UNBLOCK, &signals, nullptr);
  mount_suite_directories(scratch_directory);
  if (const pid_t child = check_syscall(fork(), "fork")) _exit(wait_for_child(child));
  std::signal(SIGPIPE, SIG_IGN);
  switch_to_test_user();
}

TestEnvironment::TestEnvironment() {
  {
    const ScopedPrivileges privileged;
    mount_etc();
    for (const std::string directory : kPerTestDirectories) {
      const std::string source = kScratchDirectory + "/environment" + directory;
      create_directories(source, 0755);
      check_syscall(chmod(source.c_str(), directory == "/home" ? 0755 : 01777), "chmod", source);
      if (directory == "/dev/shm") {
        mount_filesystem("tmpfs", directory);
      } else {
        bind_mount(source, directory);
      }
    }
    create_directories(kHome, 0755);
    check_syscall(chown(kHome.c_str(), getuid(), getgid()), "chown", kHome);
    enter_new_network();
  }
  set_environment();
  select_host("");
  write_text(kHome + "/.gitconfig",
             "[user]\n\tname = Tester\n\temail = tester@example.com\n[init]\n\tdefaultBranch = main\n");
  create_directories(kProject, 0755);
  check_syscall(chdir(kProject.c_str()), "enter", kProject);
}

TestEnvironment::~TestEnvironment() {
  const ScopedPrivileges privileged;
  for (const char* directory : kPerTestDirectories) umount2(directory, MNT_DETACH);
  umount2("/etc", MNT_DETACH);
  umount2("/run/etc", MNT_DETACH);
  remove_tree(kScratchDirectory + "/environment");
}

bool has_real_root() {
  return started_as_root;
}

ScopedPrivileges::ScopedPrivileges() {
  if (privileged_depth++ > 0) return;
  set_capabilities(true, false);
  if (!started_as_root) return;
  setfsuid(0);
  setfsgid(0);
}

ScopedPrivileges::~ScopedPrivileges() {
  if (--privileged_depth > 0) return;
  setfsuid(getuid());
  setfsgid(getgid());
  set_capabilities(false, false);
  prctl(PR_SET_DUMPABLE, 1);
}

void ScopedPrivileges::keep_across_exec() {
  set_capabilities(true, true);
  for (int capability = 0; capability <= CAP_LAST_CAP; ++capability) {
    prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_RAISE, capability, 0, 0);
  }
}

}  // namespace cordon::test
