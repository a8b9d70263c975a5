// usage: sequence SEED COUNT NAME...
// Makes COUNT seeded random filesystem syscalls on paths built from the NAMEs, and prints each syscall with
// its result.
#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/xattr.h>

#include <array>
#include <climits>
#include <cstring>
#include <print>
#include <random>

#include "base/error.h"
#include "base/files.h"
#include "base/format.h"
#include "base/paths.h"

namespace {

using cordon::Fd;
using cordon::Strings;
using std::string;

// Braced initializer lists are evaluated in order, so a seed produces the same syscalls with every compiler.
struct PathAt {
  int dir_fd;
  string path;
};

struct Argument {
  Argument(long value) : number(value) {}
  Argument(string value) : text(std::move(value)), is_text(true) {}
  Argument(const void* value) : number(reinterpret_cast<long>(value)), is_pointer(true) {}

  long raw() const { return is_text ? reinterpret_cast<long>(text.c_str()) : number; }
  string to_display_string() const {
    if (is_text) return '"' + text.substr(0, 100) + '"';
    if (is_pointer) return "&";
    return number < 100 ? std::to_string(number) : cordon::format_text("0{:o}", number);
  }

  long number = 0;
  string text;
  bool is_text = false;
  bool is_pointer = false;
};

long invoke_syscall(const char* name, long number, std::initializer_list<Argument> arguments) {
  std::array<long, 6> raw{};
  Strings displayed_arguments;
  for (const Argument& argument : arguments) {
    raw.at(displayed_arguments.size()) = argument.raw();
    displayed_arguments.push_back(argument.to_display_string());
  }
  const long result = syscall(number, raw[0], raw[1], raw[2], raw[3], raw[4], raw[5]);
  const string outcome = result < 0 ? strerrorname_np(errno) : std::to_string(result);
  std::print("{}({}) = {}\n", name, cordon::join(displayed_arguments, ", "), outcome);
  return result;
}

#define CALL(name, ...) invoke_syscall(#name, SYS_##name, {__VA_ARGS__})

class Sequence {
 public:
  Sequence(unsigned seed, Strings names) : random_(seed), names_(std::move(names)) {}

  void run_step() {
    const size_t kind = random_below(20);
    if (kind < 6) return open_random_path();
    if (kind < 11) return create_random_entry();
    if (kind < 15) return rename_or_remove_random_entry();
    if (kind < 18) return change_attributes();
    if (kind < 19) return call_legacy_syscall();
    change_process_state();
  }

 private:
  size_t random_below(size_t limit) { return random_() % limit; }
  long random_choice(std::initializer_list<long> choices) {
    return choices.begin()[random_below(choices.size())];
  }
  long random_flag(long flag, size_t one_in) { return random_below(one_in) == 0 ? flag : 0; }
  string random_name() { return names_[random_below(names_.size())]; }
  int random_fd() { return open_fds_.at(random_below(open_fds_.size())).get(); }
  long random_mode() {
    static const long kRequiredBits = getenv("KEEP_DIRECTORIES_OPEN") != nullptr ? S_IRUSR | S_IXUSR : 0;
    return kRequiredBits |
           random_choice({0777, 0777, 0777, 0755, 0755, 0700, 0666, 0555, 04755, 02775, 01777, 0});
  }

  string random_plain_path() {
    string path = random_name();
    if (random_below(3) == 0) path += "/" + random_name();
    if (random_below(12) == 0) path += "/" + random_name();
    return path;
  }

  string random_path() {
    const string plain = random_plain_path();
    const string fd_text = std::to_string(random_fd());
    const Strings unusual_paths = {plain + "/",
                                   plain + "/.",
                                   "./" + plain,
                                   random_name() + "/../" + plain,
                                   plain + "//",
                                   root_directory_ + "/" + plain,
                                   "/proc/self/cwd/" + plain,
                                   "/proc/self/root" + root_directory_ + "/" + plain,
                                   "/proc/thread-self/fd/" + fd_text + "/" + plain,
                                   "/dev/fd/" + fd_text,
                                   "",
                                   string(NAME_MAX + 1, 'n'),
                                   string(PATH_MAX, '/') + plain};
    return random_below(4) == 0 ? unusual_paths[random_below(unusual_paths.size())] : plain;
  }

