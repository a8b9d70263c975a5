// Which environment variables count as secrets, and what a command gets in their place.
#include "example_policy.h"
#include "policy/env/variable_rules.h"
#include "tools/config_secrets.h"

namespace cordon::example {
namespace {

const std::string kOpaqueValue = "q7Zr2mXk9LpW4vB8nT1c";

bool is_assignment_hidden(std::string_view assignment) {
  const size_t separator = assignment.find('=');
  return VariableRules(make_settings())
      .is_hidden(assignment.substr(0, separator), assignment.substr(separator + 1));
}

TEST(SecretVariables, ANameThatSaysSecretHidesEvenAWeakValue) {
  constexpr std::string_view kNames =
      "MY_SERVICE_TOKEN JWT_SECRET PGPASSWORD MYSQL_PWD SSHPASS DB_PASS db_password githubToken "
      "TF_VAR_db_password "
      "SECRET_KEY_BASE GITHUB_TOKEN_WORK DB_PASSWORD_2 TF_TOKEN_app_terraform_io BORG_PASSPHRASE "
      "RAILS_MASTER_KEY "
      "ACTIONS_ID_TOKEN_REQUEST_TOKEN ACTIONS_RUNTIME_TOKEN ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN "
      "ANTHROPIC_FOUNDRY_API_KEY ARM_CLIENT_SECRET AWS_ACCESS_KEY_ID AWS_BEARER_TOKEN_BEDROCK "
      "AWS_CONTAINER_AUTHORIZATION_TOKEN AWS_SECRET_ACCESS_KEY AWS_SECURITY_TOKEN AWS_SESSION_TOKEN "
      "AZURE_CLIENT_CERTIFICATE_PASSWORD AZURE_CLIENT_SECRET AZURE_DEVOPS_EXT_PAT AZURE_OPENAI_API_KEY "
      "CARGO_REGISTRY_TOKEN CARGO_REGISTRIES_MINE_TOKEN CI_JOB_TOKEN CLAUDE_CODE_OAUTH_TOKEN "
      "CLOUDFLARE_API_KEY "
      "CLOUDFLARE_API_TOKEN CLOUDSDK_AUTH_ACCESS_TOKEN CODEX_API_KEY CURSOR_API_KEY DEEPSEEK_API_KEY "
      "DIGITALOCEAN_ACCESS_TOKEN DOCKER_AUTH_CONFIG DOCKER_PASSWORD FLY_API_TOKEN GEMINI_API_KEY "
      "GEM_HOST_API_KEY "
      "GH_ENTERPRISE_TOKEN GH_TOKEN GITHUB_ENTERPRISE_TOKEN GITHUB_PERSONAL_ACCESS_TOKEN GITHUB_TOKEN "
      "GITLAB_TOKEN "
      "GOOGLE_API_KEY GOOGLE_CREDENTIALS GROQ_API_KEY HEROKU_API_KEY HF_TOKEN HUGGING_FACE_HUB_TOKEN "
      "MISTRAL_API_KEY "
      "NETLIFY_AUTH_TOKEN NODE_AUTH_TOKEN NPM_TOKEN OPENAI_API_KEY OPENROUTER_API_KEY "
      "OP_SERVICE_ACCOUNT_TOKEN "
      "PYPI_TOKEN SENTRY_AUTH_TOKEN SLACK_BOT_TOKEN SLACK_TOKEN STRIPE_SECRET_KEY TWINE_PASSWORD "
      "UV_PUBLISH_PASSWORD "
      "UV_PUBLISH_TOKEN VAULT_TOKEN VERCEL_TOKEN XAI_API_KEY";
  const VariableRules rules(make_settings());
  for (const std::string_view name : split(kNames, ' ')) {
    EXPECT_TRUE(rules.is_hidden(name, "hunter")) << name;
    EXPECT_TRUE(rules.is_hidden(name, "/abc/K7MDENG/bPxRfiCYEXAMPLEKEYwJalrXUtn")) << name;
    EXPECT_EQ(rules.mask_value(name, "hunter"), std::nullopt) << name;
  }
}

TEST(SecretVariables, AnAmbiguousNameHidesOnlyAnOpaqueValue) {
  for (const std::string name : {"BW_SESSION", "OP_SESSION_my", "STRIPE_KEY", "REDIS_AUTH", "HASH_SALT"}) {
    EXPECT_TRUE(is_assignment_hidden(name + "=" + kOpaqueValue)) << name;
    EXPECT_FALSE(is_assignment_hidden(name + "=work")) << name;
  }
}

TEST(SecretVariables, AValueCanBeASecretUnderAnyName) {
  for (const std::string& value :
       Strings{"postgres://app:hunter@db.example.com/app", "redis://:hunter@10.0.0.5:6379",
               "mysql://app:a/b@db/app", "a,mongodb+srv://u:p%40@cluster.example.com",
               "https://" + kOpaqueValue + "@example.com/x", "postgres://u:p@localhost.example.com",
               "jdbc:postgresql://db/app?user=u&password=hunter", "Server=db;User Id=sa;Password=hunter;",
               "Authorization: Bearer hunter", R"({"password": "hunter"})",
               "ghp_" + kOpaqueValue + kOpaqueValue, "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2ln",
               "-----BEGIN RSA PRIVATE KEY-----\n" + kOpaqueValue + "\n-----END RSA PRIVATE KEY-----"})
    EXPECT_TRUE(is_assignment_hidden("DATABASE_URL=" + value)) << value;
  EXPECT_TRUE(is_assignment_hidden("SLACK_WEBHOOK_URL=https://hooks.example.com/T0/B0/" + kOpaqueValue));
}

TEST(SecretVariables, HarmlessLookalikesPass) {
  for (const std::string& assignment :
       Strings{"DATABASE_URL=postgres://app:app@localhost:5432/app",
               "DATABASE_URL=postgres://app:app@127.0.0.1/app",
               "REDIS_URL=redis://:x@[::1]:6379",
               "DATABASE_URL=postgres://app@db.example.com/app",
               "REMOTE=ssh://git@example.com/a",
               "REGISTRY=https://example.com:8443/@scope/a",
               "GIT_CONFIG_KEY_0=url.a1b2c3d4e5.insteadOf",
               "TOKENIZERS_PARALLELISM=false",
               "MAX_TOKENS=4096",
               "TOKEN_LIMIT=4096",
               "SSH_KEY_PATH=keys/id_ed25519",
               "DB_PASSWORD_FILE=secret.txt",
               "PRIVATE_KEY=/home/ann/.ssh/id",
               "XDG_SESSION_ID=c2",
               "XDG_SESSION_TYPE=wayland",
               "DESKTOP_SESSION=ubuntu",
               "TERM_SESSION_ID=" + kOpaqueValue,
               "SSH_ASKPASS=ksshaskpass",
               "PWD=/w",
               "OLDPWD=/w",
               "DBUS_SESSION_BUS_ADDRESS=unix:path=/run/user/1000/bus,guid=0123456789abcdef0123456789abcdef",
               "SESSION_MANAGER=local/pc:@/tmp/.ICE-unix/1,unix/pc:/tmp/.ICE-unix/1",
               "SSH_AUTH_SOCK=/tmp/ssh-a1B2c3D4e5/agent.1",
               "XAUTHORITY=/run/user/1000/.auth",
               "STRIPE_PUBLISHABLE_KEY=pk_test_" + kOpaqueValue,
               "NEXT_PUBLIC_API_KEY=" + kOpaqueValue,
               "GPG_KEY=7169605F62C751356D054A26A821E680E5FA6305",
               "SSH_PUBLIC_KEY=ssh-ed25519 AAAA" + kOpaqueValue,
               "PASSWORD_STORE_DIR=store",
               "ALLOW_EMPTY_PASSWORD=yes",
               "GIT_AUTHOR_NAME=Ann",
               "KEYTIMEOUT=1",
               "GITHUB_SHA=0123456789abcdef0123456789abcdef01234567",
               "GITHUB_TOKEN=",
               "LS_COLORS=di=01;34:*.key=01;35:*.password=0;38;5",
               "AWS_REGION=eu-west-1",
               "npm_config_auth_type=legacy",
               "BUNDLE_BUILD__PG=--with-pg-config=/opt/pg",
               "CERT=-----BEGIN CERTIFICATE-----\n" + kOpaqueValue + "\n-----END CERTIFICATE-----"})
    EXPECT_FALSE(is_assignment_hidden(assignment)) << assignment;
}

TEST(SecretVariables, AVariableThatAlsoHoldsConfigurationKeepsIt) {
  const VariableRules rules(make_settings({{Key::credential_variables, "UV_*"}}));
  EXPECT_THAT(rules.mask_value("PIP_INDEX_URL", "https://ann:hunter@example.com/simple").value_or(""),
              testing::MatchesRegex("https://ann:cordon[a-z2-7]+@example.com/simple"));
  EXPECT_THAT(rules.mask_value("MAVEN_OPTS", "-Xmx2g -Drepo.password=hunter -Da=b").value_or(""),
              testing::MatchesRegex("-Xmx2g -Drepo.password=cordon[a-z2-7]+ -Da=b"));
  EXPECT_EQ(rules.mask_value("UV_INDEX_URL", "https://ann:hunter@example.com/simple"), std::nullopt);
}

// Otherwise a login shell would replace the placeholder with one that the proxy does not know.
TEST(SecretVariables, AStartUpFileExportsTheSamePlaceholder) {
  const VariableRules rules(make_settings());
  for (const auto& [name, value] : {std::pair<std::string, std::string>{"UV_INDEX_A_PASSWORD", "hunter"},
                                    {"PIP_INDEX_URL", "https://ann:hunter@example.com/simple"},
                                    {"COMPOSER_AUTH", R"({"bearer": {"example.com": "hunter"}})"}}) {
    const std::string masked = rules.mask_value(name, value).value();
    EXPECT_FALSE(masked.contains("hunter"));
    EXPECT_THAT(mask_config_secrets("/h/.bashrc", "A_TOKEN=first\nexport " + name + "='" + value + "'\n"),
                testing::EndsWith(name + "='" + masked + "'\n"));
  }
}

}  // namespace
}  // namespace cordon::example
