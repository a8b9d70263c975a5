// The isolated environment in which a test or benchmark runs: private PID and network namespaces, private
// /etc, /home, /run and /tmp, and an unprivileged user named tester. Requires root or user namespaces.
#pragma once

#include <string>

#include "base/text.h"

namespace cordon::test {

inline const std::string kHome = "/home/tester";
inline const std::string kProject = kHome + "/project";  // The working directory.
inline const std::string kInstall = "/opt/cordon";       // A relocated installation.
inline const std::string kCordon = kInstall + "/bin/cordon";
inline const std::string kSource = "/opt/source";  // A copy of the sources needed to build cordon.

// Must be called first in main, before any thread starts. Returns in a child process in new namespaces. The
// original process waits, removes the scratch directory and exits with the child's status. No process
// outlives the child.
void enter_test_namespaces();

// Provides new directories, a new network namespace and clean environment variables for its lifetime. At most
// one instance may exist at a time.
class TestEnvironment {
 public:
  TestEnvironment();
  ~TestEnvironment();
  TestEnvironment(const TestEnvironment&) = delete;
  TestEnvironment& operator=(const TestEnvironment&) = delete;
};

// Returns whether root started the suite, in which case a test can run as root and create root-owned files.
bool has_real_root();

// While in scope, this thread may mount filesystems and modify /etc. If has_real_root(), new files are owned
// by root.
class ScopedPrivileges {
 public:
  ScopedPrivileges();
  ~ScopedPrivileges();
  ScopedPrivileges(const ScopedPrivileges&) = delete;
  ScopedPrivileges& operator=(const ScopedPrivileges&) = delete;

  // Call between fork and exec to keep the capabilities in the executed program.
  static void keep_across_exec();
};

}  // namespace cordon::test
