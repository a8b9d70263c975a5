// Where a glob for secrets hides a template or a CA bundle, the remedy makes the command work and keeps the
// secrets hidden.
#include "support/comparisons.h"
#include "support/settings_files.h"

namespace cordon::test {
namespace {

void write_read_deny(const std::string& rule) {
  write_text(kUserFile, make_settings_json("permissions.deny", "[\"" + rule + "\"]"));
}

// Expects `script` to fail with the remedy `command`, and then runs that.
void apply_expected_remedy(const std::string& script, const std::string& command) {
  const Result result = run_sandboxed(script, {}, {.timeout = 3 * kDefaultTimeout});
  ASSERT_THAT(result, AllOf(FailsWith("`" + command + "`"), Not(OutputContains("remove"))));
  run_setup(command);
}

TEST(PublicFiles, AVirtualEnvironmentCanBeCreatedUnderADenyOfPemFiles) {
  write_read_deny("Read(**/*.pem)");
  run_setup("mkdir certifi keys; echo s3cret | tee key.pem certifi/key.pem keys/cacert.pem");
  apply_expected_remedy("python3 -m venv first",
                        "cordon allow read --glob ~/'project/**/certifi/cacert.pem'");
  EXPECT_THAT(run_sandboxed("python3 -m venv second && second/bin/pip --version", {},
                            {.timeout = 3 * kDefaultTimeout}),
              AllOf(Succeeds(), Not(OutputContains("cordon: "))));
  EXPECT_TRUE(denies_read("cat key.pem certifi/key.pem keys/cacert.pem"));
  EXPECT_TRUE(denies_read("mkdir -p new; mv keys new/certifi && cat new/certifi/cacert.pem"));
}

TEST(PublicFiles, AWorktreeCanBeAddedUnderADenyOfEnvFiles) {
  write_read_deny("Read(.env.*)");
  run_setup("git init -q; echo KEY= > .env.example; git add .; git commit -qm one; echo s3cret > .env.local");
  apply_expected_remedy("git worktree add -q first", "cordon allow read --glob ~/'project/**/.env.example'");
  EXPECT_THAT(run_sandboxed("git worktree add -q second && cat second/.env.example"),
              AllOf(Prints("KEY=\n"), Not(OutputContains("cordon: "))));
  EXPECT_TRUE(denies_read("cat .env.local"));
  EXPECT_TRUE(denies_read("mv .env.local second/.env.example && grep s3 second/.env.example"));
}

TEST(PublicFiles, NoGlobIsProposedForASecretOrInsideAHiddenDirectory) {
  const auto explain_read = [](const std::string& deny, const std::string& path) {
    return run_cordon({"why", "--deny-read", deny, "read", path});
  };
  EXPECT_THAT(explain_read("**/.env.*", "sub/.env.sample"), OutputContains("project/**/.env.sample"));
  EXPECT_THAT(explain_read("**/.env.*", "sub/.env.local"), OutputContains("project/sub/.env.local"));
  EXPECT_THAT(explain_read("**/.env.*", "sub/.env.*.sample"), OutputContains("project/sub/.env.*.sample"));
  EXPECT_THAT(explain_read("**/secrets", "secrets/a.sample"), OutputContains("project/secrets/a.sample"));
}

}  // namespace
}  // namespace cordon::test
