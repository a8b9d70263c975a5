// tests/smoke_test.sh is the test suite for macOS. Its checks must pass on Linux, where the guarantees are
// known to hold.
#include "support/testing.h"

namespace cordon::test {
namespace {

TEST(SmokeTest, PassesOnThisHost) {
  EXPECT_THAT(run_program({"smoke_test.sh", kCordon}, {.timeout = 5 * kDefaultTimeout}),
              AllOf(Succeeds(), OutputContains("passed writes")));
}

TEST(SmokeTest, FailsWithoutASandbox) {
  write_text("~/bin/cordon",
             "#!/bin/bash\nexport TMPDIR=/tmp\nwhile [[ $1 != -c && $1 != -- ]]; do shift; done\n"
             "if [[ $1 == -c ]]; then exec bash \"$@\"; fi\nexec \"${@:2}\"\n");
  run_setup("chmod +x ~/bin/cordon");
  for (const std::string check_name : {"writes", "protected_names", "hidden", "network", "host_processes"}) {
    EXPECT_THAT(run_program({"smoke_test.sh", to_absolute_path("~/bin/cordon"), check_name}),
                AllOf(Fails(), OutputContains("not 'denied'"), OutputContains("failed " + check_name)));
  }
}

}  // namespace
}  // namespace cordon::test
