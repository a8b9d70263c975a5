// The process in which init parses git's files can compute a result and do nothing else.
#include "git/sanitize/linux/confined_parser.h"

#include <gmock/gmock.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <atomic>
#include <csignal>
#include <thread>

#include "base/error.h"
#include "base/files.h"
#include "base/linux/procfs.h"

namespace cordon {
namespace {

// Lets a test observe a parser, and act on it, while it runs.
class ConfinedParser : public testing::Test {
 protected:
  struct SharedState {
    std::atomic<int> start_count;
    std::atomic<int> release_count;
  };

  ~ConfinedParser() override {
    state_->release_count = INT_MAX;
    if (parent_pid_ > 0) waitpid(parent_pid_, nullptr, 0);
    munmap(state_, sizeof *state_);
  }

  // Forks a process in the role of init, whose parsers block until `release_parser`. Where the host permits,
  // it has all capabilities in a user namespace.
  void start_parent() {
    parent_pid_ = check_syscall(fork(), "fork");
    if (parent_pid_ > 0) return;
    unshare(CLONE_NEWUSER);
    const auto parse = [this] {
      for (const int number = ++state_->start_count; state_->release_count < number;) continue;
      return "parsed";
    };
    try {
      _exit(run_confined_parser(parse, 6) == "parsed" ? 0 : 2);
    } catch (const Error& error) {
      _exit(std::string_view(error.what()).contains("terminated by signal 9") ? 1 : 2);
    }
  }

  // Returns the PID of the parser that starts as `number`, counting from 1, or 0 if none starts within 5 s.
  pid_t wait_for_parser(int number) const {
    for (int waited_ms = 0; state_->start_count < number; ++waited_ms) {
      if (waited_ms == 5000 || read_status_field(parent_pid_, "State").starts_with('Z')) return 0;
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    for (const DirectoryEntry& entry : list_directory("/proc")) {
      const auto pid = static_cast<pid_t>(parse_number(entry.name).value_or(0));
      if (pid > 0 && read_status_field(pid, "PPid") == std::to_string(parent_pid_)) return pid;
    }
    return 0;
  }

  // Returns the parent's exit status.
  int release_parser() {
    state_->release_count = INT_MAX;
    int status = 0;
    check_syscall(waitpid(std::exchange(parent_pid_, 0), &status, 0), "wait");
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
  }

  static std::string read_status_field(pid_t pid, const char* name) {
    return std::string(
        find_status_field(read_process_file(AT_FDCWD, format_text("/proc/{}/status", pid)), name));
  }

  SharedState* state_ = static_cast<SharedState*>(
      mmap(nullptr, sizeof(SharedState), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
  pid_t parent_pid_ = 0;
};

TEST_F(ConfinedParser, ReturnsTheResultUpToTheSizeLimit) {
  const auto parse = [] { return std::string(1 << 20, 'x'); };
  EXPECT_TRUE(run_confined_parser(parse, 1 << 20) == parse());
  EXPECT_THAT([&] { run_confined_parser(parse, 5); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("more than 5 bytes")));
}

TEST_F(ConfinedParser, PassesOnTheMessageOfAnException) {
  EXPECT_THAT([] { run_confined_parser([]() -> std::string { fail("it is malformed"); }, 0); },
              testing::ThrowsMessage<Error>(testing::StrEq("it is malformed")));
}

TEST_F(ConfinedParser, CannotUseFilesSocketsProcessesOrInheritedFds) {
  const Fd inherited = create_memory_file("content");
  const auto list_errnos = [&, test_pid = getpid()] {
    const auto format_errno = [](bool is_success) { return format_text("{} ", is_success ? 0 : errno); };
    std::string errnos = format_errno(static_cast<bool>(Fd(open("/", O_RDONLY | O_CLOEXEC))));
    errnos += format_errno(static_cast<bool>(Fd(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0))));
    errnos += format_errno(kill(test_pid, 0) == 0);
    return errnos + format_errno(mmap(nullptr, 1, PROT_READ, MAP_PRIVATE, inherited.get(), 0) != MAP_FAILED);
  };
  EXPECT_EQ(list_errnos(), "0 0 0 0 ");
  EXPECT_EQ(run_confined_parser(list_errnos, 100), format_text("{0} {0} {0} {1} ", EPERM, EBADF));
}

TEST_F(ConfinedParser, HasNoneOfItsParentsCapabilities) {
  constexpr std::string_view kNoCapabilities = "0000000000000000";
  start_parent();
  const pid_t parser_pid = wait_for_parser(1);
  ASSERT_GT(parser_pid, 0);
  if (read_status_field(parent_pid_, "CapEff") == kNoCapabilities) GTEST_SKIP() << "needs a user namespace";
  EXPECT_EQ(read_status_field(parser_pid, "CapEff"), kNoCapabilities);
  EXPECT_EQ(read_status_field(parser_pid, "CapPrm"), kNoCapabilities);
  EXPECT_EQ(read_status_field(parser_pid, "NoNewPrivs"), "1");
  EXPECT_EQ(release_parser(), 0);
}

TEST_F(ConfinedParser, SurvivesOneKillAndAStop) {
  start_parent();
  for (int number = 0; const int signal_number : {SIGKILL, SIGSTOP}) {
    const pid_t parser_pid = wait_for_parser(++number);
    ASSERT_GT(parser_pid, 0);
    kill(parser_pid, signal_number);
  }
  EXPECT_EQ(release_parser(), 0);
}

TEST_F(ConfinedParser, FailsIfEveryAttemptIsKilled) {
  start_parent();
  for (int number = 1;; ++number) {
    const pid_t parser_pid = wait_for_parser(number);
    if (parser_pid == 0) break;
    kill(parser_pid, SIGKILL);
  }
  EXPECT_EQ(release_parser(), 1);
}

}  // namespace
}  // namespace cordon
