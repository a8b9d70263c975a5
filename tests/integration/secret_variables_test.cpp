// Variables are hidden by the shape of their name or value, until a setting passes one.
#include "support/proxy_transports.h"
#include "support/settings_files.h"

namespace cordon::test {
namespace {

const Strings kSecretAssignments = {"MY_SERVICE_TOKEN=s3cret",
                                    "JWT_SECRET=s3cret",
                                    "PGPASSWORD=s3cret",
                                    "BW_SESSION=s3cretq7Zr2mXk9LpW4vB8nT1c==",
                                    "DATABASE_URL=postgres://app:s3cret@db.test/app",
                                    "PIP_INDEX_URL=https://app:s3cret@svc.test/simple"};

TEST(SecretVariables, NoProcessInsideShowsOne) {
  for (const Strings& flags : {Strings{}, Strings{"--session", "work"}}) {
    EXPECT_TRUE(denies_read("(env; cat /proc/[0-9]*/{environ,cmdline}) | grep -ao 's3cre[t]'", flags,
                            {.env = kSecretAssignments}));
  }
}

TEST(SecretVariables, HarmlessOnesPassAndConfigurationStays) {
  EXPECT_THAT(
      run_sandboxed(
          "printenv DATABASE_URL MAX_TOKENS; echo ${PIP_INDEX_URL/cordon*@/@}; git config http.extraHeader | "
          "cut -c-28",
          {},
          {.env = {"DATABASE_URL=postgres://a:b@localhost/c", "MAX_TOKENS=4096", kSecretAssignments.back(),
                   "GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=http.extraHeader",
                   "GIT_CONFIG_VALUE_0=Authorization: Bearer s3cret"}}),
      Prints(
          "postgres://a:b@localhost/c\n4096\nhttps://app:@svc.test/simple\nAuthorization: Bearer cordon\n"));
}

TEST(SecretVariables, AProjectPassesOneOnlyWithTrustAndWithoutAManagedLock) {
  const Options options{.env = kSecretAssignments};
  write_text(kProjectFile, make_settings_json("sandbox.credentials.allowEnvVars", R"(["JWT_SECRET"])"));
  EXPECT_TRUE(denies_read("printenv JWT_SECRET", {}, options));
  ASSERT_THAT(run_cordon({"trust"}), Succeeds());
  EXPECT_THAT(run_sandboxed("printenv JWT_SECRET", {}, options), Prints("s3cret\n"));
  EXPECT_TRUE(denies_read("printenv PGPASSWORD", {}, options));
  write_text_as_admin(kManagedFile, make_settings_json("sandbox.allowUnsandboxedCommands", "false"));
  EXPECT_TRUE(denies_read("printenv JWT_SECRET", {}, options));
}

}  // namespace
}  // namespace cordon::test
