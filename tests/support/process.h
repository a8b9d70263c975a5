// Runs programs in the test environment, natively or sandboxed. Every wait has a timeout.
#pragma once

#include <array>
#include <chrono>
#include <functional>
#include <iosfwd>
#include <mutex>
#include <string>
#include <thread>

#include "base/fd.h"
#include "base/text.h"
#include "support/network.h"

namespace cordon::test {

// Long enough for a heavily loaded machine. Only a failing test reaches this timeout.
inline constexpr std::chrono::seconds kDefaultTimeout{30};

struct Options {
  std::string cwd;          // Defaults to the project.
  Strings env;              // NAME=VALUE entries, added to a minimal environment.
  std::string input;        // Written to stdin at startup. stdin stays open until finish().
  bool terminal = false;    // Use a new 24x80 PTY as the controlling terminal and standard streams.
  bool as_root = false;     // Requires has_real_root().
  bool privileged = false;  // Keep capabilities, for setup commands such as `ip` and `mount`.
  Machine machine = Machine::host;
  std::chrono::seconds timeout = kDefaultTimeout;
};

struct Result {
  int status = 0;  // 128+N if killed by signal N.
  std::string out;
  std::string err;
};
std::ostream& operator<<(std::ostream& stream, const Result& result);

// A background process in a new session. The destructor kills its process group.
class Process {
 public:
  explicit Process(const Strings& argv, const Options& options = {});
  ~Process();

  pid_t pid() const { return pid_; }
  void send(std::string_view bytes);
  void send_signal(int number);
  void resize(int rows, int columns);
  int terminal() const { return input_.get(); }  // The PTY master.

  // Waits for `text` on stdout, after the previous call's match. Returns false on timeout or if the process
  // exits first.
  [[nodiscard]] bool wait_for_output(std::string_view text);
  Result get_partial_result();
  bool is_running() const;

  // Closes stdin, unless it is a terminal, and waits for the process to exit. Throws on timeout.
  Result finish();

 private:
  void collect_output();
  bool read_available(size_t stream);

  std::string name_;
  Options options_;
  pid_t pid_ = -1;
  Fd pidfd_;
  Fd input_;
  std::array<Fd, 2> outputs_;
  std::mutex mutex_;
  Result result_;
  size_t search_offset_ = 0;
  bool reaped_ = false;
  std::thread collector_;
};

// Return the argv that runs the bash `script` natively, or under `cordon run` with `flags`.
Strings make_native_argv(const std::string& script);
Strings make_sandboxed_argv(const std::string& script, const Strings& flags = {});

Result run_program(const Strings& argv, const Options& options = {});
Result run_native(const std::string& script, const Options& options = {});
Result run_sandboxed(const std::string& script, const Strings& flags = {}, const Options& options = {});
Result run_cordon(const Strings& arguments, const Options& options = {});

// Runs the setup script `script` natively under `set -e` and returns its stdout. Throws if it fails.
std::string run_setup(const std::string& script, const Options& options = {});

[[nodiscard]] bool wait_until(const std::function<bool()>& condition,
                              std::chrono::seconds timeout = kDefaultTimeout);

// Returns the PIDs of the live processes in the test environment, except init and the test process.
std::vector<pid_t> list_other_processes();

}  // namespace cordon::test