  PathAt random_path_at() { return {random_below(6) == 0 ? random_fd() : AT_FDCWD, random_path()}; }

  string random_symlink_target() {
    const Strings targets = {random_plain_path(),   random_plain_path(),
                             "../" + random_name(), root_directory_ + "/" + random_name(),
                             random_name() + "/",   "."};
    return targets[random_below(targets.size())];
  }

  long random_open_flags(const PathAt& target) {
    long flags = random_choice({O_RDONLY, O_WRONLY, O_WRONLY, O_RDWR});
    flags |= random_flag(O_CREAT, 2);
    for (const long flag : {O_EXCL, O_TRUNC, O_APPEND, O_NOFOLLOW, O_CLOEXEC}) flags |= random_flag(flag, 5);
    for (const long flag : {O_DIRECTORY, O_PATH, O_TMPFILE, O_NONBLOCK, O_NOATIME, O_DSYNC})
      flags |= random_flag(flag, 16);
    struct stat status{};
    if (fstatat(target.dir_fd, target.path.c_str(), &status, 0) == 0 && S_ISFIFO(status.st_mode))
      flags |= O_NONBLOCK;
    return flags;
  }

  void open_random_path() {
    const PathAt target = random_path_at();
    const long flags = random_open_flags(target);
    if (random_below(6) != 0)
      return record_opened_fd(CALL(openat, target.dir_fd, target.path, flags, random_mode()));
    const open_how how{static_cast<__u64>(flags | O_NONBLOCK),
                       static_cast<__u64>((flags & O_CREAT) != 0 ? random_mode() : 0),
                       static_cast<__u64>(random_choice({0, RESOLVE_BENEATH, RESOLVE_IN_ROOT,
                                                         RESOLVE_NO_SYMLINKS, RESOLVE_NO_MAGICLINKS}))};
    std::print("flags 0{:o}, resolve {}: ", how.flags, how.resolve);
    record_opened_fd(CALL(openat2, target.dir_fd, target.path, &how, long{sizeof how}));
  }

  void record_opened_fd(long opened_fd) {
    Fd file(opened_fd);
    struct stat status{};
    if (fstat(file.get(), &status) < 0) return;
    // O_NOFOLLOW and O_DIRECTORY affect only path resolution and have no meaning on an open file.
    const int flags = fcntl(file.get(), F_GETFL) & ~(O_NOFOLLOW | O_DIRECTORY);
    const bool wrote =
        S_ISREG(status.st_mode) && cordon::write_all(file.get(), std::to_string(random_below(1000)));
    std::print("  mode {:o}, flags {:o}, close-on-exec {}, wrote {}\n", status.st_mode, flags,
               fcntl(file.get(), F_GETFD), wrote);
    open_fds_.at(random_below(open_fds_.size())) = std::move(file);
  }

  void create_random_entry() {
    const PathAt target = random_path_at();
    const size_t kind = random_below(10);
    if (kind < 4) {
      CALL(mkdirat, target.dir_fd, target.path, random_mode());
    } else if (kind < 6) {
      CALL(symlinkat, random_symlink_target(), target.dir_fd, target.path);
    } else if (kind < 8) {
      const PathAt source = random_path_at();
      CALL(linkat, source.dir_fd, source.path, target.dir_fd, target.path,
           random_choice({0, 0, AT_SYMLINK_FOLLOW, 1}));
    } else if (kind < 9) {
      CALL(mknodat, target.dir_fd, target.path,
           random_choice({0, S_IFREG, S_IFIFO, S_IFSOCK, S_IFDIR, S_IFCHR}) | 0666, 0x103);
    } else {
      bind_socket();
    }
  }

  void bind_socket() {
    const Fd unbound(socket(AF_UNIX, SOCK_STREAM, 0));
    sockaddr_un address{.sun_family = AF_UNIX};
    random_plain_path().copy(address.sun_path, sizeof address.sun_path - 1);
    std::print("{}: ", address.sun_path);
    CALL(bind, unbound.get(), &address, long{sizeof address});
  }

