// usage: edge_cases CASE [ARGUMENT...]
// Makes filesystem syscalls in ways that a broker could mishandle. Exits with status 1 if a syscall fails.
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>

#include <csignal>
#include <cstring>
#include <map>
#include <print>
#include <thread>

#include "base/error.h"
#include "base/files.h"
#include "base/format.h"

namespace {

using cordon::check_syscall;
using cordon::Fd;
using cordon::Strings;

Fd create_file(const std::string& path, int flags = 0) {
  return Fd(check_syscall(open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | flags, 0755), "create", path));
}

unsigned long parse_count(const Strings& arguments) {
  return cordon::parse_number(arguments.at(0)).value_or(0);
}

void start_timer(int handler_flags) {
  struct sigaction action{};
  action.sa_handler = [](int) {};
  action.sa_flags = handler_flags;
  sigaction(SIGALRM, &action, nullptr);
  const itimerval each_millisecond{{0, 1000}, {0, 1000}};
  setitimer(ITIMER_REAL, &each_millisecond, nullptr);
}

// Modifies the filesystem through a path buffer that a second thread keeps switching between the two
// equal-length `paths`.
void race_path_buffer(const Strings& paths) {
  std::string shared_path = paths.at(0);
  const std::jthread switcher([&](const std::stop_token& stop) {
    volatile char* bytes = shared_path.data();
    for (size_t switch_count = 0; !stop.stop_requested(); ++switch_count) {
      for (size_t i = 0; i < paths[0].size(); ++i) bytes[i] = paths[switch_count % 2][i];
    }
  });
  for (int iteration = 0; iteration < 1000; ++iteration) {
    const Fd file(open(shared_path.c_str(), O_WRONLY | O_CREAT | O_APPEND, 0644));
    cordon::write_all(file.get(), "x");
    chmod(shared_path.c_str(), 0600);
    create_file("source");
    rename("source", shared_path.c_str());
    std::this_thread::yield();
  }
}

// Writes through a symlink that a second thread keeps switching between the first two `targets`.
void race_symlink(const Strings& targets) {
  check_syscall(symlink(targets.at(0).c_str(), "link"), "link");
  check_syscall(symlink(targets.at(1).c_str(), "other"), "link");
  const std::jthread switcher([](const std::stop_token& stop) {
    while (!stop.stop_requested()) renameat2(AT_FDCWD, "link", AT_FDCWD, "other", RENAME_EXCHANGE);
  });
  for (int iteration = 0; iteration < 2000; ++iteration) {
    const Fd file(open(("link" + targets.at(2)).c_str(), O_WRONLY | O_CREAT | O_APPEND, 0644));
    cordon::write_all(file.get(), "x");
    std::this_thread::yield();
  }
}

void run_newly_written_programs(const Strings& arguments) {
  const std::string program = cordon::read_file("/bin/true").value_or("");
  for (auto remaining = parse_count(arguments); remaining > 0; --remaining) {
    cordon::write_all(create_file("fresh", O_TRUNC).get(), program);
    if (check_syscall(fork(), "fork") == 0)
      check_syscall(execl("./fresh", "fresh", nullptr), "run a newly written program");
    int status = 0;
    wait(&status);
    if (status != 0) cordon::fail("a newly written program failed");
    check_syscall(unlink("fresh"), "remove a program");
  }
}

void create_exclusively_under_signals(const Strings& arguments) {
  start_timer(SA_RESTART);
  for (auto remaining = parse_count(arguments); remaining > 0; --remaining) {
    create_file("lock", O_EXCL);
    check_syscall(unlink("lock"), "remove the lock");
  }
}

// Prints the number of syscalls that failed with EINTR. An interrupted syscall must have had no effect.
void count_interruptions(const Strings& arguments) {
  start_timer(0);
  int interruptions = 0;
  for (auto remaining = parse_count(arguments); remaining > 0; --remaining) {
    while ((remaining % 2 == 0 ? mkdir("directory", 0755) : rmdir("directory")) < 0) {
      if (errno != EINTR) cordon::fail_errno("create and remove a directory");
      ++interruptions;
    }
  }
  std::print("{}\n", interruptions);
}

void modify_files_while_undumpable(const Strings&) {
  check_syscall(prctl(PR_SET_DUMPABLE, 0), "clear the dumpable flag");
  check_syscall(mkdir("directory", 0777), "create a directory");
  const Fd dir_fd(open("directory", O_PATH));
  const Fd file(check_syscall(openat(dir_fd.get(), "file", O_WRONLY | O_CREAT, 0666), "create a file"));
  check_syscall(fchmod(file.get(), 0600), "change a mode");
  check_syscall(renameat(dir_fd.get(), "file", AT_FDCWD, "moved"), "rename");
}

void link_tmpfile(const Strings& arguments) {
  const Fd file(check_syscall(open(".", O_TMPFILE | O_WRONLY, 0666), "create an O_TMPFILE file"));
  cordon::write_all(file.get(), "unnamed");
  const std::string source = cordon::format_text("/proc/self/fd/{}", file.get());
  check_syscall(linkat(AT_FDCWD, source.c_str(), AT_FDCWD, arguments.at(0).c_str(), AT_SYMLINK_FOLLOW),
                "link");
}

void create_without_descriptors(const Strings&) {
  const rlimit only_standard_streams{3, 3};
  check_syscall(setrlimit(RLIMIT_NOFILE, &only_standard_streams), "set a limit");
  puts(open("file", O_WRONLY | O_CREAT, 0644) < 0 ? strerrorname_np(errno) : "ok");
}

void create_from_threads(const Strings&) {
  std::vector<std::jthread> threads;
  threads.reserve(8);
  for (int thread = 0; thread < 8; ++thread) {
    threads.emplace_back([thread] {
      check_syscall(unshare(CLONE_FS), "unshare the working directory");
      umask(thread);
      check_syscall(mkdir(std::to_string(thread).c_str(), 0777), "create a directory");
      check_syscall(chdir(std::to_string(thread).c_str()), "enter a directory");
      for (int file = 0; file < 50; ++file)
        create_file(cordon::format_text("/proc/thread-self/cwd/{}", file), O_EXCL);
      create_file("last");
    });
  }
}

}  // namespace

int main(int argc, char** argv) try {
  const std::map<std::string, void (*)(const Strings&)> cases = {
      {"race", race_path_buffer},
      {"race-link", race_symlink},
      {"new-programs", run_newly_written_programs},
      {"exclusive", create_exclusively_under_signals},
      {"interruptions", count_interruptions},
      {"undumpable", modify_files_while_undumpable},
      {"tmpfile", link_tmpfile},
      {"no-descriptors", create_without_descriptors},
      {"threads", create_from_threads}};
  cases.at(argv[1])(Strings(argv + 2, argv + argc));
} catch (const std::exception& error) {
  fprintf(stderr, "%s\n", error.what());
  return 1;
}
