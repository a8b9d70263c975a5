// State that an earlier release stored keeps its effect. tests/fixtures/stored_state.sh defines the scenarios
// and records the fixtures with that release's program.
#include "support/comparisons.h"
#include "support/settings_files.h"

namespace cordon::test {
namespace {

// The parameter is the release's version.
class StoredState : public testing::TestWithParam<std::string> {
 protected:
  // Recreates the project of `scenario`, with no stored state. This is each test's control.
  static void set_up_without_state(const std::string& scenario) {
    ASSERT_TRUE(wait_until([] { return list_other_processes().empty(); }));
    reset_project("rm -rf ~/.local/state ~/.cache; /opt/fixtures/stored_state.sh set-up " + scenario);
  }

  static void set_up_with_state(const std::string& scenario) {
    set_up_without_state(scenario);
    run_setup("/opt/fixtures/stored_state.sh restore " + GetParam() + " " + scenario);
  }
};

INSTANTIATE_TEST_SUITE_P(, StoredState, testing::Values("0.1.0"));

TEST_P(StoredState, TrustedGrantsStayTrusted) {
  run_setup("mkdir ~/granted");
  set_up_without_state("trust");
  EXPECT_THAT(get_effective_values(kAllowedDomains), IsEmpty());
  EXPECT_THAT(run_sandboxed("touch ~/granted/file"), AllOf(Fails(), OutputContains("not yet trusted")));

  set_up_with_state("trust");
  EXPECT_THAT(get_effective_values(kAllowedDomains), testing::ElementsAre("a.test"));
  EXPECT_THAT(run_sandboxed("touch ~/granted/file"), AllOf(Succeeds(), Not(OutputContains("cordon: "))));
}

TEST_P(StoredState, ACommitFromASandboxStaysUntrusted) {
  const std::string check_out_inside = "git checkout -q inside -- .mcp.json";
  set_up_without_state("provenance");
  if (run_setup("stat -c %W .git") == "0\n") GTEST_SKIP() << "the filesystem has no birth times";
  EXPECT_THAT(run_sandboxed(check_out_inside), Succeeds());
  EXPECT_EQ(read_text(".mcp.json"), "inside\n");

  set_up_with_state("provenance");
  EXPECT_THAT(run_sandboxed("git checkout -q outside -- .mcp.json"), Succeeds());
  EXPECT_THAT(run_sandboxed(check_out_inside),
              AllOf(ExitsWith(125), OutputContains("denied write ~/project/.mcp.json")));
  EXPECT_EQ(read_text(".mcp.json"), "outside\n");
}

TEST_P(StoredState, ADenyRuleThatACheckoutRemovedStaysInEffectUntilTrusted) {
  set_up_without_state("baseline");
  write_text("key", "s3cret");
  EXPECT_THAT(run_sandboxed("cat key"), Prints("s3cret"));

  set_up_with_state("baseline");
  write_text("key", "s3cret");
  EXPECT_THAT(run_sandboxed("cat key"),
              AllOf(Fails(), Not(OutputContains("s3cret")), OutputContains("Read(./key)")));
  EXPECT_THAT(run_cordon({"trust"}), AllOf(Succeeds(), OutputContains("dropped ")));
  EXPECT_THAT(run_sandboxed("cat key"), Prints("s3cret"));
}

TEST_P(StoredState, APrivatePackageCacheKeepsItsEntries) {
  const std::string list_cache = "mkdir -p $PIP_CACHE_DIR; grep -rh '' $PIP_CACHE_DIR || true";
  set_up_without_state("cache");
  EXPECT_THAT(run_sandboxed(list_cache), Prints(""));
  set_up_with_state("cache");
  EXPECT_THAT(run_sandboxed(list_cache), Prints("stored\n"));
}

TEST_P(StoredState, PackageCacheOverlaysKeepTheirEntries) {
  NEEDS_NAMESPACES("overlays need a mount namespace");
  const std::string list_caches =
      "set -e; for cache in $UV_CACHE_DIR $GOMODCACHE; do mkdir -p $cache; touch $cache/lock; "
      "cat $cache/*_entry; done";
  set_up_without_state("cache");
  EXPECT_THAT(run_sandboxed(list_caches), Prints("host\nhost\n"));
  set_up_with_state("cache");
  EXPECT_THAT(run_sandboxed(list_caches), Prints("host\nstored\nhost\nstored\n"));
}

}  // namespace
}  // namespace cordon::test
