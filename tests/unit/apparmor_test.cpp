#include "base/apparmor.h"

#include <gtest/gtest.h>
#include <sys/prctl.h>

#include <thread>

#include "base/files.h"

namespace cordon {
namespace {

// Returns the exec transition requested under the AppArmor label `label`. Regular files replace the /proc
// attribute files.
std::string get_exec_transition(const std::string& label) {
  std::string directory = testing::TempDir() + "apparmor-XXXXXX";
  EXPECT_NE(mkdtemp(directory.data()), nullptr);
  replace_file(directory + "/current", label, 0600);
  replace_file(directory + "/exec", "", 0600);
  leave_apparmor_profile_on_exec(directory);
  std::string request = read_file(directory + "/exec").value();
  remove_tree(directory);
  return request;
}

TEST(AppArmor, DropsOnlyTheCordonProfileAndNotUnderNoNewPrivs) {
  if (prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) == 1) GTEST_SKIP() << "no_new_privs is already set";
  EXPECT_EQ(get_exec_transition("cordon (enforce)\n"), "exec unconfined");
  for (const char* label :
       {"unconfined\n", "docker-default (enforce)\n", "cordon//&cordon-command (enforce)\n"})
    EXPECT_EQ(get_exec_transition(label), "") << label;
  std::thread([] {
    ASSERT_EQ(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
    EXPECT_EQ(get_exec_transition("cordon (enforce)\n"), "");
  }).join();
}

}  // namespace
}  // namespace cordon