  void rename_or_remove_random_entry() {
    const PathAt target = random_path_at(), destination = random_path_at();
    if (random_below(2) == 0) {
      CALL(unlinkat, target.dir_fd, target.path, random_choice({0, 0, 0, AT_REMOVEDIR, AT_REMOVEDIR, 1}));
    } else {
      CALL(renameat2, target.dir_fd, target.path, destination.dir_fd, destination.path,
           random_choice({0, 0, 0, RENAME_NOREPLACE, RENAME_EXCHANGE, RENAME_NOREPLACE | RENAME_EXCHANGE}));
    }
  }

  void change_attributes() {
    const PathAt target = random_path_at();
    const long follow = random_choice({0, AT_SYMLINK_NOFOLLOW, AT_EMPTY_PATH});
    const long xattr_flags = random_choice({0, XATTR_CREATE, XATTR_REPLACE});
    const string key = random_below(8) == 0 ? "odd.key" : "user.key", value = "value";
    switch (random_below(11)) {
      case 0:
        CALL(fchmodat, target.dir_fd, target.path, random_mode());
        break;
      case 1:
        CALL(fchmod, random_fd(), random_mode());
        break;
      case 2:
        CALL(fchownat, target.dir_fd, target.path, -1, long{getgid()}, follow);
        break;
      case 3:
        CALL(fchown, random_fd(), long{getuid()}, -1);
        break;
      case 4:
        CALL(truncate, target.path, random_choice({0, 2, 100, -1}));
        break;
      case 5:
        CALL(ftruncate, random_fd(), random_choice({0, 7}));
        break;
      case 6:
        CALL(setxattr, target.path, key, value, 5, xattr_flags);
        break;
      case 7:
        CALL(fsetxattr, random_fd(), key, value, 5, xattr_flags);
        break;
      case 8:
        CALL(lremovexattr, target.path, key);
        break;
      case 9:
        CALL(fremovexattr, random_fd(), key);
        break;
      default:
        CALL(utimensat, target.dir_fd, target.path, 0L, follow);
    }
  }

  // Calls one of the syscalls that predate the *at family, on architectures that have them.
  void call_legacy_syscall() {
#ifdef SYS_open
    const PathAt target{AT_FDCWD, random_path()};
    switch (random_below(11)) {
      case 0:
        record_opened_fd(CALL(open, target.path, random_open_flags(target), random_mode()));
        break;
      case 1:
        CALL(mkdir, target.path, random_mode());
        break;
      case 2:
        CALL(rmdir, target.path);
        break;
      case 3:
        CALL(unlink, target.path);
        break;
      case 4:
        CALL(rename, target.path, random_path());
        break;
      case 5:
        CALL(link, target.path, random_path());
        break;
      case 6:
        CALL(symlink, random_symlink_target(), target.path);
        break;
      case 7:
        CALL(chmod, target.path, random_mode());
        break;
      case 8:
        CALL(lchown, target.path, -1, -1);
        break;
      case 9:
        CALL(mknod, target.path, S_IFIFO | 0666, 0L);
        break;
      default:
        CALL(mkdir, 1, random_mode());  // An invalid pointer.
    }
#endif
  }

  void change_process_state() {
    if (random_below(2) == 0) {
      CALL(umask, random_choice({022, 022, 0, 077, 027, 0222}));
      return;
    }
    CALL(chdir, random_below(2) == 0 ? root_directory_ : random_plain_path());
    if (!cordon::is_within(get_working_directory(), root_directory_)) CALL(chdir, root_directory_);
  }

  static string get_working_directory() { return cordon::read_symlink("/proc/self/cwd").value_or(""); }

  std::mt19937 random_;
  Strings names_;
  string root_directory_ = get_working_directory();
  std::array<Fd, 4> open_fds_;
};

}  // namespace

int main(int argc, char** argv) try {
  Sequence sequence(cordon::parse_number(argv[1]).value_or(0), Strings(argv + 3, argv + argc));
  for (auto remaining_steps = cordon::parse_number(argv[2]).value_or(0); remaining_steps > 0;
       --remaining_steps)
    sequence.run_step();
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
